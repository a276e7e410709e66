"""Includes point one way, as the table in docs/architecture.md says."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A layer may include itself, the public headers, those listed, and whatever those may include.
BELOW = {
    "include": [],
    "base": [],
    "hlo": ["base"],
    "builder": ["hlo"],
    "formats": ["builder"],
    "fusion": ["builder"],
    "cpu_emitter": ["fusion"],
    "gpu_emitter": ["fusion"],
    "client_lib": ["formats", "cpu_emitter", "gpu_emitter"],
    "client_lib/pjrt": [],
    "cli": [],
    "bench": ["cli"],  # for the options and the timer that the two programs share
    "examples": [],
}


def layer_of(path):
    return max((layer for layer in BELOW if path.is_relative_to(ROOT / layer)), key=len, default="")


def reach(layer):
    return {layer, "include"}.union(*map(reach, BELOW[layer]))


def includes(path):
    """The files of this tree that `path` includes."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
        places = (folder / name for folder in (path.parent, ROOT, ROOT / "include"))
        if found := next((place for place in places if place.is_file()), None):
            yield found.resolve()


class Layers(unittest.TestCase):
    def test_includes_point_down(self):
        files = {path for layer in BELOW for path in (ROOT / layer).rglob("*.[ch]")}
        self.assertEqual({layer_of(path) for path in files}, set(BELOW))
        upward = [
            f"{path.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
            for path in sorted(files)
            for header in includes(path)
            if layer_of(header) not in reach(layer_of(path))
        ]
        self.assertEqual(upward, [])


if __name__ == "__main__":
    unittest.main()
