"""The part of the package that needs no YATeTo: from a Kernel to code that runs."""

import contextlib
import ctypes
import io
import os
import random
import sys
import unittest
from dataclasses import replace

from tensir_yateto import ExportError
from tensir_yateto.boxes import UNBOUNDED, entries, packed_strides
from tensir_yateto.export import Export
from tensir_yateto.kernel import Csc, Dense, Kernel, Operand, Operation, RefusedError, Tensor
from tensir_yateto.names import Names
from tensir_yateto.options import Options

from .random_kernels import evaluate, random_kernel, random_values, stored_entries
from .support import PACKAGE_ROOT, TENSIR, FolderTest


def dense(name, indices, *shape, **more):
    box = tuple(map(range, shape))
    tensor = Tensor(name, shape, box, Dense(packed_strides(box)), box, **more)
    return Operand(tensor, indices, (UNBOUNDED,) * len(shape))


def matrix_times_vector(name="apply", factor=1.0, fixed=False):
    values = {entry: float(sum(entry)) for entry in entries((range(8), range(8))) if sum(entry)}
    inputs = (dense("K", "ij", 8, 8, values=values, fixed=fixed), dense("x", "j", 8))
    return Kernel(name, "f64", (Operation(dense("y", "i", 8), inputs, factor),))


class ExportTest(FolderTest):
    def export(self, kernels, target="avx2", **options):
        """Returns the bodies of execute(), whose fallback counts its calls."""
        self.messages = io.StringIO()
        with contextlib.redirect_stderr(self.messages), contextlib.redirect_stdout(self.messages):
            export = Export(Options(TENSIR, **options), self.folder, "app", target)
            bodies = [export.add(kernel, "++declined;") for kernel in kernels]
            (self.folder / "kernel.cpp").write_text("")
            export.finish(self.folder / "kernel.cpp")
        return bodies

    def test_random_kernels_compute_their_meaning(self):
        rng = random.Random(int(os.environ.get("TENSIR_YATETO_SEED", 1)))
        kernels = [random_kernel(rng, f"kernel({number})") for number in range(60)]
        self.export(kernels)
        self.assertEqual({t.fixed for kernel in kernels for t in kernel.constants()}, {False, True})
        scalars = {"dt": 3.0, "power(0,1)": -1.0}
        source = '#include "kernel.cpp"\n'
        for number, kernel in enumerate(kernels):
            real = "float" if kernel.real == "f32" else "double"
            arguments = [f"t[{i}]" for i in range(len(kernel.tensors()))]
            arguments += [str(scalars[name]) for name in kernel.scalars()]
            source += f'extern "C" int run{number}({real}** t) {{\n'
            source += f"  return tensir_yateto::run_app_kernel_{number}({', '.join(arguments)});\n}}\n"
        (self.folder / "all.cpp").write_text(source)
        self.compile("-O1", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "all.cpp", "-o", "all.so")
        library = ctypes.CDLL(str(self.folder / "all.so"))

        for number, kernel in enumerate(kernels):
            real = ctypes.c_float if kernel.real == "f32" else ctypes.c_double
            state = {tensor: random_values(rng, tensor) for tensor in kernel.tensors()}

            def memory(tensor, state=state):
                return [state[tensor].get(entry, 0.0) for entry in stored_entries(tensor)]

            arrays = [(real * tensor.size())(*memory(tensor)) for tensor in kernel.tensors()]
            pointers = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, arrays))
            evaluate(kernel, state, scalars)
            with self.subTest((self.folder / f"tensir/app_kernel_{number}.tir").read_text()):
                self.assertEqual(library[f"run{number}"](pointers), 1)
                for tensor, array in zip(kernel.tensors(), arrays):
                    got, expected = ([repr(x + 0.0) for x in values] for values in (array, memory(tensor)))
                    self.assertEqual(got, expected, tensor.name)

    def test_a_call_that_tensir_cannot_take_goes_to_yateto(self):
        (body,) = self.export([matrix_times_vector()])
        (self.folder / "main.cpp").write_text(
            """#include "kernel.cpp"
            int declined = 0;
            struct Apply { const double *K, *x; double* y; void execute() {\n%s} };
            int main() {
              double k[64], other[64], v[24] = {};
              for (int n = 0; n < 64; ++n) k[n] = other[n] = n %% 8 + n / 8;
              const auto call = [&](const double* matrix, int y) {
                v[8] = 1, v[y + 1] = declined = 0;
                Apply{matrix, v + 8, v + y}.execute();
                std::printf("%%d:%%g ", declined, v[y + 1]);
              };
              for (int y : {0, 16, 1, 15}) call(k, y);
              k[0] = -0.0, other[30] = 0;
              call(other, 0), call(k, 0);
              k[30] = 0;
              call(k, 0);
              k[30] = 9;
              for (double& x : k) x = -x;
              call(k, 0);
            }"""  # noqa: UP031
            % body
        )
        # K is read from memory, so only the overlaps are declined.
        self.compile("main.cpp", "-DNDEBUG", "-o", "reading")
        done = self.succeed("./reading")
        self.assertEqual(done.stdout, "0:1 0:1 1:0 1:0 0:1 0:1 0:1 0:-1 ")
        self.assertEqual(done.stderr, "tensir: a call of apply runs YATeTo's code: x and y overlap\n")

        # Every change to a constant that is compiled in is seen, at an address that has passed before too.
        self.export([matrix_times_vector(fixed=True)])
        self.compile("main.cpp", "-DNDEBUG", "-DTENSIR_YATETO_QUIET", "-o", "fixed")
        done = self.succeed("./fixed")
        self.assertEqual((done.stdout, done.stderr), ("0:1 0:1 1:0 1:0 1:0 0:1 1:0 1:0 ", ""))

        self.compile("main.cpp", "-DTENSIR_YATETO_STRICT", "-o", "strict")
        done = self.attempt("./strict")
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(done.stderr, "tensir: cannot run apply: x and y overlap\n")

    def run_main(self, body, members, statements, *flags):
        (self.folder / "main.cpp").write_text(
            f"""#include "kernel.cpp"
            int declined = 0;
            struct Apply {{ {members} void execute() {{\n{body}}} }};
            int main() {{ {statements} }}"""
        )
        self.compile("main.cpp", "-Wall", "-Wextra", "-Werror", *flags, "-o", "main")
        return self.succeed("./main")

    def test_the_zeros_of_a_small_constant_are_skipped_while_they_hold(self):
        delta = dense("delta", "ij", 3, 3, values={(i, i): 1.0 for i in range(3)})
        product = Operation(dense("y", "qi", 8, 3), (dense("x", "qj", 8, 3), delta))
        (body,) = self.export([Kernel("apply", "f64", (product,))])
        self.assertIn("%delta: memref<f64x3x3,csc<", (self.folder / "tensir/app_apply.tir").read_text())
        done = self.run_main(
            body,
            "const double *delta, *x; double* y;",
            """double d[9] = {1, -0.0, 0, 0, 5, 0, 0, 0, 1}, x[24] = {}, y[24];
            x[8] = 2;
            const auto call = [&] {
              y[8] = declined = 0;
              Apply{d, x, y}.execute();
              std::printf("%d:%g ", declined, y[8]);
            };
            call();
            for (int zero : {1, 2, 3, 5, 6, 7}) d[zero] = 5e-324, call(), d[zero] = 0;""",
        )
        self.assertEqual(done.stdout, "0:10 " + "1:0 " * 6)
        self.assertIn("delta is not zero where the generator script has zeros", done.stderr)

    def test_whole_columns_of_a_sparse_matrix_are_not_copied(self):
        box = (range(8), range(8))
        upper = Csc(tuple((i, j) for i, j in entries(box) if i <= j))
        matrix = Operand(Tensor("K", (8, 8), box, upper, box), "ij", (UNBOUNDED,) * 2)
        product = Operation(dense("y", "i", 8), (matrix, dense("x", "j", 8)), sums=(("j", range(2, 5)),))
        (body,) = self.export([Kernel("apply", "f64", (product,))])
        self.assertNotIn("alloca", (self.folder / "tensir/app_apply.tir").read_text())
        done = self.run_main(
            body,
            "const double *K, *x; double* y;",
            """double k[36], x[8] = {0, 0, 1, 10, 100}, y[8];
            for (int n = 0; n < 36; ++n) k[n] = n;
            Apply{k, x, y}.execute();
            for (double value : y) std::printf("%g ", value);""",
        )
        self.assertEqual(done.stdout, "1063 1174 1285 1390 1400 0 0 0 ")

    def test_the_kernel_prefetches_what_the_application_names(self):
        kernel = replace(matrix_times_vector(), prefetched=(dense("z", "i", 8).tensor,))
        (body,) = self.export([kernel])
        self.assertIn("__builtin_prefetch(start3", (self.folder / "tensir/app_apply.cpp").read_text())
        done = self.run_main(
            body,
            "const double *K, *x; double* y; struct { const double* z; } _prefetch;",
            """double k[64] = {3}, x[8] = {2}, y[8];
            for (const double* z : {(double*)nullptr, y}) {
              Apply{k, x, y, {z}}.execute();
              std::printf("%d:%g ", declined, y[0]);
            }""",
        )
        self.assertEqual(done.stdout, "0:6 0:6 ")

    def test_a_kernel_of_a_few_products_keeps_yatetos_code_where_that_is_compiled(self):
        copy = Operation(dense("y", "i", 3), (dense("x", "i", 3),))
        (body,) = self.export([Kernel("apply", "f64", (copy,))])
        call = """double x[3] = {7}, y[3] = {};
            Apply{x, y}.execute();
            std::printf("%d:%g", declined, y[0]);"""
        for flags, expected in (((), "1:0"), (("-DTENSIR_YATETO_STRICT",), "0:7")):
            self.assertEqual(
                self.run_main(body, "const double* x; double* y;", call, *flags).stdout, expected
            )

    def test_names_that_would_collide_differ(self):
        wishes = ["f(1)", "f_1", "f::1", "größe", "größ_e", "_tmp", "1", "ß", "g", "g_with_workspace"]
        wishes.append("g_with_threads")
        self.export([matrix_times_vector(wish, factor=wish) for wish in wishes])
        self.assertEqual(len(list(self.folder.glob("tensir/*.tir"))), len(wishes))
        self.compile("-fsyntax-only", "kernel.cpp")
        self.assertEqual([Names().fresh(wish) for wish in ("_tmp0", "1", "ß")], ["tmp0", "t1", "t"])

    def test_a_schedule_is_used_while_it_fits(self):
        self.export([matrix_times_vector()])
        source = self.folder / "tensir/app_apply.cpp"
        default = source.read_text()
        steps = self.succeed(TENSIR, "lower", "tensir/app_apply.tir", "--print-schedule", "--target", "sse2")
        (self.folder / "app_apply.schedule").write_text(steps.stdout)
        self.export([matrix_times_vector()], schedules=self.folder)
        self.assertIn("1 of them with a schedule", self.messages.getvalue())
        self.assertNotEqual(source.read_text(), default)

        self.export([matrix_times_vector(factor="dt")], schedules=self.folder)
        self.assertRegex(
            self.messages.getvalue(), "app_apply gets the default schedule: .*app_apply.schedule"
        )
        with self.assertRaisesRegex(ExportError, "app_apply.schedule"):
            self.export([matrix_times_vector(factor="dt")], schedules=self.folder, strict=True)

    def test_a_batch_has_the_layouts_that_were_asked_for(self):
        a, b, c, d = (dense(name, "i", 3) for name in ("a", "b(0)", "c", "d"))
        kernel = Kernel("inner::f(2)", "f64", (Operation(c, (a, b)), Operation(d, (c,), 2.0)))
        self.export([kernel], batch={"f": "interleaved<4>", "f.a": "distance", "*.c": "temporary"})
        text = (self.folder / "tensir/app_inner_f_2_batch.tir").read_text()
        self.assertIn("%a: group<memref<f64x3>,distance<3>>", text)
        self.assertIn("%b_0: group<memref<f64x3>,interleaved<4>>", text)
        (self.folder / "batch.cases").write_text(
            f"tensir-cases 1\n=== returning batch: define.items\n{text}--- items 2\n"
            "--- given a = 1 2 3  4 5 6\n--- given b_0 = 1 1 2  2 3 3\n--- expect d = 2 4 12  16 30 36\n"
        )
        self.succeed(TENSIR, "conform", "batch.cases")
        for batch, reason in (
            ({"f.d": "shared"}, "batch of inner::f.*define.1"),
            ({"f.a": "temporary"}, "a is read before it is written"),
            ({"f": "interleaved"}, "layout of f is 'interleaved'"),
        ):
            with self.assertRaisesRegex(ExportError, reason):
                self.export([kernel], batch=batch)

    def test_a_batch_call_checks_its_constants(self):
        self.export([matrix_times_vector()], batch={"apply": "distance"})
        self.succeed(TENSIR, "emit", "tensir/app_apply_batch.tir", "--join", "batches", "-o", ".")
        (self.folder / "main.cpp").write_text(
            """#include "batches.h"
            #include "tensir/app_apply_batch.h"
            struct Apply { const double* K; };
            int main() {
              double k[64], x[16] = {}, y[16];
              for (int n = 0; n < 64; ++n) k[n] = n % 8 + n / 8;
              x[9] = 1;
              const auto call = [&](const double* matrix) {
                try {
                  y[10] = 0;
                  const int status = tensir_app_apply_batch(Apply{matrix}, 0, 2, x, y);
                  std::printf("%d %g\\n", status, y[10]);
                } catch (const std::invalid_argument& error) {
                  std::printf("%g %.60s\\n", y[10], error.what());
                }
              };
              call(k), k[30] = 0, call(k), call(nullptr), k[30] = 9;
              tensir_app_apply_batch_with_threads(Apply{k}, nullptr, nullptr, 0, 2, x, y);
              return y[10] != 3;
            }"""
        )
        self.compile("-DNDEBUG", "-Wall", "-Wextra", "-Werror", "main.cpp", "batches.cpp", "-o", "app")
        refusal = "0 tensir: cannot run a batch of apply: K "
        self.assertEqual(
            self.succeed("./app").stdout.splitlines(),
            ["0 3", refusal + "does not have the val", refusal + "is not set in the ker"],
        )
        with self.assertRaisesRegex(ExportError, "apply.K gives a layout to a constant.*--variable 'K'"):
            self.export([matrix_times_vector()], batch={"apply.K": "pointers"})

    def test_the_targets_are_those_of_tensir(self):
        with self.assertRaisesRegex(ExportError, "no target 'avx3'; there are ") as refusal:
            self.export([matrix_times_vector()], target="avx3")
        targets = str(refusal.exception).partition("there are ")[2].partition(";")[0].split(", ")
        self.assertIn("avx512-intel", targets)
        for target in targets:
            self.export([matrix_times_vector()], target=target)
            self.assertRegex(self.messages.getvalue(), f"1 kernels exported .* for {target},")

    def test_what_tensir_cannot_hold_is_refused(self):
        huge = dense("A", "ij", 2**20, 2**20)
        wide = dense("K", "ij", 2**12, 2**12, values={(0, 0): 1.0, (4095, 4095): 1.0}, fixed=True)
        for operation, reason in (
            (Operation(dense("y", "i", 2**20), (huge,)), r"limit\.4"),
            (Operation(dense("y", "i", 2**12), (wide,)), "the constant K has over"),
        ):
            with self.assertRaisesRegex(RefusedError, reason):
                self.export([Kernel("f", "f64", (operation,))])


class OptionsTest(unittest.TestCase):
    def test_patterns_may_leave_out_the_namespace_and_the_number(self):
        options = Options(only=["flux", "dr::*", "typo"], skip="flux(1)")
        names = ["flux(0)", "flux(1)", "a::b::flux(10)", "dr::rotate", "fluxAll", "rotate"]
        self.assertEqual(list(filter(options.exports, names)), ["flux(0)", "a::b::flux(10)", "dr::rotate"])
        self.assertEqual(options.unmatched(), ["typo"])


class CommandTest(FolderTest):
    def command(self, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(PACKAGE_ROOT)}
        return self.attempt(sys.executable, "-m", "tensir_yateto", *arguments, env=environment)

    def test_the_script_gets_its_own_arguments(self):
        (self.folder / "a script.py").write_text("import sys\nprint(__name__, sys.argv)\nsys.exit(3)")
        done = self.command("--strict", "a script.py", "--only", "x")
        self.assertEqual((done.returncode, done.stdout), (3, "__main__ ['a script.py', '--only', 'x']\n"))

    def test_a_yateto_that_lacks_something_is_named(self):
        (self.folder / "yateto").mkdir()
        (self.folder / "yateto/__init__.py").touch()
        (self.folder / "s.py").write_text("import yateto")
        done = self.command("s.py")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "^tensir: error: the YATeTo in .*/yateto is a version .* from .* to ")

    def test_bad_options_are_named(self):
        (self.folder / "s.py").touch()
        for arguments, message in (
            (["missing.py"], "there is no script missing.py"),
            (["--scale", "K", "s.py"], "'K' lacks its '='"),
            (["--scale", "K=minus", "s.py"], "'minus' is no number"),
            (["--batch", "f=rows", "s.py"], "layout of f is 'rows'"),
        ):
            done = self.command(*arguments)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(message, done.stderr)
            self.assertNotIn("Traceback", done.stderr)
