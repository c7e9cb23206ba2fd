import array
import subprocess
import sys
import threading
import unittest
from unittest import mock

import numpy as np
import scipy.sparse
from numpy.testing import assert_array_equal

import tensir
from tensir import _contraction_kernel


def integers(*shape, seed=0, dtype=float):
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def kernels_made():
    return _contraction_kernel.contraction_kernel.cache_info().misses


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class EinsumTest(unittest.TestCase):
    def agrees(self, *arguments, **options):
        result, expected = tensir.einsum(*arguments, **options), np.einsum(*arguments, **options)
        self.assertEqual((type(result), result.dtype), (type(expected), expected.dtype))
        assert_array_equal(result, expected)
        return result

    def test_another_batch_length_needs_no_new_kernel(self):
        for subscripts, shapes, lengths in [
            ("eij,ejk->eik", lambda n: [(n, 3, 4), (n, 4, 2)], (100, 1, 2, 3, 4, 7, 1001)),
            ("ij,ej->ei", lambda n: [(5, 4), (n, 4)], (100, 1, 2, 5, 33)),
            ("ej,jk->ek", lambda n: [(n, 3), (3, 200)], (100, 1, 2, 5)),
            ("...ij,...j", lambda n: [(n, n + 1, 3, 3), (n, n + 1, 3)], (9, 2, 20)),
            ("ije,je->ie", lambda n: [(3, 2, n), (2, n)], (100, 7, 333)),
            ("ije,je->ie", lambda n: [(7, 6, n), (6, n)], (100, 9, 333)),
            ("ei,ej->ij", lambda n: [(n, 3), (n, 2)], (100, 41, 333)),
        ]:
            counts = set()
            for n in lengths:
                with self.subTest(subscripts, length=n):
                    self.agrees(subscripts, *(integers(*shape) for shape in shapes(n)))
                    counts.add(kernels_made())
                    self.assertEqual(len(counts), 1)

    def test_arrays_that_fit_are_not_copied(self):
        a, b, out = (
            integers(40, 3, 8)[::2, :, :4],
            integers(20, 4, 2),
            np.zeros((20, 2, 3)).transpose(0, 2, 1),
        )
        with mock.patch("tensir._contraction.launch", wraps=tensir._contraction.launch) as launch:
            self.assertIs(tensir.einsum("eij,ejk->eik", a, b, out=out), out)
        self.assertEqual([id(passed) for passed in launch.call_args.args[3]], [id(a), id(b), id(out)])
        assert_array_equal(out, a @ b)

    def test_out_may_be_an_operand(self):
        a = integers(50, 3, 3)
        expected = a @ a
        tensir.einsum("eij,ejk->eik", a, a, out=a)
        assert_array_equal(a, expected)

    def test_lists_of_numbers_and_other_arrays(self):
        a, x = integers(3, 4), integers(4)
        self.agrees(a, [0, 1], x, [1])
        assert_array_equal(tensir.einsum("λμ,μ->λ", a, x), a @ x)
        self.agrees(a, [..., 1], x, [1], [...])
        self.agrees("ij,j", a.tolist(), array.array("d", x))
        assert_array_equal(tensir.einsum("ij,j", OnlyDLPack(a), memoryview(x)), a @ x)

    def test_types_and_orders(self):
        a = integers(5, 3, dtype=np.float32)
        self.agrees("ij,->ij", a, 2.0)
        self.agrees("ij,->ij", a * 0.5, 2.0, dtype=np.int8, casting="unsafe")
        for order in "CFAK":
            for operand in (a, np.asfortranarray(a)):
                expected = np.einsum("ij,ij->ij", operand, operand, order=order)
                self.assertEqual(
                    self.agrees("ij,ij->ij", operand, operand, order=order).strides, expected.strides
                )

    def test_a_long_sum_keeps_its_digits(self):
        tenths = np.full((5_000_001, 2), 0.1, np.float32)
        np.testing.assert_allclose(tensir.einsum("ei,ei->", tenths, tenths), 100_000.02, rtol=1e-4)
        np.testing.assert_allclose(tensir.einsum("ei->i", tenths, threads=2), 500_000.1, rtol=1e-4)

    def test_more_operands_than_an_instruction_takes(self):
        letters = "abcdefghijklmnopqrstu"
        matrices = [np.array([[1, n % 3], [0, -1]]) for n in range(len(letters) - 1)]
        subscripts = ",".join(letters[n : n + 2] for n in range(len(matrices)))
        assert_array_equal(tensir.einsum(subscripts, *matrices), np.linalg.multi_dot(matrices))
        self.assertEqual(tensir.einsum(",".join(letters * 2), *[np.ones(8)] * 42), 8.0**21)

    def test_a_forked_process_may_ask_for_more_threads(self):
        code = """import os, sys, time, numpy, tensir
a = numpy.ones((100_000, 3, 3))
tensir.einsum("eij,ejk->eik", a, a, threads=2)
time.sleep(0.3)
if os.fork() == 0:
    sys.exit(int(tensir.einsum("eij,ejk->eik", a, a, threads=4).min()))
print(os.waitstatus_to_exitcode(os.wait()[1]))"""
        self.assertEqual(subprocess.check_output([sys.executable, "-B", "-W", "ignore", "-c", code]), b"3\n")

    def test_zeros_that_are_known_are_skipped(self):
        matrix, x = np.array([[2.0, 0], [3, 0], [0, 0]]), np.tile([1, np.nan], (20, 1))
        for known in (
            tensir.constant(matrix),
            scipy.sparse.csr_matrix(matrix),
            scipy.sparse.csc_matrix(matrix),
        ):
            assert_array_equal(tensir.einsum("ij,ej->ei", known, x), np.tile([2, 3, 0], (20, 1)))

    def test_a_constant_is_a_copy_and_a_sparse_matrix_is_read_anew(self):
        dense, x = np.diag([1.0, 2.0]), integers(9, 2)
        known, sparse = tensir.constant(dense), scipy.sparse.csr_matrix(dense)
        for operand in (known, sparse):
            assert_array_equal(tensir.einsum("ij,ej->ei", operand, x), x * [1, 2])
        made = kernels_made()
        dense *= 5
        sparse.data *= 5
        assert_array_equal(tensir.einsum("ij,ej->ei", known, x), x * [1, 2])
        assert_array_equal(tensir.einsum("ij,ej->ei", sparse, x), x * [5, 10])
        self.assertEqual(kernels_made(), made)
        assert_array_equal(tensir.einsum("ij,ej->ei", tensir.constant(dense), x), x * [5, 10])

    def test_other_threads_run_meanwhile(self):
        a = np.ones((4000, 24, 24))
        tensir.einsum("eij,ejk->eik", a[:3], a[:3])
        out = np.zeros_like(a)
        done = threading.Event()

        def fill():
            while not done.is_set():
                out[...] = 0
                tensir.einsum("eij,ejk->eik", a, a, out=out)

        worker = threading.Thread(target=fill)
        worker.start()
        # A call that held the lock would never be seen half done.
        is_seen = any(out[:, 0, 0].tolist()[:: len(a) - 1] == [24, 0] for _ in range(200_000))
        done.set()
        worker.join()
        self.assertTrue(is_seen)

    def test_refusals(self):
        a = np.ones((2, 3))
        frozen = np.broadcast_to(np.zeros(1), 2)
        folded = np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (0,))
        for error, message, arguments, options in [
            (TypeError, "real numbers.*complex128", ("ij", a * 1j), {}),
            (TypeError, "real numbers.*object", ("i", np.array([None])), {}),
            (TypeError, "result cannot be cast", ("ij->i", a), {"out": np.zeros(2, np.float32)}),
            (TypeError, "operand 0 cannot be cast", ("ij->i", a), {"dtype": np.int32}),
            (TypeError, "must be an array, not a list", ("ij->i", a), {"out": [0, 0]}),
            (ValueError, "read-only", ("ij->i", a), {"out": frozen}),
            (ValueError, "share memory", ("ij->i", a), {"out": folded}),
            (ValueError, r"out has the shape \(3,\)", ("ij->i", a), {"out": np.zeros(3)}),
            (ValueError, "index j has the extent 3 in operand 0, but 2 in operand 1", ("ij,jk", a, a), {}),
            (ValueError, "extents 2 and 3 in operand 0", ("ii", a), {}),
            (ValueError, "operand 0 has 2 modes", ("ijk", a), {}),
            (ValueError, "names 2 operands", ("ij,jk", a), {}),
            (ValueError, "must be letters", ("i}", a), {}),
            (ValueError, "k is in no operand", ("ij->k", a), {}),
            (ValueError, "i twice", ("ij->ii", a), {}),
            (ValueError, "has no '...'", ("...j->j", a), {}),
            (ValueError, "^einsum cannot take .* limit", ("ij->i", scipy.sparse.eye(10**6)), {}),
            (ValueError, "at least one operand", ("i",), {}),
            (ValueError, "threads", ("ij", a), {"threads": 0}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message) as raised:
                tensir.einsum(*arguments, **options)
            self.assertIsInstance(raised.exception, tensir.Error)
