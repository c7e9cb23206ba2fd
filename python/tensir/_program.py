"""Programs, their functions, and the kernels that are made of those."""

from __future__ import annotations

import copy
import ctypes
import html
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Union

import numpy as np
import numpy.typing as npt

from ._argument import Argument, Value
from ._call import Call, memory_of, ordered
from ._library import (
    SCALAR_TYPES,
    CFunction,
    GroupSize,
    Handle,
    TensirTypeError,
    TensirValueError,
    check,
    decoded,
    encoded,
    launch,
    library,
    options_from,
    thread_count,
)
from ._tuning import Progress, ProgressPrinter, search

Setting = Union[int, str, npt.DTypeLike]


def load(path: str | os.PathLike[str], /, **parameters: Setting) -> Program:
    """Reads and verifies a `.tir` file, with these values in place of its parameters' defaults."""
    name = os.fsdecode(path)
    settings = _settings(parameters)
    handle = Handle(library.tir_program_load_with, library.tir_program_free, encoded(name), *settings)
    return Program(handle, name, parameters)


def parse(text: str, path: str | os.PathLike[str] = "", /, **parameters: Setting) -> Program:
    """A path, as the second argument, names the text in errors, and matrix files are relative to it."""
    name = os.fsdecode(path)
    arguments = encoded(text), encoded(name), *_settings(parameters)
    return Program(
        Handle(library.tir_program_parse_with, library.tir_program_free, *arguments), name, parameters
    )


def _settings(parameters: Mapping[str, Setting]) -> tuple[int, ctypes.Array[ctypes.c_char_p]]:
    def spelled(value: Setting) -> object:
        return SCALAR_TYPES.get(np.dtype(value), value) if isinstance(value, (type, np.dtype)) else value

    texts = [encoded(f"{name}={spelled(value)}") for name, value in parameters.items()]
    return len(texts), (ctypes.c_char_p * len(texts))(*texts)


def _all_of(getter: Any, program: Handle) -> list[Any]:
    pointers = (getter(program.address, index) for index in itertools.count())
    return [pointer.contents for pointer in itertools.takewhile(bool, pointers)]


class Program:
    """A verified instance, from `load` or `parse`. `program["name"]` is one of its functions."""

    def __init__(self, handle: Handle, path: str, settings: Mapping[str, Setting]) -> None:
        self._handle = handle
        # Another instance reads the matrix files again, perhaps from another working folder.
        self._path = str(Path(path or "<text>").absolute())
        self._settings = settings
        self.text = decoded(library.tir_program_text(handle.address))
        self.functions = [decoded(f.name) for f in _all_of(library.tir_program_function, handle)]
        self.parameters: dict[str, int | str] = {
            decoded(p.name): decoded(p.value) if p.is_type else p.number
            for p in _all_of(library.tir_program_parameter, handle)
        }

    def with_parameters(self, /, **parameters: Setting) -> Program:
        return parse(self.text, self._path, **{**self._settings, **parameters})

    def function(self, name: str = "", item_axis: int | None = None) -> Function:
        """No name picks the only one. With an `item_axis` of 0 or -1, all arrays of groups have it."""
        if item_axis not in (None, 0, -1):
            raise TensirValueError(f"item_axis is 0 or -1, not {item_axis!r}")
        found = ctypes.POINTER(CFunction)()
        check(library.tir_program_find(self._handle.address, encoded(name), ctypes.byref(found)))
        return Function(self._handle, found.contents, item_axis)

    def __getitem__(self, name: str) -> Function:
        return self.function(name)

    def __repr__(self) -> str:
        return f"<tensir.Program {self._path!r} with {', '.join('@' + name for name in self.functions)}>"


class Function:
    """Its arguments are given by name or by position. Those that it writes are changed in place."""

    def __init__(self, program: Handle, described: CFunction, item_axis: int | None) -> None:
        self._program = program
        self.name = decoded(described.name)
        self.item_axis = item_axis
        all_arguments = (Argument(described.arguments[n].contents) for n in range(described.argument_count))
        self.arguments = {argument.name: argument for argument in all_arguments}

    def __repr__(self) -> str:
        return f"@{self.name}({', '.join(map(repr, self.arguments.values()))})"

    def in_order(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        rest = list(self.arguments)[len(positional) :]
        if len(positional) + len(named) == len(self.arguments) and named.keys() == set(rest):
            return [*positional, *(named[name] for name in rest)]
        unknown = [name for name in named if name not in self.arguments]
        missing = [name for name in rest if name not in named]
        if unknown:
            raise TensirTypeError(f"there is no argument %{unknown[0]} in {self!r}")
        raise TensirTypeError(
            f"%{missing[0]} is missing for {self!r}"
            if missing
            else f"there are too many arguments for {self!r}"
        )

    def call_with(self, values: Sequence[Any]) -> Call:
        arguments = list(self.arguments.values())
        return Call(arguments, [a.take(value) for a, value in zip(arguments, values)], self.item_axis)

    def interpret(self, /, *positional: Any, **named: Any) -> None:
        """Runs slowly, and reports each fault; then nothing is written."""
        call = self.call_with(self.in_order(positional, named))
        count = len(call.memories)
        addresses = (ctypes.c_void_p * count)(*(memory.ctypes.data for memory in call.memories))
        sizes = (GroupSize * count)(*map(GroupSize, call.sizes))
        check(
            library.tir_interpret(self._program.address, encoded(self.name), 0, call.items, addresses, sizes)
        )
        call.finish()

    def compile(self, *, threads: int = 1, **options: object) -> Kernel:
        """From the cache, after the first time. The options are the library's, such as `schedule`."""
        settings = options_from({**options, "checked": 1})
        return Kernel(self, self._kernel(library.tir_compile, settings), thread_count(threads))

    def tune(
        self,
        budget: float = 60,
        *,
        data: Mapping[str, Any] | None = None,
        progress: bool | Callable[[Progress], object] = True,
        threads: int = 1,
        **options: object,
    ) -> Kernel:
        """Searches for `budget` seconds, or until Ctrl-C, and gives the fastest kernel that it has verified.

        `data` has arrays to tune on, by name, which arguments that index need.
        """
        settings = options_from({**options, "budget": budget, "threads": thread_count(threads), "checked": 1})
        self._set_data(settings, data or {})
        show = ProgressPrinter(self.name) if progress is True else progress or None
        return Kernel(self, search(lambda: self._kernel(library.tir_tune, settings), settings, show), threads)

    def _kernel(self, make: Any, options: Handle) -> Handle:
        return Handle(
            make, library.tir_kernel_free, self._program.address, encoded(self.name), options.address
        )

    def _set_data(self, options: Handle, data: Mapping[str, Any]) -> None:
        for name in data.keys() - self.arguments.keys():
            raise TensirTypeError(f"there is no argument %{name} in {self!r}")
        arguments = [self.arguments[name] for name in data]
        taken = [argument.take(data[argument.name]) for argument in arguments]
        for argument, value in zip(arguments, ordered(arguments, taken, self.item_axis)):
            if argument.has_offset:
                raise TensirValueError(f"the tuner takes no data for %{argument.name}, which has an offset")
            array = np.moveaxis(np.asarray(value), 0, -1) if argument.is_group else np.asarray(value)
            flat = np.ascontiguousarray(array.ravel(order="F"), np.float64)
            check(
                library.tir_options_set_data(
                    options.address, encoded(argument.name), flat.ctypes.data, flat.size
                )
            )


class Kernel:
    """A compiled function, which is called like it. `report` is the tuner's page, if it was tuned."""

    def __init__(self, function: Function, handle: Handle, threads: int) -> None:
        self.function = function
        self.arguments = function.arguments
        self.schedule = decoded(library.tir_kernel_schedule(handle.address))
        self.report = decoded(library.tir_kernel_report(handle.address))
        self._handle = handle
        self._threads = threads
        self._arguments = list(function.arguments.values())
        self._written = bytes(argument.is_written for argument in self._arguments)
        # The items and sizes of calls that needed no copy, by their arrays' shapes, strides and types.
        self._direct: dict[object, tuple[int, tuple[int, ...]]] = {}

    def with_threads(self, threads: int) -> Kernel:
        """This kernel, with each call shared among so many threads."""
        shared = copy.copy(self)
        shared._threads = thread_count(threads)
        return shared

    def __call__(self, /, *positional: Any, **named: Any) -> None:
        values: list[Value] = [
            value if type(value) is np.ndarray else argument.take(value)
            for argument, value in zip(self._arguments, self.function.in_order(positional, named))
        ]
        key = tuple([(value.shape, value.strides, value.dtype) for value in values])
        known = self._direct.get(key)
        if known is not None:
            memories = [memory_of(value) for value in values]
            if launch(self._handle, self._threads, known[0], memories, self._written, known[1]):
                return
        call = self.function.call_with(values)
        has_run = launch(
            self._handle, self._threads, call.items, call.memories, bytes(len(values)), call.sizes
        )
        assert has_run
        call.finish()
        if call.is_direct and all(v.dtype == a.dtype for a, v in zip(self._arguments, values)):
            if len(self._direct) >= 256:
                self._direct.clear()
            self._direct[key] = call.items, call.sizes

    def __repr__(self) -> str:
        return f"<tensir.Kernel {self.function!r}>"

    def _repr_html_(self) -> str | None:
        """In a frame, so that the page's styles and the notebook's stay apart."""
        frame = '<iframe sandbox srcdoc="{}" style="width: 100%; height: 50em; border: 0"></iframe>'
        return frame.format(html.escape(self.report)) if self.report else None
