import contextlib
import io
import os
import signal
import subprocess
import sys
import unittest

import numpy as np
from numpy.testing import assert_array_equal

from .test_programs import program

INTERRUPTED = """
import signal
from tests.test_programs import program
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background would ignore it
def show(progress):
    if progress.best_seconds > 0:
        print("running", flush=True)
kernel = program["mix"].tune(100_000, progress=show)
print(kernel.schedule)
"""


class TuningTest(unittest.TestCase):
    def test_a_tuned_kernel_has_a_report_and_checks_its_indices(self):
        nodes = np.arange(80).reshape(40, 2) // 3
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            kernel = program["assemble"].tune(1, data={"Nodes": nodes, "U": np.ones(27), "V": np.ones(27)})
        self.assertRegex(shown.getvalue(), r"@assemble: \d+ s, \d+ candidates")
        self.assertIn("assemble", kernel.report)
        self.assertNotIn("<style", kernel._repr_html_())
        for run in (kernel, program["assemble"].compile(schedule=kernel.schedule)):
            v = np.zeros(27)
            run(nodes, np.ones(27), v)
            assert_array_equal(v, np.bincount(nodes.ravel()))
            with self.assertRaisesRegex(Exception, "fault.index"):
                run(nodes + 1, np.ones(27), v)

    def test_ctrl_c_ends_the_search_with_its_best_kernel(self):
        command = [sys.executable, "-B", "-c", INTERRUPTED]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as child:
            self.assertEqual(child.stdout.readline(), "running\n")
            # As a terminal does, to the whole group.
            os.killpg(child.pid, signal.SIGINT)
            self.assertIn("function @mix", child.communicate(timeout=300)[0])
        self.assertEqual(child.returncode, 0)
