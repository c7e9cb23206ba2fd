from collections.abc import Sequence
from typing import Any

import numpy.typing as npt

DECLINED: int

def launch(
    kernel: int,
    threads: int,
    first: int,
    items: int,
    arrays: Sequence[npt.NDArray[Any]],
    written: bytes,
    sizes: Sequence[int],
    /,
) -> int: ...
