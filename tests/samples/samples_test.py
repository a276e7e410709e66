"""Compiles each C sample in the README and docs/, and parses each Python sample.

A C sample with `main` or `HLO_PLUGIN` is a whole file. Any other is a fragment: its statements go
into a function, after context.h and its own includes and static functions.

Usage: samples_test.py HLOFUSE HAS_MPI COMPILER [FLAG...]
"""

import ast
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SAMPLE = re.compile(r"^ *```(c|python)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
WHOLE_FILE = re.compile(r"\b(main|HLO_PLUGIN)\(")
FILE_SCOPE = re.compile(r"^#include .*$|^static [^;=]*\{\n(?s:.*?)^\}$", re.MULTILINE)
# A callback need not use all that it is given, nor a fragment all that it makes.
FLAGS = ["-std=c17", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter"]
FRAGMENT_FLAGS = ["-Wno-unused-variable", "-Wno-unused-but-set-variable"]
MODEL = "ENTRY main {\n x = f32[1000] parameter(0)\n ROOT y = f32[1000] tanh(x)\n}\n"


def c_compiles(compiler, page, line, code):
    place = f'#line {line} "{page}"\n'
    if WHOLE_FILE.search(code):
        source, flags = place + code, FLAGS
    else:
        outside = "\n".join(FILE_SCOPE.findall(code))
        inside = FILE_SCOPE.sub(lambda found: "\n" * found[0].count("\n"), code)
        source = f'#include "context.h"\n{place}{outside}\n'
        source += f"int sample(void) {{\n{place}{inside}return 0;\n}}\n"
        flags = [*FLAGS, *FRAGMENT_FLAGS, f"-DPAGE_{page.stem.upper().replace('-', '_')}"]
    command = [*compiler, *flags, "-S", "-o", os.devnull, "-xc", "-"]
    return subprocess.run(command, input=source, text=True, check=False).returncode == 0


def main(hlofuse, has_mpi, *compiler):
    seen, failed = Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.hlo"
        model.write_text(MODEL)
        subprocess.run([hlofuse, "compile", model, "-o", model.with_suffix("")], check=True)
        includes = [ROOT / "include", Path(hlofuse).parent / "include", HERE, folder]
        compiler = [*compiler, *(f"-I{path}" for path in includes)]
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            text = page.read_text(encoding="utf-8")
            for sample in SAMPLE.finditer(text):
                language, code = sample.groups()
                line = text.count("\n", 0, sample.start(2)) + 1
                if language == "python":
                    ast.parse("\n" * (line - 1) + textwrap.dedent(code), page)
                elif "hlofuse/mpi/" in code and has_mpi == "0":
                    print(f"{page}:{line}: skipped, since MPI was not found")
                    continue
                else:
                    failed += not c_compiles(compiler, page, line, textwrap.dedent(code))
                seen[language] += 1
    print(f"{seen['c']} C and {seen['python']} Python samples, {failed} failed")
    if failed:
        print(f"Names that a fragment takes for granted are declared in {HERE / 'context.h'}")
    return 1 if failed or not seen else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
