import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


class ManualTest(unittest.TestCase):
    def test_the_examples_run_and_their_assertions_hold(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder)
        Path("mass.tir").write_text(blocks("docs/writing.md", "tir")[0])
        for page in ("README.md", "docs/python.md"):
            code = "".join(blocks(page, "python"))
            self.assertIn("assert ", code)
            exec(re.sub(r"budget=\d+", "budget=1", code), {})
