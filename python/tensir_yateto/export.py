"""Writes the files for the kernels of one generator, and runs `tensir emit` on them."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path

from . import glue, gpu
from .join import Joined
from .joined_program import joined_program
from .kernel import Kernel, RefusedError
from .names import Names
from .options import ExportError, Options
from .program import program

FOLDER = "tensir"
GLUE_FILE = f"{FOLDER}/all-kernels.inc"  # No function has such a name.
# Symbols and files whose names are made from a function's.
DERIVED_NAMES = tuple(
    function + entry
    for function in ("", "_batch", "_batch" + glue.UNCHECKED)
    for entry in (
        "",
        "_with_threads",
        "_with_workspace",
        "_workspace_bytes",
        "_workspace_bytes_with_threads",
        "_least_workspace_bytes",
    )
)


def warn(message: str) -> None:
    print(f"tensir: {message}", file=sys.stderr)


def _vector_bytes(target: str) -> int:
    """Only the padding of results follows this, so a wrong guess costs speed alone."""
    return {"avx512": 64, "avx2": 32}.get(target.partition("-")[0], 16)


def _first_error(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().partition("\n")[0] or f"tensir ended with status {done.returncode}"


class Export:
    def __init__(self, options: Options, output: Path, namespace: str, target: str) -> None:
        tensir = shutil.which(options.tensir)
        if tensir is None:
            raise ExportError(f"cannot run '{options.tensir}': put it on PATH, or name it with `tensir`")
        self._tensir = tensir
        self._options = options
        self._output = output.absolute()
        self._folder = self._output / FOLDER
        self._namespace = namespace
        self._target = target
        self._functions = Names()
        self._functions.fresh("glue")
        self._glue = glue.Glue()
        self._exported = 0
        self._tuned = 0
        self._refused = 0
        self._check_target()
        self._folder.mkdir(parents=True, exist_ok=True)

    def add(self, kernel: Kernel, fallback: str) -> str:
        """Returns a body for execute() in place of YATeTo's `fallback`, or raises RefusedError."""
        function = self._functions.fresh(f"{self._namespace} {kernel.name}", DERIVED_NAMES)
        lanes = _vector_bytes(self._target) // (4 if kernel.real == "f32" else 8)
        single = kernel.for_one_item()
        source = self._folder / f"{function}.tir"
        written = program(single, function, lanes)
        source.write_text(written.text, encoding="utf-8")
        self._emit(source, ["--target", self._target], written.prefetched)
        self._write_batch(kernel, f"{function}_batch")
        self._glue.add(single, function, written.column_ranges)
        self._exported += 1
        return glue.execute(single, function, fallback)

    def add_for_device(self, kernel: Kernel, device: gpu.Device) -> gpu.Launch:
        """Raises RefusedError like add()."""
        function = self._functions.fresh(f"{self._namespace} {kernel.name}", DERIVED_NAMES)
        batched = kernel.for_gpu()
        source = self._folder / f"{function}.tir"
        source.write_text(program(batched, function, batch=gpu.layouts(batched)).text, encoding="utf-8")
        options = ["--backend", device.backend, *(["--target", device.gpu] if device.gpu else [])]
        self._emit(source, options + (["--masked"] if device.has_flags else []), ())
        self._glue.declare(function)
        self._exported += 1
        return gpu.launch(batched, function, device, source.with_suffix(".cpp"))

    def add_joined(self, joined: Joined) -> None:
        function = self._functions.fresh(f"{self._namespace} {joined.name}", (glue.UNCHECKED, *DERIVED_NAMES))
        whole = joined.whole()
        arguments, constants = ([t.name for t in some] for some in (whole.arguments(), whole.constants()))
        shared = [*whole.scalars(), *(tensor.name for tensor in whole.arguments() if tensor.shared)]
        layouts = self._options.batch_layouts(joined.name, arguments, constants, shared)
        for name in whole.scalars():
            if layouts[name] == "temporary":
                raise ExportError(f"cannot join {joined.name}: the scalar {name} cannot be a temporary")
        self._write_checked(
            f"join {joined.name}",
            function,
            joined.objects,
            lambda name: joined_program(joined, name, layouts),
        )

    def refuse(self, name: str, reason: str) -> None:
        if self._options.strict:
            raise ExportError(f"cannot export {name}: {reason}")
        self._refused += 1
        warn(f"{name} is left to YATeTo: {reason}")

    def finish(self, kernel_source: Path) -> None:
        """YATeTo's source includes ours, so that the application's build needs no new file."""
        (self._folder / "glue.h").write_bytes(
            resources.files("tensir_yateto").joinpath("glue.h").read_bytes()
        )
        (self._output / GLUE_FILE).write_text(self._glue.text(), encoding="utf-8")
        kernel_source.write_bytes(f'#include "{GLUE_FILE}"\n'.encode() + kernel_source.read_bytes())
        print(
            f"tensir: {self._exported} kernels exported to {self._folder} for {self._target},"
            f" {self._tuned} of them with a schedule; {self._refused} refused"
        )

    def _process(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self._tensir, *arguments], capture_output=True, text=True, errors="replace")

    def _run(self, *arguments: str | Path) -> str | None:
        """Returns the first line of tensir's error, if there is one."""
        done = self._process(*arguments)
        return None if done.returncode == 0 else _first_error(done)

    def _check_target(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "empty.tir"
            source.write_text("define @empty() {}\n", encoding="utf-8")
            error = self._run(
                "lower", source, "--target", ",".join(filter(None, (self._target, self._options.gpu)))
            )
        if error is not None:
            raise ExportError(error.removeprefix("tensir: error: "))

    def _emit(self, source: Path, options: Sequence[str], prefetched: Sequence[str]) -> None:
        if self._options.schedules is not None:
            schedule = Path(self._options.schedules).absolute() / f"{source.stem}.schedule"
            if schedule.exists():
                error = self._emit_with(source, options, schedule, prefetched)
                if error is None:
                    self._tuned += 1
                    return
                if self._options.strict:
                    raise ExportError(error)
                warn(f"{source.stem} gets the default schedule: {error}")
        error = self._emit_with(source, options, None, prefetched)
        if error is not None:
            raise RefusedError(error)

    def _emit_with(
        self, source: Path, options: Sequence[str], schedule: Path | None, prefetched: Sequence[str]
    ) -> str | None:
        """Prefetches are a step of the schedule, so that they are spread over the kernel's work."""
        given = ["--schedule", str(schedule)] if schedule else []
        if not prefetched:
            return self._run("emit", source, *options, *given, "-o", self._folder)
        printed = self._process("lower", source, *options, *given, "--print-schedule")
        if printed.returncode != 0:
            return _first_error(printed)
        host, device, rest = printed.stdout.partition("\ndevice\n")
        with tempfile.TemporaryDirectory() as folder:
            extended = Path(folder) / f"{source.stem}.schedule"
            extended.write_text(f"{host}\nprefetch {' '.join(prefetched)}\n{device}{rest}", encoding="utf-8")
            return self._run("emit", source, *options, "--schedule", extended, "-o", self._folder)

    def _write_batch(self, kernel: Kernel, function: str) -> None:
        arguments, constants = ([t.name for t in some] for some in (kernel.arguments(), kernel.constants()))
        layouts = self._options.batch_layouts(kernel.name, arguments, constants)
        if layouts:
            self._write_checked(
                f"make a batch of {kernel.name}",
                function,
                [kernel],
                lambda name: program(kernel, name, batch=layouts).text,
            )

    def _write_checked(
        self, job: str, function: str, kernels: Sequence[Kernel], text_for: Callable[[str], str]
    ) -> None:
        """A program for the application's own build, and a header that compares the kernels' constants."""
        checked = [kernel for kernel in kernels if kernel.constants() and not kernel.on_gpu]
        source = self._folder / f"{function}.tir"
        try:
            # The application's name for the call is that of the function that checks the constants.
            source.write_text(text_for(function + glue.UNCHECKED if checked else function), encoding="utf-8")
            error = self._run("check", source)
        except RefusedError as refusal:
            error = str(refusal)
        if error is not None:
            raise ExportError(f"cannot {job}: {error}")
        if checked:
            source.with_suffix(".h").write_text(glue.batch_header(checked, function), encoding="utf-8")
