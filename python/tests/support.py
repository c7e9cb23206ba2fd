"""What the tests share. They take the program from TENSIR, and the compiler from CXX."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

TENSIR = os.environ.get("TENSIR", "tensir")
PACKAGE_ROOT = Path(__file__).resolve().parent.parent
SIMULATED_GPU = PACKAGE_ROOT.parent / "conformance/simulated_gpu/compiler"


class FolderTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="tensir yateto ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def attempt(self, *command, **options):
        return subprocess.run(command, **{"cwd": self.folder, **options}, capture_output=True, text=True)

    def succeed(self, *command, **options):
        done = self.attempt(*command, **options)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def compile(self, *arguments):
        self.succeed(*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-march=native", *arguments)
