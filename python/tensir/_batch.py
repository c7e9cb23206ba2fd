"""Which index of a contraction runs over work items, so that its length is no part of the kernel."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

from ._arrays import span_of
from ._subscripts import Label

Strides = dict[Label, int]  # in scalars

# Every block of items reads the operands that they share. Past this, a blocked product is faster.
MOST_SHARED_SCALARS = 1 << 16
# Each item adds to all entries of a result that lacks the index.
MOST_SUMMED_ENTRIES = 64


def is_outermost(label: Label, strides: Strides, extents: Mapping[Label, int]) -> bool:
    rest = [(extents[other], abs(stride)) for other, stride in strides.items() if other != label]
    return abs(strides[label]) >= span_of(rest)


def choose_batch(
    operands: Sequence[Strides],
    fixed: Collection[Label],
    output: Sequence[Label],
    extents: Mapping[Label, int],
) -> Label | None:
    """`fixed` are the indices of constants. The layout counts most, since lengths do not change it."""

    def entries(labels: Collection[Label]) -> int:
        return math.prod(extents[label] for label in labels)

    def merits(label: Label) -> tuple[bool, ...]:
        holders = [strides for strides in operands if label in strides]
        shared = sum(entries(strides) for strides in operands if label not in strides)
        is_kept = label in output
        if not holders or label in fixed or shared > MOST_SHARED_SCALARS:
            return ()
        if not is_kept and (extents[label] == 1 or entries(output) > MOST_SUMMED_ENTRIES):
            return ()
        next_longest = max([1, *(extent for other, extent in extents.items() if other != label)])
        is_long = extents[label] >= max(32, 8 * next_longest)
        is_everywhere = is_kept and len(holders) == len(operands) and extents[label] > 1
        # An operand that only repeats along it is copied anyway.
        walkers = [strides for strides in holders if strides[label] != 0 or extents[label] == 1]
        needs_no_copy = all(is_outermost(label, strides, extents) for strides in walkers)
        is_longest_everywhere = is_everywhere and extents[label] > next_longest
        if not needs_no_copy and not is_longest_everywhere and not (is_kept and is_long):
            return ()
        is_sure = needs_no_copy and (is_long or is_everywhere)
        return is_sure, is_longest_everywhere, needs_no_copy and is_kept, is_kept, label in output[:1]

    ranked = {label: (found, extents[label]) for label in extents if (found := merits(label))}
    return max(ranked, key=ranked.__getitem__) if ranked else None


def merge_into_batch(batch: Label, tensors: Sequence[Strides], extents: dict[Label, int]) -> None:
    """Adds each index that follows the batch in memory, wherever either occurs."""

    def follows(label: Label, strides: Strides) -> bool:
        if batch not in strides or label not in strides:
            return batch not in strides and label not in strides
        rest = {other: stride for other, stride in strides.items() if other != batch}
        return strides[batch] == strides[label] * extents[label] and is_outermost(label, rest, extents)

    def next_label() -> Label | None:
        others = {label: None for strides in tensors for label in strides if label != batch}
        return next((label for label in others if all(follows(label, strides) for strides in tensors)), None)

    while (label := next_label()) is not None:
        extents[batch] *= extents[label]
        for strides in tensors:
            if label in strides:
                strides[batch] = strides.pop(label)


def memory_order(output: Sequence[Label], operands: Sequence[Strides]) -> list[Label]:
    """The result's indices, outermost first: as written, except where the operands agree on another order."""
    order: list[Label] = []
    for label in output:
        place = len(order)
        for before in reversed(range(len(order))):
            other = order[before]
            votes = [abs(s[label]) > abs(s[other]) for s in operands if label in s and other in s]
            if not all(votes):
                break
            if votes:
                place = before
        order.insert(place, label)
    return order
