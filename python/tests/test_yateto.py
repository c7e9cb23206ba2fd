"""YATeTo's own generated unit tests, on tensir's kernels. YATETO_DIR and SEISSOL_DIR name the checkouts."""

import os
import re
import shlex
import sys
import unittest
from pathlib import Path

from .support import PACKAGE_ROOT, SIMULATED_GPU, TENSIR, FolderTest

YATETO = Path(os.environ.get("YATETO_DIR", "")).resolve()
SEISSOL = Path(os.environ.get("SEISSOL_DIR", "")).resolve()
SCRIPTS = Path(__file__).resolve().parent / "scripts"
RECENT_EXAMPLES = ("examples/slicing.py", "tests/code-gen/indices.py", "tests/code-gen/regress.py")
SCRIPT_START = f"""import sys
sys.path.append({str(YATETO)!r})
from yateto import *
g = Generator(useArchitectureIdentifiedBy("dhsw"))
A, B = Tensor("A", (4, 4)), Tensor("B", (4, 4))
"""
SCRIPT_END = '\ng.generate(".", gemm_cfg=GeneratorCollection([]))'


def environment(path):
    # The order of YATeTo's output depends on the hashes of strings.
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path)), "PYTHONHASHSEED": "1"}


@unittest.skipUnless(os.environ.get("YATETO_DIR"), "SKIPPED: YATETO_DIR does not name a checkout of YATeTo")
class YatetoTest(FolderTest):
    def generate(self, *arguments, path=(PACKAGE_ROOT, YATETO), run=None, **options):
        command = (sys.executable, "-B", "-m", "tensir_yateto", "--tensir", TENSIR, *arguments)
        return (run or self.succeed)(*command, env=environment(path), **options)

    def unit_tests(self, folder=".", strict=True):
        """Without YATeTo's code in execute(), only tensir's can pass them."""
        includes = (f"-I{YATETO}/include", f"-I{folder}", "-I.", "-w")
        if not (self.folder / "main.o").exists():
            (self.folder / "doctest.h").write_text("#include <doctest/doctest.h>\n")
            self.compile("-DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN", "-xc++", "-c", "doctest.h", "-o", "main.o")
        macros = ["-DTENSIR_YATETO_STRICT"] if strict else []
        self.compile("-O1", *macros, *includes, "-c", f"{folder}/kernel.cpp")
        sources = (f"{folder}/{name}.cpp" for name in ("test-kernel", "init", "tensor"))
        (self.folder / "rest.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
        self.compile(*includes, "rest.cpp", "kernel.o", "main.o", "-o", "unit-tests")
        return self.attempt("./unit-tests")

    def passes(self, folder=".", strict=True):
        done = self.unit_tests(folder, strict)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"assertions: +([1-9]\d*) \| +\1 passed")
        return done

    def passes_on_sycl(self, folder="."):
        """With the compiler of SYCLCXX on its default device, or else on the simulated GPU."""
        compiler = shlex.split(os.environ.get("SYCLCXX", "")) or [SIMULATED_GPU]
        flags = ("-fsycl", "-std=c++17", "-fno-fast-math", "-w", f"-I{YATETO}/include", f"-I{folder}", "-I.")
        (self.folder / "doctest.h").write_text("#include <doctest/doctest.h>\n")
        sources = ["#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN", "#include <sycl/sycl.hpp>"]
        sources += [f'#include "{folder}/{name}.cpp"' for name in ("test-kernel", "init", "tensor", "kernel")]
        (self.folder / "host.cpp").write_text("\n".join(sources))
        self.succeed(*compiler, *flags, "-O1", "-c", "gpulike_subroutine.cpp")
        self.succeed(*compiler, *flags, "-O0", "host.cpp", "gpulike_subroutine.o", "-o", "unit-tests")
        # Without optimization, the arrays of all tests are on the stack at once.
        done = self.succeed("sh", "-c", 'ulimit -s "$(ulimit -H -s)" && ./unit-tests "--subcase=*gpu_*"')
        self.assertRegex(done.stdout, r"assertions: +([1-9]\d*) \| +\1 passed")
        return done


class TrapsTest(YatetoTest):
    def test_unit_tests_pass_and_notice_a_broken_kernel(self):
        options = ("--strict", "--scale", "K(1)=-1", "--fixed", "K")
        done = self.generate(*options, SCRIPTS / "traps.py", "dhsw", ".")
        self.assertRegex(done.stdout, "(18|24) kernels exported")
        self.assertIn("!holds", (self.folder / "tensir/all-kernels.inc").read_text())
        self.passes()
        program = self.folder / "tensir/app_solver_flux_3.tir"
        program.write_text(program.read_text().replace("}, 1.0,", "}, 1.001,", 1))
        self.succeed(TENSIR, "emit", program, "-o", "tensir")
        broken = self.unit_tests().stdout
        self.assertIn("_flux_3", broken)
        self.assertRegex(broken, r"assertions:.*\| 1 failed")

    def test_by_default_only_the_kernels_differ_from_what_yateto_writes(self):
        (self.folder / "plain").mkdir()
        self.succeed(sys.executable, "-B", SCRIPTS / "traps.py", "shsw", "plain", env=environment([YATETO]))
        self.generate("--strict", SCRIPTS / "traps.py", "shsw", ".")
        self.assertNotIn("constant", (self.folder / "tensir/app_solver_sparse.tir").read_text())
        theirs = (self.folder / "plain").iterdir()
        changed = [file.name for file in theirs if file.read_text() != (self.folder / file.name).read_text()]
        self.assertEqual(changed, ["kernel.cpp"])
        self.passes()

    def test_a_refused_kernel_is_named_and_still_works(self):
        (self.folder / "script.py").write_text(
            SCRIPT_START
            + "class Macro:\n  name = __str__ = lambda self: 'M_PI'\n"
            + "g.add('odd', A['ij'] <= B['ij'] * Macro())\ng.add('plain', A['ij'] <= B['ji'])"
            + SCRIPT_END
        )
        done = self.generate("--skip", "typo", "script.py", path=[PACKAGE_ROOT])
        self.assertIn("odd is left to YATeTo: the factor M_PI is neither", done.stderr)
        self.assertIn("the pattern 'typo' matched nothing", done.stderr)
        self.assertRegex(done.stdout, "1 kernels exported .* 1 refused")
        self.passes()
        done = self.generate("--strict", "script.py", run=self.attempt)
        self.assertEqual(done.returncode, 1)
        self.assertIn("tensir: error: cannot export odd", done.stderr)
        done = self.generate("--tensir", "no such program", "script.py", run=self.attempt)
        self.assertIn("tensir: error: cannot run 'no such program'", done.stderr)

    def test_other_values_than_the_constants_get_yatetos_code(self):
        (self.folder / "script.py").write_text(
            SCRIPT_START
            + "K = Tensor('K', (4, 4), {(0, 1): '2.5', (3, 2): '7'})\n"
            + "g.add('f', A['ij'] <= K['ik'] * B['kj'])"
            + SCRIPT_END
        )
        self.generate("--variable", "K", "script.py")
        with_other_values = (self.folder / "test-kernel.cpp").read_text()
        self.generate("--fixed", "K", "script.py")
        (self.folder / "test-kernel.cpp").write_text(with_other_values)
        self.assertIn("a call of f runs YATeTo's code: K does not have", self.passes(strict=False).stderr)

    def test_a_batch_takes_what_the_application_scales_or_changes(self):
        (self.folder / "script.py").write_text(
            SCRIPT_START
            + "K, S = (Tensor(name, (4, 4), {(0, 0): '2.0', (3, 2): '7.0'}) for name in ('K(1)', 'S'))\n"
            + "g.add('f', A['ij'] <= K['ik'] * B['kl'] * S['lj'])"
            + SCRIPT_END
        )
        (self.folder / "main.cpp").write_text(
            """#include "batches.h"
            #include "kernel.h"
            #include "tensir/yateto_f_batch.h"
            int main() {
              double a[16], b[16] = {1}, k[12] = {-2}, s[12] = {1};
              k[11] = -7;
              yateto::kernel::f f;
              f.K(1) = k, f.S = s;
              tensir_yateto_f_batch(f, 0, 1, ARGUMENTS);
              std::printf("%g", a[0]);
            }"""
        )

        def outcome(arguments, *options):
            self.generate("--batch", "f=distance", *options, "script.py")
            self.succeed(TENSIR, "emit", "tensir/yateto_f_batch.tir", "--join", "batches", "-o", ".")
            self.compile(f"-I{YATETO}/include", f"-DARGUMENTS={arguments}", "main.cpp", "batches.cpp")
            return self.attempt("./a.out")

        self.assertIn("batch of f: K(1) does not have the values", outcome("a,b").stderr)
        self.assertIn("batch of f: S does not have the values", outcome("a,b", "--scale", "K=-1").stderr)
        self.assertEqual(outcome("a,b,s", "--scale", "K=-1", "--variable", "S").stdout, "-2")


class DevicesTest(YatetoTest):
    def test_unit_tests_pass(self):
        done = self.generate("--strict", "--fixed", "R(1)", SCRIPTS / "devices.py", "pvc", "oneapi", ".")
        self.assertIn("14 kernels exported", done.stdout)
        self.assertRegex(self.passes_on_sycl().stdout, "assertions: +7 ")

    def test_a_joined_kernel_does_what_the_calls_do(self):
        options = (
            "--skip",
            "mix",
            "--skip",
            "lift",
            "--join",
            "step=mix + lift[side] if on",
            "--batch",
            "step.dt=distance",
        )
        self.generate(*options, "--batch", "step.U=temporary", SCRIPTS / "devices.py", "sm_80", "cuda", ".")
        self.assertEqual((self.folder / "tensir/app_step.tir").read_text().count("log {"), 2 + 2)
        self.succeed(TENSIR, "emit", "tensir/app_step.tir", "--join", "joined", "-o", ".")
        (self.folder / "main.cpp").write_text(
            """#include "joined.h"
            #include "tensir/app_step.h"
            #include "init.cpp"
            #include "kernel.cpp"
            #include "tensor.cpp"
            int main() {
              constexpr int items = 8, size = app::tensor::Q::Size, square = app::tensor::S::size(0);
              alignas(64) double q[items * size], joined[items * size], s[2][items * square], u[size];
              double dt[items];
              for (int n = 0; n < items * size; ++n) joined[n] = q[n] = n % 7 - 3;
              for (int n = 0; n < items * square; ++n) s[0][n] = n % 5, s[1][n] = n % 3;
              const int32_t on[items] = {1, 1, 1, 1, 1, 1, 0, 1}, side[items] = {5, 4, 3, 2, 1, 0, 1, 6};
              app::kernel::mix mix;
              app::kernel::lift lift;
              for (int n = 0; n < 3; ++n) lift.R(n) = app::init::R::Values[n];
              for (int n = 0; n < items; ++n) {
                mix.Q = lift.Q = q + n * size, lift.U = mix.U = u, mix.dt = dt[n] = n - 2;
                mix.S(0) = s[0] + n * square, mix.S(1) = s[1] + n * square;
                mix.execute();
                if (on[n] && side[n] < 6) lift.execute(side[n] % 3, side[n] / 3);
              }
              tensir_app_step(lift, 0, items, joined, s[0], s[1], dt, on, side);
              std::printf("%d %d", std::equal(q, q + items * size, joined), joined[1] != -2);
            }"""
        )
        self.succeed(
            SIMULATED_GPU, f"-I{YATETO}/include", "-w", "main.cpp", "joined.cpp", "gpulike_subroutine.cpp"
        )
        self.assertEqual(self.succeed("./a.out").stdout, "1 1")


class ExamplesTest(YatetoTest):
    def check(self, size, *scripts):
        for script in scripts:
            with self.subTest(script):
                path = YATETO / script
                if script in RECENT_EXAMPLES and not path.exists():
                    continue
                arguments = ("--strict", SCRIPTS / "examples.py", path, self.folder, size)
                self.generate(*arguments, cwd=path.parent)
                self.passes()

    def test_small_examples(self):
        self.check(
            "full", *(f"examples/{name}.py" for name in ("minimal", "matmul", "slicing", "seissol_eqspp"))
        )
        self.check("full", "tests/code-gen/indices.py", "tests/code-gen/regress.py")

    def test_large_examples_with_smaller_extents(self):
        names = ("hosvd", "tce", "springer", "stock", "optimal_ind")
        self.check("shrunk", *(f"examples/{name}.py" for name in names))


@unittest.skipUnless(
    os.environ.get("SEISSOL_DIR"), "SKIPPED: SEISSOL_DIR does not name a checkout of SeisSol"
)
class SeisSolTest(YatetoTest):
    def generate_elastic(self, *options, **more):
        """Returns the folders of the kernels."""
        codegen = SEISSOL / "codegen"
        settings = {
            "equations": "elastic",
            "order": os.environ.get("SEISSOL_ORDER", "2"),
            "precision": "d",
            "matricesDir": codegen / "matrices",
            "outputDir": self.folder,
            "host_arch": "hsw",
            "device_backend": "none",
            "memLayout": "auto",
            "multipleSimulations": 1,
            "numberOfMechanisms": 0,
            "PlasticityMethod": "nb",
            "drQuadRule": "stroud",
            "gemm_tools": "none",
            **more,
        }
        arguments = (f"--{name}={value}" for name, value in settings.items())
        done = self.generate("--strict", *options, codegen / "generate.py", *arguments)
        folders = re.findall(r"kernels exported to (.*)/tensir for", done.stdout)
        self.assertEqual(len(folders), 2)
        return folders

    def test_elastic_equations(self):
        for folder in self.generate_elastic():
            self.passes(folder)

    def test_elastic_equations_for_a_gpu(self):
        device = {"backend": "oneapi", "arch": "pvc", "vendor": "intel", "codegen": "none"}
        folders = self.generate_elastic("--only", "gpu_*", **{f"device_{k}": v for k, v in device.items()})
        self.passes_on_sycl(folders[0])
