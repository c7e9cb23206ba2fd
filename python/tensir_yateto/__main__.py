"""python -m tensir_yateto [OPTIONS] SCRIPT [ARGUMENTS]"""

from __future__ import annotations

import argparse
import functools
import runpy
import sys
from pathlib import Path

from . import ExportError, enable
from .options import DEFAULT_PROGRAM


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' lacks its '='")
    return name, value


def _factor(text: str) -> tuple[str, float]:
    name, value = _pair(text)
    try:
        return name, float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{value}' is no number") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tensir-yateto",
        description="Runs a YATeTo generator script as it is, and hands its kernels to tensir.",
        epilog="KERNEL and TENSOR are names or patterns with * and ?. Their options may be repeated.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--tensir", default=DEFAULT_PROGRAM, metavar="PROGRAM", help="the program, if it is not on PATH")
    add("--target", metavar="NAME", help="one of tensir's, in place of the script's architecture")
    add("--gpu", metavar="NAME", help="one of tensir's, in place of the nearest to the script's device")
    add("--schedules", metavar="DIR", help="a folder that `tensir tune` wrote to")
    add("--strict", action="store_true", help="fail if a kernel is refused or its schedule does not fit")
    repeated = functools.partial(add, action="append", default=[])
    repeated("--only", metavar="KERNEL", help="export only these kernels")
    repeated("--skip", metavar="KERNEL", help="leave these kernels to YATeTo")
    repeated("--variable", metavar="TENSOR", help="never compile these in, although their values are known")
    repeated("--fixed", metavar="TENSOR", help="compile these into execute() too, which then compares them")
    repeated("--scale", metavar="TENSOR=FACTOR", type=_factor, help="what the application multiplies them by")
    repeated("--batch", metavar="KERNEL[.TENSOR]=LAYOUT", type=_pair, help="also write a .tir for many items")
    repeated("--join", metavar="NAME=KERNEL+...", type=_pair, help="write one such .tir for a sequence")
    add("script", help="the generator script")
    add("arguments", nargs=argparse.REMAINDER, help="its own arguments")
    return parser


def main() -> None:
    parser = _parser()
    options = vars(parser.parse_args())
    script, arguments = options.pop("script"), options.pop("arguments")
    if not Path(script).is_file():
        parser.error(f"there is no script {script}")
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    options.update(scale=dict(options["scale"]), batch=dict(options["batch"]), join=dict(options["join"]))
    try:
        enable(**options)
        runpy.run_path(script, run_name="__main__")
    except ExportError as error:
        sys.exit(f"tensir: error: {error}")


if __name__ == "__main__":
    main()
