"""YATeTo has no releases, and the exporter reads its internals. This names a checkout that differs."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from .options import ExportError

OLDEST = "6920a2b (June 2021)"
NEWEST = "8c1fc63 (July 2026)"


def unsupported(reason: object) -> ExportError:
    folder = Path(sys.modules["yateto"].__file__ or "").parent
    return ExportError(
        f"the YATeTo in {folder} is a version that the exporter does not support: {reason}."
        f" It supports those from {OLDEST} to {NEWEST}"
    )


@contextlib.contextmanager
def naming_the_version() -> Iterator[None]:
    """Around code that reads YATeTo's objects."""
    try:
        yield
    except (AttributeError, ImportError, TypeError) as error:
        raise unsupported(error) from error
