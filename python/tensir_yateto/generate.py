"""YATeTo's Generator.generate, with each CPU kernel handed to tensir."""

from __future__ import annotations

import atexit
import functools
import inspect
from pathlib import Path
from typing import Any
from unittest.mock import patch

from yateto import generator as generator_module
from yateto.arch import getArchitectureIdentifiedBy
from yateto.codegen.factory import UnitTestFactory
from yateto.generator import Generator

from .export import Export, warn
from .kernel import RefusedError
from .options import Options
from .reader import Reader
from .versions import naming_the_version

_yateto_generate = Generator.generate
# Its spelling has changed over the years.
_GENERATOR_CLASS = "OptimizedKernelGenerator"
if not hasattr(generator_module, _GENERATOR_CLASS):
    _GENERATOR_CLASS = "OptimisedKernelGenerator"
_YatetoKernelGenerator: Any = getattr(generator_module, _GENERATOR_CLASS)


def install(options: Options) -> None:
    def warn_of_unmatched() -> None:
        for pattern in options.unmatched():
            warn(f"the pattern '{pattern}' matched nothing")

    @functools.wraps(_yateto_generate)
    def generate(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(_yateto_generate).bind(*args, **kwargs)
        call.apply_defaults()
        generator, output = call.arguments["self"], Path(call.arguments["outputDir"])
        with naming_the_version():
            target = options.target or _target_of(generator.arch())
            named = _named_kernels(generator)
        export = Export(options, output, call.arguments["namespace"], target)
        kernel_generator, test_factory = _replacements(generator, named, export, options)
        with patch.object(generator_module, _GENERATOR_CLASS, kernel_generator):  # noqa: SIM117
            with patch("yateto.codegen.visitor.UnitTestFactory", test_factory):
                result = _yateto_generate(*args, **kwargs)
        export.finish(output / f"{Generator.KERNELS_FILE_NAME}.cpp")
        # Once, and at the end: a pattern may be meant for a later generator of the script.
        atexit.unregister(warn_of_unmatched)
        atexit.register(warn_of_unmatched)
        return result

    Generator.generate = generate


def _target_of(arch: Any) -> str:
    """The CPU that the script generates for, which need not be the one that it runs on."""
    name = getattr(arch, "host_name", None) or arch.name
    if name.startswith(("neon", "sve", "a64fx", "apple", "thunderx")):
        return "neon"
    if name in ("skx", "knl"):
        return "avx512-intel"
    try:
        host = getArchitectureIdentifiedBy("d" + name)
    except (KeyError, TypeError):  # The script has described a CPU of its own.
        host = arch
    return {64: "avx512", 32: "avx2"}.get(host.alignment, "sse2")


def _named_kernels(generator: Any) -> list[tuple[str, Any]]:
    named = [(kernel.name, kernel) for kernel in generator._kernels]
    for family in generator._kernelFamilies.values():
        named += [(f"{family.name}({number})", kernel) for number, kernel in family.items()]
    return [(f"{kernel.namespace}::{name}" if kernel.namespace else name, kernel) for name, kernel in named]


def _replacements(
    generator: Any, named: list[tuple[str, Any]], export: Export, options: Options
) -> tuple[type, type]:
    reader = functools.cache(lambda: Reader(generator, options))

    class KernelGenerator(_YatetoKernelGenerator):  # type: ignore[misc]
        """YATeTo's export hook would not do: it is not told the kernel's name, and it cannot decline."""

        def generateKernelOutline(self, nonZeroFlops: int, cfg: Any, *args: Any, **kwargs: Any) -> Any:
            outline = super().generateKernelOutline(nonZeroFlops, cfg, *args, **kwargs)
            name, kernel = next((name, kernel) for name, kernel in named if kernel.cfg is cfg)
            if not options.exports(name):
                return outline
            try:
                with naming_the_version():
                    if kernel.target != "cpu":
                        raise RefusedError(f"its target is '{kernel.target}'")
                    read = reader().kernel(name, kernel)
                outline.function = export.add(read, outline.function)
            except RefusedError as refusal:
                export.refuse(name, str(refusal))
            return outline

    class TestFactory(UnitTestFactory):  # type: ignore[misc]
        """YATeTo's unit tests fill constants with made-up values, on which tensir's code may decline."""

        def tensor(self, node: Any, resultName: str, *args: Any, **kwargs: Any) -> None:
            try:
                with naming_the_version():
                    tensor = reader().tensor(node)
            except RefusedError:
                tensor = None
            if tensor is None or not (tensor.fixed or tensor.from_memory().packed_from):
                super().tensor(node, resultName, *args, **kwargs)
            else:
                memory = list(map(repr, tensor.memory()))
                self.temporary(resultName, node.memoryLayout().requiredReals(), memory=memory)

    return KernelGenerator, TestFactory
