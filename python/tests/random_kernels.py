"""Random kernels in all of YATeTo's layouts, and their plain meaning. Small integers keep results exact."""

import itertools
import math

from tensir_yateto import boxes
from tensir_yateto.kernel import Csc, Dense, Kernel, Operand, Operation, Tensor

EXTENTS = {"i": 7, "j": 7, "k": 3, "ß": 1, "1": 10}
LANES = 4


def random_tensor(rng, name, shape, kind):
    support = tuple(range(rng.randint(0, n // 3), n - rng.randint(0, n // 3)) for n in shape)
    box = support
    padded = bool(shape) and rng.random() < 0.7
    if padded:
        box = (range(box[0].start // LANES * LANES, -(-box[0].stop // LANES) * LANES), *box[1:])
    some = [entry for entry in boxes.entries(support) if rng.random() < 0.6] or [next(boxes.entries(support))]
    layout = Dense(boxes.packed_strides(box))
    if len(shape) == 2 and kind in ("input", "constant") and rng.random() < 0.4:
        rows = (
            (lambda i: range(i // LANES * LANES, i // LANES * LANES + LANES)) if padded else (lambda i: [i])
        )
        layout = Csc(tuple(sorted({(r, j) for i, j in some for r in rows(i)}, key=lambda entry: entry[::-1])))
    values = {entry: float(rng.choice((-2, -1, 1, 2))) for entry in some} if kind == "constant" else None
    return Tensor(name, shape, box, layout, support, values, kind == "temporary", rng.random() < 0.7)


def random_kernel(rng, name):
    made = []  # Each tensor with its window, the extents of that, and whether it may be written.

    def operand(indices, kinds):
        extents = tuple(EXTENTS[index] for index in indices)
        writes = "result" in kinds
        fitting = [(t, w) for t, w, e, writable in made if e == extents and (writable or not writes)]
        if fitting and rng.random() < 0.7:
            tensor, window = rng.choice(fitting)
            return Operand(tensor, indices, window), False
        cuts = [rng.choice((None, None, None, 0, 1, 4)) for _ in extents]
        shape = tuple(n if cut is None else cut + n + 2 for n, cut in zip(extents, cuts))
        window = tuple(boxes.UNBOUNDED if c is None else range(c, c + n) for n, c in zip(extents, cuts))
        tensor = random_tensor(rng, f"T({len(made)})", shape, rng.choice(kinds))
        made.append((tensor, window, extents, writes))
        return Operand(tensor, indices, window), True

    def shuffled(indices):
        return "".join(rng.sample(list(indices), len(indices)))

    operations = []
    kept = "".join(rng.sample(list(EXTENTS), rng.choice((0, 1, 2, 2, 2, 3))))
    for left in reversed(range(rng.randint(2, 6))):
        summed = rng.choice(["", rng.choice([index for index in EXTENTS if index not in kept])])
        cut = rng.randint(0, len(kept))
        lists = rng.choice([[kept], [kept[:cut], kept[cut:]], [kept, kept[cut:]]])
        if not summed and rng.random() < 0.2:
            lists = [kept[:cut]]
        inputs = tuple(operand(shuffled(part + summed), ("input", "constant"))[0] for part in lists)
        result, is_new = operand(kept, ("result", "temporary") if left else ("result",))
        adds = rng.random() < 0.5 and not (is_new and result.tensor.temporary)
        operations.append(Operation(result, inputs, rng.choice((1.0, -2.0, "dt", "power(0,1)")), adds))
    return Kernel(name, rng.choice(("f32", "f64")), tuple(operations))


def stored_entries(tensor):
    return list(tensor.layout.entries if isinstance(tensor.layout, Csc) else boxes.entries(tensor.box))


def random_values(rng, tensor):
    """The padding of a dense tensor holds NaN."""

    def value(entry):
        if all(i in r for i, r in zip(entry, tensor.support)):
            return float(rng.randint(-2, 2))
        return (
            0.0 if isinstance(tensor.layout, Csc) or all(map(int.__lt__, entry, tensor.shape)) else math.nan
        )

    return tensor.values or {entry: value(entry) for entry in stored_entries(tensor)}


def evaluate(kernel, state, scalars):
    for operation in kernel.operations:
        result = operation.result
        after = dict(state.get(result.tensor) or dict.fromkeys(stored_entries(result.tensor), 0.0))
        if not operation.adds:
            after.update(
                dict.fromkeys(boxes.entries(boxes.intersection(result.tensor.box, result.window)), 0.0)
            )
        indices = sorted({index for operand in (result, *operation.inputs) for index in operand.indices})
        for point in itertools.product(*(range(EXTENTS[index]) for index in indices)):
            target, *sources = (
                tuple(point[indices.index(i)] + r.start for i, r in zip(operand.indices, operand.window))
                for operand in (result, *operation.inputs)
            )
            if target in after:
                factors = (state[o.tensor].get(entry, 0.0) for o, entry in zip(operation.inputs, sources))
                after[target] += scalars.get(operation.factor, operation.factor) * math.prod(factors)
        state[result.tensor] = after
