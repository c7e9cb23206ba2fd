"""How one `einsum` runs on operands of given shapes, strides and types."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ._arrays import are_nested, packed_strides
from ._batch import Strides, choose_batch, is_outermost, memory_order, merge_into_batch
from ._contraction_kernel import BY_ENTRY, Tensor, contraction_kernel
from ._interleaved import interleave
from ._known import Constant, Pattern, Sparse
from ._library import Array, Error, launch
from ._subscripts import LETTERS, Label, Labels, Subscripts

Operand = Union[Array, Constant, Sparse]
# The shape, the strides in bytes or what is known, and the type.
Form = tuple[tuple[int, ...], Any, "np.dtype[Any]"]

MOST_ITEMS_IN_A_SUM = 1 << 18
MOST_SPLIT_ENTRIES = 36
INTERLEAVE_WIDTH = 16
MOST_INTERLEAVED_ENTRIES = 1024


class Contraction:
    """`result_strides` are those of the caller's `out`, in bytes."""

    def __init__(
        self,
        subscripts: Subscripts,
        forms: Sequence[Form],
        dtype: np.dtype[Any],
        result_strides: tuple[int, ...] | None,
    ) -> None:
        self._dtype = dtype
        self._extents = dict(subscripts.extents)
        self._letters: dict[object, str] = {}
        in_bytes = {
            n: _byte_strides(labels, form, self._extents)
            for n, (labels, form) in enumerate(zip(subscripts.inputs, forms))
            if isinstance(form[1], tuple)
        }
        fixed = {label for n, labels in enumerate(subscripts.inputs) if n not in in_bytes for label in labels}
        _drop_repeated_modes(list(in_bytes.values()))
        dense = {
            n: {label: stride // forms[n][2].itemsize for label, stride in strides.items()}
            for n, strides in in_bytes.items()
        }
        self._batch = choose_batch(list(dense.values()), fixed, subscripts.output, self._extents)
        self._sums_items = self._batch is not None and self._batch not in subscripts.output
        dense = {n: self._without_ones(strides) for n, strides in dense.items()}

        # What turns an operand into the arrays that the kernel takes; None if it is one already.
        self._preparations: dict[int, Callable[[Any], list[Array]] | None] = {}
        self._item_minor: dict[int, str] = {}  # the layouts of such operands
        result = self._plan_result(subscripts.output, result_strides, list(dense.values()))
        for n, (_, known, own_type) in enumerate(forms):
            if n in dense:
                dense[n] = self._plan_input(n, dense[n], in_bytes[n], own_type)
            elif isinstance(known, Pattern):
                self._preparations[n] = lambda matrix: [np.require(matrix.values, dtype, "A")]
        if self._batch is not None and not self._item_minor:
            unmerged = [dict.fromkeys(fixed, 0)]
            merge_into_batch(self._batch, [*dense.values(), result, *unmerged], self._extents)
        inputs = tuple(
            self._tensor(dense[n], self._item_minor.get(n)) if n in dense else self._known(labels, forms[n])
            for n, labels in enumerate(subscripts.inputs)
        )
        self._kernel = contraction_kernel(inputs, self._tensor(result, None), dtype)
        self._items = 1 if self._batch is None else self._extents[self._batch]
        self._written = bytes(sum(tensor.argument_count for tensor in inputs)) + b"\1"

    def run(self, operands: Sequence[Any], given: Array | None, threads: int) -> Array | None:
        """Nothing if an operand is off its alignment, or may overlap the given result."""
        arrays = []
        for n, prepare in self._preparations.items():
            arrays += [operands[n]] if prepare is None else prepare(operands[n])
        if self._sums_items and self._items > MOST_ITEMS_IN_A_SUM * threads:
            return self._sum_in_parts(arrays, threads)
        result = given if given is not None and self._fills_given else self._new_result()
        arrays.append(result)
        return result if launch(self._kernel, threads, self._items, arrays, self._written) else None

    def _sum_in_parts(self, arrays: list[Array], threads: int) -> Array | None:
        """One long sum would lose more and more of each term's digits."""
        parts = []
        step = MOST_ITEMS_IN_A_SUM * threads
        for first in range(0, self._items, step):
            parts.append(self._new_result())
            items = min(step, self._items - first)
            if not launch(self._kernel, threads, items, [*arrays, parts[-1]], self._written, first=first):
                return None
        return np.asarray(np.stack(parts, axis=-1).sum(axis=-1, dtype=self._dtype))

    def _without_ones(self, strides: Strides) -> Strides:
        return {label: s for label, s in strides.items() if label == self._batch or self._extents[label] > 1}

    def _packed(self, outermost_first: Sequence[Label]) -> Strides:
        order = sorted(outermost_first, key=lambda label: label != self._batch)[::-1]
        return dict(zip(order, packed_strides([self._extents[label] for label in order])))

    def _is_usable(self, strides: Strides) -> bool:
        item = [(self._extents[label], stride) for label, stride in strides.items() if label != self._batch]
        if min(strides.values(), default=1) < 1 or not are_nested(item):
            return False
        return self._batch not in strides or is_outermost(self._batch, strides, self._extents)

    def _plan_result(
        self, output: Labels, given: tuple[int, ...] | None, inputs: Sequence[Strides]
    ) -> Strides:
        self._fills_given = False
        size = self._dtype.itemsize
        if given is not None and not self._sums_items and all(stride % size == 0 for stride in given):
            strides = self._without_ones({label: stride // size for label, stride in zip(output, given)})
            self._fills_given = self._is_usable(strides)
            if self._fills_given:
                return strides
        strides = self._packed(memory_order(output, inputs))
        order = list(strides)[::-1]
        make = functools.partial(
            np.zeros if self._sums_items else np.empty,
            tuple(self._extents[label] for label in order),
            self._dtype,
        )
        axes = [order.index(label) for label in output]
        self._new_result: Callable[[], Array] = make
        if axes != sorted(axes):
            self._new_result = lambda: make().transpose(axes)
        return self._without_ones(strides)

    def _plan_input(self, n: int, strides: Strides, in_bytes: Strides, own_type: np.dtype[Any]) -> Strides:
        dtype = self._dtype
        is_whole = all(in_bytes[label] % own_type.itemsize == 0 for label in strides)
        if own_type == dtype and is_whole and self._is_usable(strides):
            self._preparations[n] = None
            return strides
        packed = self._packed(sorted(strides, key=lambda label: -abs(in_bytes[label])))
        order = list(packed)[::-1]
        shape = [self._extents[label] for label in order]
        steps = [in_bytes[label] for label in order]
        is_item_minor = (
            order[:1] == [self._batch] and steps[0] == dtype.itemsize and own_type == dtype and is_whole
        )
        entries = math.prod(shape[1:])
        if is_item_minor and entries <= MOST_SPLIT_ENTRIES:
            # The strides between the entries change with the batch's length, so each is an argument.
            self._item_minor[n] = BY_ENTRY
            rows: list[Any] = [(slice(None), *index) for index in np.ndindex(*shape[1:])]
            self._preparations[n] = lambda a: list(map(as_strided(a, shape, steps).__getitem__, rows))
        elif is_item_minor and entries <= MOST_INTERLEAVED_ENTRIES:
            # Runs of items stay together, which makes the copy several times faster.
            self._item_minor[n] = f"interleaved<{INTERLEAVE_WIDTH}>"
            self._preparations[n] = lambda a: [
                interleave(as_strided(a, shape, steps).T, INTERLEAVE_WIDTH, -1).memory
            ]
        else:
            self._preparations[n] = lambda a: [np.array(as_strided(a, shape, steps), dtype, order="C")]
        return packed

    def _letter(self, label: object) -> str:
        if label not in self._letters and len(self._letters) == len(LETTERS):
            raise Error(f"einsum takes at most {len(LETTERS)} indices")
        return self._letters.setdefault(label, LETTERS[len(self._letters) % len(LETTERS)])

    def _tensor(self, strides: Strides, layout: str | None) -> Tensor:
        modes = sorted((label for label in strides if label != self._batch), key=strides.__getitem__)
        group = layout or (f"distance<{strides[self._batch]}>" if self._batch in strides else "")
        extents = tuple(self._extents[label] for label in modes)
        return Tensor("".join(map(self._letter, modes)), extents, tuple(strides[m] for m in modes), group)

    def _known(self, labels: Labels, form: Form) -> Tensor:
        shape, known, _ = form
        # A mode of extent 1 is summed over by itself, since it may stand for a longer one.
        letters = "".join(self._letter(label if n > 1 else object()) for label, n in zip(labels, shape))
        tensor = Tensor(letters, shape, known=known)
        is_transposed = tensor.pattern is not None and tensor.pattern.is_transposed
        return Tensor(letters[::-1], shape[::-1], known=known) if is_transposed else tensor


def _byte_strides(labels: Labels, form: Form, extents: Mapping[Label, int]) -> Strides:
    """A repeated index walks the diagonal, and a mode that is broadcast is left out."""
    strides: Strides = {}
    for label, extent, stride in zip(labels, form[0], form[1]):
        if extent == extents[label]:
            strides[label] = strides.get(label, 0) + stride
    return strides


def _drop_repeated_modes(operands: Sequence[Strides]) -> None:
    """Those of stride 0, where another operand keeps the index."""
    walked = {label for strides in operands for label, stride in strides.items() if stride != 0}
    for strides in operands:
        for label in [label for label in walked if strides.get(label) == 0]:
            del strides[label]
