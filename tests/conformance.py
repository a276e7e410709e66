"""Runs StableHLO's own test files, and holds the outcome against conformance_exceptions.txt.

Usage: conformance.py HLOFUSE FOLDER BACKEND...
"""

import os
import re
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

EXCEPTIONS = Path(__file__).with_name("conformance_exceptions.txt")
FILES_IN_A_RUN = 16
OPENCL_SHARE = 3  # one file in this many, which PoCL builds in about two minutes on two cores


def read_exceptions(backend):
    """From a case to its verdict: SKIP if it is out of scope, and otherwise FAIL."""
    verdicts = {}
    for line in EXCEPTIONS.read_text().splitlines():
        if line and not line.startswith("#"):
            case, backends, reason = line.split(maxsplit=2)
            if backends == "all" or backend in backends.split(","):
                verdicts[case] = "SKIP" if reason.startswith("out of scope") else "FAIL"
    return verdicts


def choose_files(folder, backend, listed):
    """All of them, or for OpenCL a fixed sample and those with an exception."""
    files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.mlir"))
    if backend != "opencl":
        return files
    excepted = {case.split("#")[0] for case in listed}
    return [f for f in files if f in excepted or zlib.crc32(f.encode()) % OPENCL_SHARE == 0]


def run(program, folder, backend, files):
    """Returns the number of cases that pass, and (case, verdict, cause) for each of the others."""
    words = [program, "check", "--backend", backend, *files]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    total = re.search(r"^(\d+) passed", done.stdout, re.MULTILINE)
    if total and done.returncode in (0, 1):
        lines = re.findall(r"^(FAIL|SKIP) (\S+): (.*)", done.stdout, re.MULTILINE)
        return int(total[1]), [(case, verdict, cause) for verdict, case, cause in lines]
    if len(files) == 1:
        return 0, [(files[0], "CRASH", f"status {done.returncode}: {done.stderr.strip()}")]
    return merge(run(program, folder, backend, [file]) for file in files)


def merge(outcomes):
    counts, lists = zip(*outcomes, strict=True)
    return sum(counts), [item for items in lists for item in items]


def complaints(program, folder, backend):
    listed = read_exceptions(backend)
    files = choose_files(folder, backend, listed)
    batches = [files[i : i + FILES_IN_A_RUN] for i in range(0, len(files), FILES_IN_A_RUN)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed, others = merge(pool.map(lambda b: run(program, folder, backend, b), batches))
    print(f"{backend}: {passed} of {passed + len(others)} cases pass", flush=True)
    for case, verdict, cause in others:
        if listed.pop(case, None) != verdict:
            yield f"{backend}: {verdict} {case}: {cause}"
    for case in listed:
        yield f"{backend}: {case} passes or is gone, so take it out of {EXCEPTIONS.name}"


def main(program, folder, *backends):
    found = [c for b in backends for c in complaints(Path(program).resolve(), Path(folder), b)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
