"""The C library, as api/include/tensir/tensir.h declares it."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _launch

Array = npt.NDArray[Any]

# In the order of TIR_F32, ...
SCALAR_TYPES: dict[np.dtype[Any], str] = {
    np.dtype(f"{name[0]}{int(name[1:]) // 8}"): name
    for name in ("f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
}


class Error(Exception):
    """Any error of tensir's. `line` is 0 if it has no place, and `rule` empty if it breaks none."""

    file = ""
    line = 0
    column = 0
    rule = ""


class TensirValueError(Error, ValueError):
    """A wrong shape, subscript or option; or an array that cannot be written."""


class TensirTypeError(Error, TypeError):
    """A wrong or unsupported type, or a missing argument."""


def _fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class _Error(ctypes.Structure):
    _fields_ = _fields(message=c_char_p, file=c_char_p, line=c_int32, column=c_int32, rule=c_char_p)


class CArgument(ctypes.Structure):
    _fields_ = _fields(
        name=c_char_p,
        type=c_char_p,
        scalar=c_int32,
        kind=c_int32,
        written=c_int32,
        span=c_int64,
        layout=c_int64,
        order=c_int32,
        extents=POINTER(c_int64),
        strides=POINTER(c_int64),
        pattern=POINTER(c_int64),
        is_open=c_int32,
        has_own_items=c_int32,
        is_read_with_at=c_int32,
        has_offset=c_int32,
    )


class CFunction(ctypes.Structure):
    _fields_ = _fields(
        name=c_char_p, has_group=c_int32, argument_count=c_int32, arguments=POINTER(POINTER(CArgument))
    )


class _Parameter(ctypes.Structure):
    _fields_ = _fields(name=c_char_p, value=c_char_p, is_type=c_int32, number=c_int64)


class GroupSize(ctypes.Structure):
    _fields_ = _fields(items=c_int64, buffer=c_void_p, scalars=c_int64)


class _Progress(ctypes.Structure):
    _fields_ = _fields(
        activity=c_char_p, tried=c_int32, rejected=c_int32, best_seconds=c_double, speedup=c_double
    )


StopCallback = CFUNCTYPE(c_int, c_void_p)
ProgressCallback = CFUNCTYPE(None, c_void_p, POINTER(_Progress))

# The extension links the library, so its handle leads to the library's symbols too.
library = ctypes.CDLL(_launch.__file__)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error_free": (None, c_void_p),
    "program_parse_with": (c_void_p, c_char_p, c_char_p, c_int32, c_void_p, c_void_p),
    "program_load_with": (c_void_p, c_char_p, c_int32, c_void_p, c_void_p),
    "program_free": (None, c_void_p),
    "program_text": (c_char_p, c_void_p),
    "program_parameter": (POINTER(_Parameter), c_void_p, c_int32),
    "program_function": (POINTER(CFunction), c_void_p, c_int32),
    "program_find": (c_void_p, c_void_p, c_char_p, c_void_p),
    "interpret": (c_void_p, c_void_p, c_char_p, c_int64, c_int64, c_void_p, c_void_p),
    "options_create": (c_void_p, c_void_p),
    "options_free": (None, c_void_p),
    "options_set": (c_void_p, c_void_p, c_char_p, c_char_p),
    "options_set_data": (c_void_p, c_void_p, c_char_p, c_void_p, c_int64),
    "options_set_stop": (None, c_void_p, StopCallback, c_void_p),
    "options_set_progress": (None, c_void_p, ProgressCallback, c_void_p),
    "compile": (c_void_p, c_void_p, c_char_p, c_void_p, c_void_p),
    "tune": (c_void_p, c_void_p, c_char_p, c_void_p, c_void_p),
    "kernel_free": (None, c_void_p),
    "kernel_schedule": (c_char_p, c_void_p),
    "kernel_report": (c_char_p, c_void_p),
}
for _name, (_result, *_parameters) in _PROTOTYPES.items():
    getattr(library, f"tir_{_name}").restype = _result
    getattr(library, f"tir_{_name}").argtypes = _parameters


def decoded(text: bytes) -> str:
    return text.decode(errors="replace")


def encoded(text: str) -> bytes:
    if "\0" in text:
        raise TensirValueError(f"a NUL character follows {text[: text.index(chr(0))][-20:]!r}")
    return text.encode(errors="surrogateescape")


def version() -> str:
    return decoded(library.tir_version())


def check(address: int | None) -> None:
    """Raises the tir_error at that address, if there is one."""
    if not address:
        return
    found = _Error.from_address(address)
    error = Error(decoded(found.message))
    error.file, error.rule = decoded(found.file), decoded(found.rule)
    error.line, error.column = found.line, found.column
    library.tir_error_free(address)
    raise error


class Handle:
    """Owns what a C function makes, which takes the place for that last."""

    def __init__(self, make: Any, free: Any, *arguments: Any) -> None:
        made = c_void_p()
        check(make(*arguments, ctypes.byref(made)))
        self.address = made.value or 0
        # Another thread may still run the kernel at exit.
        weakref.finalize(self, free, self.address).atexit = False

    def __reduce__(self) -> str:
        raise TensirTypeError(
            "a program or kernel cannot be copied or pickled; load it again, from the cache"
        )


def options_from(settings: Mapping[str, object]) -> Handle:
    options = Handle(library.tir_options_create, library.tir_options_free)
    for name, given in settings.items():
        setting = given.read_text("utf-8") if name == "schedule" and isinstance(given, Path) else given
        for value in setting if isinstance(setting, (list, tuple)) else [setting]:
            if value is not None:
                check(library.tir_options_set(options.address, encoded(name), encoded(str(value))))
    return options


def launch(
    kernel: Handle,
    threads: int,
    items: int,
    arrays: list[Array],
    written: bytes,
    sizes: Sequence[int] = (),
    first: int = 0,
) -> bool:
    """False, with nothing done, if an array is unaligned, or a written one read-only or near another."""
    status = _launch.launch(kernel.address, threads, first, items, arrays, written, sizes)
    if status > 0:
        check(status)
    return status != _launch.DECLINED


def thread_count(threads: object) -> int:
    if not isinstance(threads, (int, np.integer)) or not 1 <= threads < 2**31:
        raise TensirValueError(f"threads is a whole number of 1 or more, not {threads!r}")
    return int(threads)
