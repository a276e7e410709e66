"""Both libraries define all that include/hlofuse declares, and nothing else.

Usage: exports_test.py BUILD_FOLDER
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

BUILD = Path(sys.argv[1])
HEADERS = Path(__file__).parents[1] / "include" / "hlofuse"


def declared():
    text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
    return set(re.findall(r"^HLO_API[^(]*?(\w+)\(", text, re.MULTILINE))


def defined(library, which):
    listing = subprocess.check_output(["nm", "--defined-only", which, BUILD / library], text=True)
    return set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE))


class Exports(unittest.TestCase):
    def test_shared_library_exports_exactly_the_api(self):
        self.assertEqual(defined("libhlofuse.so", "--dynamic"), declared())

    def test_static_library_exports_exactly_the_api(self):
        self.assertEqual(defined("libhlofuse.a", "--extern-only"), declared())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
