"""Boxes of tensor entries: one half-open range for each mode."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator

Box = tuple[range, ...]
Entry = tuple[int, ...]

UNBOUNDED = range(2**62)


def common(a: range, b: range) -> range:
    return range(max(a.start, b.start), min(a.stop, b.stop))


def shifted(r: range, by: int) -> range:
    return range(r.start + by, r.stop + by)


def intersection(a: Box, b: Box) -> Box:
    return tuple(map(common, a, b))


def hull(a: Box, b: Box) -> Box:
    if not all(a) or not all(b):
        return a if all(a) else b
    return tuple(range(min(r.start, s.start), max(r.stop, s.stop)) for r, s in zip(a, b))


def around(points: Collection[Entry], order: int) -> Box:
    if not points:
        return (range(0),) * order
    return tuple(range(min(mode), max(mode) + 1) for mode in zip(*points))


def difference(outer: Box, inner: Box) -> Iterator[Box]:
    """Disjoint boxes that cover what `inner`, which lies within `outer`, leaves of it."""
    for mode, (whole, part) in enumerate(zip(outer, inner)):
        for side in (range(whole.start, part.start), range(part.stop, whole.stop)):
            if side:
                yield (*outer[:mode], side, *inner[mode + 1 :])


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def entries(box: Box) -> Iterator[Entry]:
    """In column-major order."""
    return (entry[::-1] for entry in itertools.product(*box[::-1]))


def packed_strides(box: Box) -> tuple[int, ...]:
    return tuple(volume(box[:mode]) for mode in range(len(box)))
