"""Times ahead-of-time code against the JIT's, and compiling against a warm disk cache."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import programs

HERE = Path(__file__).resolve().parent


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def bench(build: Path, key: str, *arguments: object) -> float:
    return float(json.loads(output(build / "hlofuse", "bench", "--json", *arguments))[key])


def ahead_against_jit(build: Path, folder: Path, name: str, text: str, seconds: float) -> float:
    program, driver = folder / "program.hlo", folder / "driver"
    program.write_text(text)
    inputs = programs.save_inputs(text, folder)
    output(build / "hlofuse", "compile", program, "-o", folder / "program")
    sources = (HERE / "driver.c", folder / "program.o", build / "libhlofuse_runtime.a")
    output(
        "cc", "-O2", "-s", "-I", HERE / "../../include", *sources, "-lm", "-fopenmp", f"-o{driver}"
    )
    times = [
        (
            bench(build, "run_us", program, *inputs, "--seconds", seconds),
            float(output(driver, 0, seconds, *inputs)),
        )
        for _ in range(3)
    ]
    jit, ahead = map(min, zip(*times, strict=True))
    print(f"{name:12} JIT {jit:9.1f} us   ahead {ahead:9.1f} us   {driver.stat().st_size} bytes")
    return jit / ahead


def cache_against_compiling(build: Path, folder: Path, program: Path) -> float:
    def milliseconds(*options: object) -> float:
        return min(bench(build, "compile_ms", program, "--runs", 1, *options) for _ in range(3))

    alone, cold = milliseconds("--threads", 1), milliseconds()
    warm = milliseconds("--cache-dir", folder / "cache")
    print(f"{program.name}: compiles in {cold:.1f} ms ({alone:.1f} on one thread),", end=" ")
    print(f"loads in {warm:.1f} ms: {cold / warm:.1f}x")
    return cold / warm


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--model", type=Path, help="for the cache, in place of a 12-layer model")
    parser.add_argument("--tiny", action="store_true", help="only check that this script works")
    given = parser.parse_args()
    size, tokens, width, seconds = (99, 8, 64, 0.01) if given.tiny else (1 << 20, 128, 768, 0.5)
    texts = {
        "chain": programs.chain(size),
        "loop": programs.loop(size // 64, 100),
        "transformer": programs.transformer(tokens, width, 1),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        slowest = min(ahead_against_jit(given.build, folder, *t, seconds) for t in texts.items())
        model = folder / "12_layers.hlo"
        model.write_text(programs.transformer(tokens, width, 12))
        gain = cache_against_compiling(given.build, folder, given.model or model)
    return int(not given.tiny and (slowest < 0.9 or gain < 5))


if __name__ == "__main__":
    sys.exit(main())
