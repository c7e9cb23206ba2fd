"""Random calls of einsum, judged by NumPy. `python -m tests.random_einsums FIRST COUNT` runs a sweep."""

import sys

import numpy as np
import scipy.sparse

import tensir

FLOATS = ["f8", "f8", "f4"]
OTHERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "f2", ">f8", ">i4"]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def scrambled(random, array):
    """The same values, in memory with gaps, in any order and direction, and perhaps off its alignment."""
    if random.random() < 0.45:
        return array
    order = random.permutation(array.ndim) if random.random() < 0.6 else np.arange(array.ndim)
    steps = [pick(random, [1, 1, 1, 1, 1, 2, -1]) for _ in order]
    shape = [array.shape[axis] * abs(step) + pick(random, [0, 0, 1]) for axis, step in zip(order, steps)]
    shift = int(random.random() < 0.05)
    size = int(np.prod(shape, dtype=int)) * array.itemsize
    memory = np.full(size + shift, 0x7F, np.uint8)[shift:].view(array.dtype).reshape(shape)
    view = memory[(*(slice(None, None, step) for step in steps), ...)]
    view = view[(*(slice(array.shape[axis]) for axis in order), ...)].transpose(np.argsort(order))
    view[...] = array
    return view


def operand(random, shape, dtype):
    """What tensir gets, and what NumPy does. Small integers keep every order of the sums exact."""
    low = 0 if np.dtype(dtype).kind in "ub" else -2
    stored = [1 if random.random() < 0.04 else extent for extent in shape]
    values = random.integers(low, 3, stored) * (random.random(stored) < pick(random, [0.4, 1, 1]))
    array = scrambled(random, np.asarray(values).astype(dtype))
    array = array if stored == shape else np.broadcast_to(array, shape)
    kind = random.random()
    if kind < 0.08:
        return tensir.constant(array), array
    if kind < 0.25 and array.ndim == 2 and array.dtype.isnative and array.dtype != np.float16:
        matrix = pick(random, [scipy.sparse.csr_matrix, scipy.sparse.csc_array, scipy.sparse.coo_matrix])(
            array
        )
        return (tensir.constant(matrix) if kind < 0.14 else matrix), array
    if kind > 0.95 and array.size > 0:
        return array.tolist(), array.tolist()
    return array, array


def random_call(seed):
    random = np.random.default_rng(seed)
    letters = list(random.choice(list("abcdeijkXY"), random.integers(1, 7), replace=False))
    extents = {letter: pick(random, [1, 2, 2, 3, 3, 4, 5, 8, 9]) for letter in letters}
    if random.random() < 0.6:
        extents[letters[0]] = pick(random, [0, 17, 33, 40, 64, 70, 100, 130, 150, 200, 203])
    dots = [pick(random, [1, 2, 3, 5]) for _ in range(pick(random, [0, 0, 0, 1, 2]))]
    types = pick(random, [[pick(random, FLOATS)], [pick(random, FLOATS)], FLOATS, FLOATS + OTHERS, OTHERS])
    terms, ours, theirs = [], [], []
    for _ in range(pick(random, [1, 2, 2, 2, 3, 3, 4, 5])):
        term = list(random.permutation(letters)[: pick(random, [0, 1, 2, 2, 2, 3, 3, 4])])
        if random.random() < 0.5 and letters[0] not in term:
            term.insert(0, letters[0])
        if term and random.random() < 0.1:
            term.insert(random.integers(len(term)), term[-1])
        own = {letter: 1 if random.random() < 0.05 else extents[letter] for letter in term}
        shape = [own[letter] for letter in term]
        if dots and random.random() < 0.7:
            place = pick(random, [0, random.integers(len(term) + 1)])
            term.insert(place, "...")
            shape[place:place] = [
                pick(random, [1, n, n, n]) for n in dots[random.integers(len(dots) + 1) // 2 :]
            ]
        terms.append("".join(term))
        pair = operand(random, shape, pick(random, types))
        ours.append(pair[0])
        theirs.append(pair[1])
    subscripts = ",".join(terms)
    if random.random() < 0.8:
        kept = [
            x for x in letters if x in subscripts and random.random() < (0.85 if x == letters[0] else 0.5)
        ]
        kept = list(random.permutation(kept)) if random.random() < 0.4 else kept
        kept.insert(pick(random, [0, len(kept)]), "..." if "..." in subscripts else "")
        subscripts += "->" + "".join(kept)
    return random, subscripts, ours, theirs


def check(seed):
    random, subscripts, ours, theirs = random_call(seed)
    dtype = np.asarray(np.einsum(subscripts, *theirs)).dtype.newbyteorder("=")
    # NumPy rounds f16 and long f32 sums on its way, so the values come from a wider type.
    wide = np.float64 if dtype.kind == "f" else dtype
    expected = np.einsum(subscripts, *(np.asarray(a).astype(wide) for a in theirs))
    magnitude = np.einsum(subscripts, *(np.abs(np.asarray(a, np.float64)) for a in theirs))
    with np.errstate(over="ignore"):
        expected = np.asarray(expected).astype(dtype)
        out = scrambled(random, np.ones(expected.shape, dtype)) if random.random() < 0.25 else None
        result = tensir.einsum(subscripts, *ours, out=out, threads=pick(random, [1, 1, 3]))
    described = f"seed {seed}: {subscripts} on {[(np.shape(a), np.asarray(a).dtype.str) for a in theirs]}"
    assert out is None or result is out, described
    assert isinstance(result, np.generic if out is None and expected.ndim == 0 else np.ndarray), described
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), (
        f"{described} gave {result.dtype}"
    )
    is_exact = magnitude < 2**24 if dtype.kind == "f" else np.ones(expected.shape, bool)
    np.testing.assert_array_equal(np.asarray(result)[is_exact], expected[is_exact], described)
    np.testing.assert_allclose(
        np.asarray(result)[~is_exact], expected[~is_exact], 1e-3, 1e-4 * np.max(magnitude, initial=0)
    )


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    failed = 0
    for seed in range(first, first + count):
        try:
            check(seed)
        except Exception as error:
            failed += 1
            print(f"seed {seed}: {type(error).__name__}: {str(error)[:600]}", flush=True)
    print(f"{count - failed} of {count} calls agree with NumPy {np.__version__}")
    sys.exit(failed > 0)
