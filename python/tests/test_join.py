"""Joined kernels and GPU kernels, without YATeTo."""

import contextlib
import ctypes
import io
import random
from dataclasses import replace

from tensir_yateto import ExportError
from tensir_yateto.boxes import intersection
from tensir_yateto.export import Export
from tensir_yateto.gpu import Device
from tensir_yateto.join import join, parse
from tensir_yateto.kernel import Kernel, Operation, RefusedError
from tensir_yateto.options import Options, matches

from .random_kernels import evaluate, random_kernel, random_values, stored_entries
from .support import SIMULATED_GPU, TENSIR, FolderTest
from .test_export import dense, matrix_times_vector

ITEMS = 6


def with_other_constants(rng, kernel, name):
    def other(tensor):
        kept = rng.sample(sorted(tensor.values), rng.randint(1, len(tensor.values)))
        return replace(tensor, values={entry: float(rng.choice((-2, -1, 1, 2))) for entry in kept})

    return replace(kernel.with_tensors({t: other(t) for t in kernel.constants()}), name=name)


def as_read(values):
    return [repr(x + 0.0) for x in values]


class JoinTest(FolderTest):
    def export(self, **options):
        return Export(Options(TENSIR, **options), self.folder, "app", "avx2")

    def joined(self, name, sequence, kernels):
        return join(
            name, parse(name, sequence), lambda pattern: [k for k in kernels if matches(pattern, k.name)]
        )

    def test_each_item_runs_its_own_members_with_its_own_scalar(self):
        rng = random.Random(1)
        export = self.export(batch={"*.dt": "distance"})
        families = []
        for number in range(12):
            first = replace(random_kernel(rng, "f(0)"), real="f64")
            # A second call takes a result for zero outside its support, which random kernels do not heed.
            written = [t for t in first.arguments() if first.writes(t)]
            whole = {t: tuple(map(range, t.shape)) for t in written}
            first = first.with_tensors(
                {t: replace(t, support=intersection(t.box, whole[t])) for t in written}
            )
            # The number 2 is missing, and 4 has work of its own.
            members = {0: first, **{n: with_other_constants(rng, first, f"f({n})") for n in (1, 3)}}
            members[4] = replace(first, name="f(4)", operations=first.operations + first.operations[-1:])
            joined = self.joined(f"j{number}", "f[which] if on + f(1)", members.values())
            self.assertEqual([case.numbers for case in joined.steps[0].cases], [(0, 1, 3), (4,)])
            export.add_joined(joined)
            families.append(members)
        sources = [f"tensir/app_j{number}.tir" for number in range(len(families))]
        self.succeed(TENSIR, "emit", *sources, "--target", "sse2", "--join", "all", "-o", ".")
        self.compile("-O0", "-shared", "-fPIC", "all.cpp", "-o", "all.so")
        library = ctypes.CDLL(str(self.folder / "all.so"))

        on, which, dt = [1, 1, 1, 1, 0, -3], [3, 0, 2, 4, 1, -1], [3.0, -1.0, 2.0, 1.0, -2.0, 4.0]
        for number, members in enumerate(families):
            tensors = members[0].arguments()
            constants = {t: t.values for member in members.values() for t in member.constants()}
            states = [{**constants, **{t: random_values(rng, t) for t in tensors}} for _ in range(ITEMS)]

            def memory(tensor, states=states):
                return [state[tensor].get(entry, 0.0) for state in states for entry in stored_entries(tensor)]

            arrays = [(ctypes.c_double * (ITEMS * t.size()))(*memory(t)) for t in tensors]
            scalars = {"dt": (ctypes.c_double * ITEMS)(*dt), "power(0,1)": ctypes.c_double(-1)}
            arguments = [*arrays, *(scalars[name] for name in members[0].scalars())]
            arguments += [(ctypes.c_int32 * ITEMS)(*integers) for integers in (on, which)]
            function = library[f"tensir_app_j{number}{'_unchecked' if constants else ''}"]
            self.assertEqual(function(ctypes.c_int64(0), ctypes.c_int64(ITEMS), *arguments), 0)
            for item, state in enumerate(states):
                chosen = [members[which[item]]] if on[item] and which[item] in members else []
                for member in (*chosen, members[1]):
                    evaluate(member, state, {"dt": dt[item], "power(0,1)": -1.0})
            with self.subTest((self.folder / sources[number]).read_text()):
                for tensor, array in zip(tensors, arrays):
                    self.assertEqual(as_read(array), as_read(memory(tensor)), tensor.name)

    def test_a_sequence_that_cannot_be_joined_says_why(self):
        wide = Kernel("wide", "f64", (Operation(dense("y", "i", 9), (dense("z", "i", 9),)),))
        kernels = [*map(matrix_times_vector, ("f(0)", "f(1)", "a::g", "b::g")), wide]
        for sequence, reason in (
            ("f(0) +", "'' is not KERNEL"),
            ("f(0) unless m", "'f.0. unless m' is not KERNEL"),
            ("f(0) + h", "there is no kernel h"),
            ("f", r"f is a family; write f\(0\), or f\[INDEX\]"),
            ("g", "g may be a::g or b::g"),
            ("f(0) with K=L", r"f\(0\) has no argument K"),
            ("f(0) + wide", "y would have two types"),
            ("f[x]", "x would have two types"),
        ):
            with self.assertRaisesRegex(ExportError, f"cannot join j: {reason}"):
                self.joined("j", sequence, kernels)
        self.export().add_joined(self.joined("j", "f(0) + wide with y=w", kernels))
        self.assertRegex((self.folder / "tensir/app_j.tir").read_text(), r"(?s)%w:.*%x:.*%y:.*%z:")

    def test_a_gpu_kernel_takes_pointers_offsets_and_flags(self):
        kernel = matrix_times_vector(factor="dt")
        kernel = kernel.with_tensors({t: replace(t, shared=True) for t in kernel.constants()})
        export = self.export()
        launch = export.add_for_device(kernel, Device.of("hip", "gfx942", None, has_flags=True))
        self.assertIn("for the GPU mi300", launch.source.read_text())
        (self.folder / "kernel.cpp").write_text("")
        with contextlib.redirect_stdout(io.StringIO()):
            export.finish(self.folder / "kernel.cpp")
        (self.folder / "main.cpp").write_text(
            """#include "kernel.cpp"
            struct Apply {
              const double *K, **x;
              double **y, dt;
              int extraOffset_x, extraOffset_y;
              unsigned numElements, *flags;
              void* streamPtr;
              void execute() { CALL }
            };
            int main(int count, char**) {
              double k[64] = {0, 5}, cells[3][24] = {};
              double* pointers[] = {cells[2], cells[1], cells[0]};
              unsigned flags[] = {1, 0, 1};
              for (int n = 0; n < 3; ++n) cells[n][3] = n + 1;
              void* stream = count == 1 ? k : nullptr;
              Apply{k, (const double**)pointers, pointers, 2, 3, 16, 3, flags, stream}.execute();
              for (const double* cell : cells) std::printf("%g ", cell[17]);
            }""".replace("CALL", launch.call)
        )
        self.succeed(SIMULATED_GPU, "main.cpp", launch.source, "-o", "app")
        self.assertEqual(self.succeed("./app").stdout, "10 0 30 ")
        self.assertIn(
            "cannot launch apply: the runtime's error is 1", self.attempt("./app", "no stream").stderr
        )
        with self.assertRaisesRegex(RefusedError, "the script's back end is 'cpp'"):
            Device.of("cpp", "hsw", None, has_flags=True)
