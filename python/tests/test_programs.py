import os
import pickle
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.sparse
from numpy.testing import assert_array_equal

import tensir

from .test_einsum import integers

PROGRAM = """
param $N = 3
param $T = f64
!item = memref<$T x $N x 2>
!spaced = memref<$T x $N x 2,strided<2,(2 * $N + 1)>>
define @mix(%s: $T, %M: memref<$T x $N x $N>, %A: group<!item,interleaved<4>>, %B: group<!spaced,pointers>,
            %C: group<!item,distance<(2 * $N + 2)>>, %D: group<!spaced,interleaved<8>>) {
  %a = get_work_item %A
  %b = get_work_item %B
  %c = get_work_item %C
  %d = get_work_item %D
  einsum {ik, kj, ij to ij}, %s, %M, %a, %b, 1.0, %c
  axpby {ij to ij}, 2.0, %c, 1.0, %d
}
define @turn(%A: group<memref<f64x2x2>,distance>, %B: group<memref<f64x2x2>,distance>) {
  %a = get_work_item %A
  %b = get_work_item %B
  axpby {ij to ji}, 1.0, %a, 0.0, %b
}
define @assemble(%Nodes: group<memref<i32x2>,distance>, %U: memref<f64x?>, %V: memref<f64x?>) {
  %nodes = get_work_item %Nodes
  %u = alloca : memref<f64x2>
  gather %U[%nodes], %u
  scatter_add %u, %V[%nodes]
}
define @shift(%by: i32, %Next: group<memref<i32>,distance>, %X: group<memref<f64>,distance>,
              %Y: group<memref<f64>,distance>) {
  %next = get_work_item %Next
  %n = load %next[]
  %m = %n + %by
  %x = get_work_item %X at %m
  %y = get_work_item %Y
  axpby {_ to _}, 1.0, %x, 0.0, %y
}
define @look_up(%x: f64, %Table: memref<f64x4>, %y: memref<f64>) {
  %n = cast(%x * 4.0 to i64)
  %entry = subview %Table[%n]
  axpby {_ to _}, 1.0, %entry, 0.0, %y
}
pattern @upper : 2x2 = [(0,0), (0,1), (1,1)]
define @sparse(%K: memref<f64x2x2,csc<@upper>>, %x: memref<f64x2>, %y: memref<f64x2>) {
  einsum {ij, j to i}, 1.0, %K, %x, 0.0, %y
}
define @far(%X: group<memref<f64>,pointers>, %Y: group<memref<f64>,distance>) {
  %x = get_work_item %X, i32 100000
  %y = get_work_item %Y
  axpby {_ to _}, 1.0, %x, 0.0, %y
}
"""
program = tensir.parse(PROGRAM, "all.tir")


def ways_to_run(name, **options):
    function = program.function(name, **options)
    kernel = function.compile()
    # The second call of a kernel takes a shorter way.
    return function.interpret, kernel, kernel, kernel.with_threads(2)


class ProgramTest(unittest.TestCase):
    def test_parameters_and_arguments(self):
        self.assertEqual(program.parameters, {"N": 3, "T": "f64"})
        other = program.with_parameters(T=np.float32).with_parameters(N=5)
        self.assertEqual(other.parameters, {"N": 5, "T": "f32"})
        argument = other["mix"].arguments["C"]
        self.assertEqual((argument.shape, argument.dtype, argument.is_written), ((5, 2), np.float32, True))

    def test_another_instance_has_the_same_files_from_any_folder(self):
        self.addCleanup(os.chdir, Path.cwd())
        text = """param $T = f32
            constant @K : memref<$T x 1> = file "K.npy"
            define @f(%y: memref<$T x 1>) { axpby {i to i}, 1.0, @K, 0.0, %y }"""
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            for value, folder in ((2, second), (1, first)):
                os.chdir(folder)
                np.save("K.npy", [value])
            parsed = tensir.parse(text)
            os.chdir(second)
            y = np.zeros(1)
            parsed.with_parameters(T="f64")["f"].interpret(y)
        assert_array_equal(y, [1])

    def test_an_error_has_its_place(self):
        with self.assertRaisesRegex(tensir.Error, "bad.tir:2:") as raised:
            tensir.parse("define @f() {\n  %x = load %y[] }", "bad.tir")
        self.assertEqual((raised.exception.file, raised.exception.line), ("bad.tir", 2))
        self.assertEqual(raised.exception.rule, "name.1")
        with self.assertRaisesRegex(ValueError, "NUL"):
            tensir.parse("define @f() {}\0 nonsense")

    def test_any_layout_gives_the_same(self):
        arguments = program["mix"].arguments

        def fitting(name, array):
            made = arguments[name].zeros(len(array))
            made.assign(array) if isinstance(made, tensir.Interleaved) else np.copyto(made, array)
            return made

        layouts = {
            "first": (lambda _, array: array.copy(), np.asarray),
            "last": (lambda _, array: np.moveaxis(array, 0, -1).copy(), lambda a: np.moveaxis(a, -1, 0)),
            "backward": (lambda _, array: array[::-1].copy()[::-1], np.asarray),
            "interleaved": (lambda _, array: tensir.interleave(array, 4), tensir.deinterleave),
            "fitting": (fitting, np.asarray),
        }
        m, (a, b, c, d) = integers(3, 3), (integers(21, 3, 2, seed=n) for n in range(4))
        expected = c + 3 * (m @ a) * b
        for run in ways_to_run("mix"):
            for layout, (to, back) in layouts.items():
                with self.subTest(layout):
                    given = {name: to(name, array) for name, array in zip("ABCD", (a, b, c, d))}
                    run(3, M=m, **given)
                    assert_array_equal(back(given["C"]), expected)
                    assert_array_equal(back(given["D"]), d + 2 * expected)

    def test_arrays_that_fit_are_not_copied(self):
        kernel = program["turn"].compile()
        a, b = (argument.zeros(5) for argument in kernel.arguments.values())
        with mock.patch("tensir._program.launch", wraps=tensir._program.launch) as launch:
            kernel(a, b)
        self.assertEqual([m.ctypes.data for m in launch.call_args.args[3]], [a.ctypes.data, b.ctypes.data])

    def test_an_item_axis_is_not_guessed(self):
        a, b = integers(2, 2, 2), np.zeros((2, 2, 2))
        with self.assertRaisesRegex(ValueError, "may be first or last"):
            program["turn"].interpret(a, b)
        with self.assertRaisesRegex(ValueError, "%Nodes has the shape .2, 2., so its items may be"):
            program["assemble"].interpret(np.zeros((2, 2), np.int32), np.ones(1), np.ones(1))
        for axis, expected in ((0, a.transpose(0, 2, 1)), (-1, a.transpose(1, 0, 2))):
            for run in ways_to_run("turn", item_axis=axis):
                b[...] = 0
                run(a, b)
                assert_array_equal(b, expected)

    def test_wrong_arguments_are_refused_after_a_good_call_too(self):
        a, b = (argument.zeros(5) for argument in program["turn"].arguments.values())
        frozen = b.view()
        frozen.flags.writeable = False
        for run in ways_to_run("turn"):
            run(a, b)
            for error, message, arguments in [
                (ValueError, r"needs the shape \(items, 2, 2\) or \(2, 2, items\)", {"A": a[:, :1], "B": b}),
                (ValueError, "%A has 5 items, but %B has 4", {"A": a, "B": b[:4]}),
                (ValueError, "read-only", {"A": a, "B": frozen}),
                (ValueError, "%B is written, but shares memory with %A", {"A": b, "B": b}),
                (TypeError, "needs float64, not int64", {"A": a, "B": b.view(np.int64)}),
                (TypeError, "needs float64, not complex128", {"A": a * 1j, "B": b}),
                (ValueError, "cannot hold 9007199254740993", {"A": np.full(a.shape, 2**53 + 1), "B": b}),
                (TypeError, "must be an array", {"A": a, "B": b.tolist()}),
                (TypeError, "%B is missing", {"A": a}),
                (TypeError, "no argument %Z", {"A": a, "Z": b}),
            ]:
                with self.subTest(message), self.assertRaisesRegex(error, message):
                    run(**arguments)

    def test_an_index_out_of_range_writes_nothing(self):
        u = np.array([1.0, 2.0, 3.0])
        for run in ways_to_run("assemble"):
            v = np.zeros(3)
            run(Nodes=[[-1, 0], [0, 1], [1, 2]], U=u, V=v)
            assert_array_equal(v, [2, 4, 3])
            with self.assertRaisesRegex(tensir.Error, "all.tir:2[34]:") as raised:
                run(Nodes=[[0, 1], [1, 2], [2, 3]], U=u, V=v)
            self.assertEqual(raised.exception.rule, "fault.index")
            with self.assertRaisesRegex(ValueError, "cannot hold 4294967296"):
                run(Nodes=[[0, 1], [1, 2], [2, 2**32]], U=u, V=v)
            assert_array_equal(v, [2, 4, 3])

    def test_computed_indices_are_checked(self):
        x, y, entry = np.arange(10.0), np.zeros(3), np.zeros(())
        for run in ways_to_run("shift"):
            run(7, [2, 0, 1], x, y)
            assert_array_equal(y, [9, 7, 8])
            for by, items in ((8, x), (-(10**9), x), (0, x[:0])):
                with self.assertRaises(tensir.Error):
                    run(by, [2, 0, 1], items, y)
        for run in ways_to_run("look_up"):
            run(0.6, x[4:8], entry)
            self.assertEqual(entry, 6)
            with self.assertRaisesRegex(tensir.Error, "fault.index"):
                run(1e9, x[4:8], entry)
        with self.assertRaisesRegex(tensir.Error, "takes no schedule"):
            program["look_up"].tune(1)
        with self.assertRaisesRegex(tensir.Error, "offset"):
            program["far"].compile()(x, x.copy())

    def test_a_sparse_argument(self):
        matrix = np.array([[1.0, 2.0], [0.0, 3.0]])
        for run in ways_to_run("sparse"):
            for given in (matrix, scipy.sparse.coo_matrix(matrix), np.array([1.0, 2.0, 3.0])):
                y = np.zeros(2)
                run(given, [1, 10], y)
                assert_array_equal(y, [21, 30])
            for given in (matrix.T, scipy.sparse.csr_matrix(matrix.T)):
                with self.assertRaisesRegex(ValueError, "outside the pattern"):
                    run(given, [1, 10], y)

    def test_the_interleaved_layout(self):
        items = np.arange(1.0, 13).reshape(3, 2, 2)
        interleaved = pickle.loads(pickle.dumps(tensir.interleave(np.moveaxis(items, 0, -1), 2, axis=-1)))
        assert_array_equal(interleaved.memory, [1, 5, 3, 7, 2, 6, 4, 8, 9, 0, 11, 0, 10, 0, 12, 0])
        assert_array_equal(tensir.deinterleave(interleaved), items)
        with self.assertRaisesRegex(TypeError, "pickled"):
            pickle.dumps(program)

    def test_the_command(self):
        printed = subprocess.check_output([sys.executable, "-B", "-m", "tensir", "--version"], text=True)
        self.assertIn(tensir.__version__, printed)
