"""NumPy's subscripts, with a label for each mode."""

from __future__ import annotations

import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ._library import TensirTypeError, TensirValueError

LETTERS = string.ascii_uppercase + string.ascii_lowercase
# A letter; or for the modes under `...`, their number from the last one.
Label = str
Labels = tuple[Label, ...]


@dataclass(frozen=True)
class Subscripts:
    inputs: tuple[Labels, ...]
    output: Labels
    extents: dict[Label, int]


def from_sublists(sublists: Sequence[Iterable[Any]], output: Iterable[Any] | None) -> str:
    """For the form einsum(a, [0, 1], b, [1, 2], [0, 2])."""

    def letter(number: Any) -> str:
        if number is Ellipsis:
            return "..."
        if not 0 <= operator.index(number) < len(LETTERS):
            raise TensirValueError(f"a subscript is from 0 to {len(LETTERS) - 1}, not {number}")
        return LETTERS[number]

    try:
        inputs = ",".join("".join(map(letter, sublist)) for sublist in sublists)
        return inputs if output is None else f"{inputs}->{''.join(map(letter, output))}"
    except TypeError as error:
        raise TensirTypeError(
            f"einsum takes a string, or a list of numbers after each operand: {error}"
        ) from None


def parse(text: str, shapes: Sequence[tuple[int, ...]]) -> Subscripts:
    left, arrow, right = text.partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise TensirValueError(f"{text!r} names {len(terms)} operands, but {len(shapes)} are given")
    inputs = tuple(
        _labels(term, len(shape), f"operand {n}") for n, (term, shape) in enumerate(zip(terms, shapes))
    )
    counts = Counter(label for labels in inputs for label in labels)
    dots = sum(label.isdigit() for label in counts)
    if not arrow:
        right = "..." + "".join(sorted(label for label, n in counts.items() if n == 1 and label.isalpha()))
    if dots > 0 and "..." not in right:
        raise TensirValueError(
            f"the operands have modes under '...', but the result of {text!r} has no '...'"
        )
    output = _labels(right, dots + sum(map(str.isalpha, right)), "the result")
    for label in output:
        if label not in counts:
            raise TensirValueError(f"the result's index {label} is in no operand of {text!r}")
        if output.count(label) > 1:
            raise TensirValueError(f"the result of {text!r} has the index {label} twice")
    return Subscripts(inputs, output, extents_of(inputs, shapes))


def _labels(term: str, order: int, what: str) -> Labels:
    before, ellipsis, after = (part.replace(" ", "") for part in term.partition("..."))
    if not all(map(str.isalpha, before + after)):
        raise TensirValueError(f"the subscripts {term!r} of {what} must be letters, with at most one '...'")
    dots = order - len(before + after)
    if dots < 0 or (dots > 0 and not ellipsis):
        raise TensirValueError(f"{what} has {order} modes, but its subscripts are {term!r}")
    return (*before, *map(str, range(dots, 0, -1)), *after)


def extents_of(inputs: Sequence[Labels], shapes: Sequence[tuple[int, ...]]) -> dict[Label, int]:
    extents: dict[Label, int] = {}
    owners: dict[Label, int] = {}
    for n, (labels, shape) in enumerate(zip(inputs, shapes)):
        own: dict[Label, int] = {}
        for label, extent in zip(labels, shape):
            if own.setdefault(label, extent) != extent:
                raise TensirValueError(
                    f"index {label} has the extents {own[label]} and {extent} in operand {n}"
                )
            if extents.get(label, 1) == 1:
                extents[label], owners[label] = extent, n
            elif extent not in (1, extents[label]):
                name = f"index {label}" if label.isalpha() else f"mode -{label} under '...'"
                raise TensirValueError(
                    f"{name} has the extent {extents[label]} in operand {owners[label]},"
                    f" but {extent} in operand {n}"
                )
    return extents
