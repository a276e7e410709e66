"""The classifier's losses on several processes are those on one.

Usage: training_test.py BUILD_FOLDER MPIRUN
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

BUILD, MPIRUN = Path(sys.argv[1]), sys.argv[2]


def train(*command):
    printed = subprocess.check_output([*command, "cpu"], text=True)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]
    return losses, float(re.search(r"([\d.]+)% right", printed)[1])


class Training(unittest.TestCase):
    def test_replicas_match_one_process(self):
        wanted, accuracy = train(BUILD / "classifier")
        self.assertEqual(len(wanted), 4)
        for replicas in ("2", "4"):
            losses, shared_accuracy = train(MPIRUN, "-n", replicas, BUILD / "classifier-mpi")
            for loss, want in zip(losses, wanted, strict=True):
                self.assertAlmostEqual(loss, want, delta=2e-4)  # they are printed to 1e-4
            self.assertAlmostEqual(shared_accuracy, accuracy, delta=0.11)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
