"""Times tensir.einsum beside numpy.einsum(optimize=True) and opt_einsum, on one thread.

python python/benchmarks/einsum.py [batched] [large] [calls] [NAME...]
"""

from __future__ import annotations

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import functools
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import opt_einsum

import tensir

Case = tuple[str, dict[str, int]]


def case(subscripts: str, **extents: int) -> Case:
    """An extent may be given for several indices at once, as in ijk=8."""
    return subscripts, {letter: extent for letters, extent in extents.items() for letter in letters}


BATCHED = {
    "stiffness matrix": case("eq,eqia,eqja->eij", e=20_000, q=8, ij=8, a=3),
    "elasticity matrix": case("eqki,kl,eqlj,eq->eij", e=10_000, q=4, kl=6, ij=12),
    "mass matrix": case("qi,qj,eq->eij", e=20_000, q=14, ij=10),
    "gradient": case("eqab,qib,ei->eqa", e=20_000, q=8, ab=3, i=8),
    "stress": case("eijkl,ekl->eij", e=50_000, ijkl=3),
    "interpolation": case("ai,bj,ck,eijk->eabc", e=4_000, abc=7, ijk=5),
    "DG volume": case("dkl,edpq,elq->ekp", e=5_000, d=3, kl=20, pq=9),
    "pair transform": case("eia,ejb,eab->eij", e=30_000, ij=5, ab=6),
    "integral transform": case("ia,jb,kc,ld,eabcd->eijkl", e=1_000, ijkl=5, abcd=6),
    "exchange": case("eikjl,ekl->eij", e=3_000, ijkl=6),
}
# From the benchmark of Springer and Bientinesi's TCCG, whose indices run from the fastest to the slowest.
LARGE = {
    "ab-ac-cb": case("ca,bc->ba", abc=1536),
    "ab-acd-dbc": case("dca,cbd->ba", ab=312, cd=148),
    "abc-acd-db": case("dca,bd->cba", abd=312, c=148),
    "abc-bda-dc": case("adb,cd->cba", abd=216, c=24),
    "abc-dca-bd": case("acd,db->cba", acd=216, b=24),
    "abcd-ebad-ce": case("dabe,ec->dcba", abde=56, c=24),
    "abcd-ea-ebcd": case("ae,dcbe->dcba", abcde=56),
    "abcd-aebf-dfce": case("fbea,ecfd->dcba", abcdef=40),
    "abcd-eafd-fbec": case("dfae,cebf->dcba", abcdef=40),
    "abcde-efbad-cf": case("dabfe,fc->edcba", aef=32, bd=16, c=24),
    "abcdef-dega-gfbc": case("aged,cbfg->fedcba", adg=24, bcef=12),
    "abcdef-degb-gfac": case("bged,cafg->fedcba", adg=24, bcef=12),
}


def operands_of(subscripts: str, extents: dict[str, int]) -> list[Any]:
    random = np.random.default_rng(1)
    return [random.random([extents[x] for x in term]) for term in subscripts.split("->")[0].split(",")]


def least_times(calls: Sequence[Callable[[], object]], seconds: float = 1) -> list[float]:
    """They take turns. One that is ten times behind sits out."""
    least = [timeit.timeit(call, number=1) for call in calls]
    end = time.monotonic() + seconds
    for turn in range(1000):
        for n, call in enumerate(calls):
            if turn == 0 or least[n] < 10 * min(least[1:]):
                least[n] = min(least[n], timeit.timeit(call, number=1))
        if turn >= 2 and time.monotonic() > end:
            break
    return least


def compare(cases: dict[str, Case]) -> None:
    print("| expression | subscripts | NumPy, ms | opt_einsum, ms | tensir, ms | over the best |")
    ratios = []
    for name, (subscripts, extents) in cases.items():
        operands = operands_of(subscripts, extents)
        expression = opt_einsum.contract_expression(subscripts, *(a.shape for a in operands))
        calls = [
            functools.partial(tensir.einsum, subscripts, *operands),
            functools.partial(np.einsum, subscripts, *operands, optimize=True),
            functools.partial(expression, *operands),
        ]
        if not np.allclose(calls[0](), calls[2](), rtol=1e-11, atol=0):
            sys.exit(f"{name}: the results differ")
        ours, numpy, opt = (1e3 * seconds for seconds in least_times(calls))
        ratios.append(min(numpy, opt) / ours)
        print(
            f"| {name} | `{subscripts}` | {numpy:.3g} | {opt:.3g} | {ours:.3g} | {ratios[-1]:.2f} |",
            flush=True,
        )
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def first_call(subscripts: str, extents: dict[str, int], cache: str) -> float:
    shapes = [a.shape for a in operands_of(subscripts, {**extents, "e": 100})]
    code = f"""import time, numpy, tensir
operands = [numpy.ones(shape) for shape in {shapes}]
start = time.perf_counter()
tensir.einsum({subscripts!r}, *operands)
print(time.perf_counter() - start)"""
    environment = {**os.environ, "TENSIR_CACHE_DIR": cache}
    return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def time_calls() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for state in ("an empty", "a warm"):
            longest = max(first_call(*one, cache) for one in BATCHED.values())
            print(f"the longest first call with {state} cache: {1e3 * longest:.0f} ms")
    program = tensir.parse(
        "!v = group<memref<f64x2>,distance> define @f(%A: !v, %B: !v, %C: !v, %D: !v) { %a = get_work_item %A"
        " %b = get_work_item %B %c = get_work_item %C %d = get_work_item %D"
        " einsum {i, i, i to i}, 1, %a, %b, %c, 0, %d }"
    )
    kernel = program.function().compile()
    a, b, c, d = (np.ones((3, 2)) for _ in range(4))
    calls = {
        "einsum of four operands": lambda: tensir.einsum("ei,ei,ei,ej->ej", a, b, c, d),
        "a kernel of four arguments": lambda: kernel(A=a, B=b, C=c, D=d),
    }
    for name, call in calls.items():
        print(f"{name}, on three items: {min(timeit.repeat(call, number=1000, repeat=20)) * 1e3:.1f} us")


def main() -> None:
    wanted = sys.argv[1:] or ["batched", "large", "calls"]
    for part, cases in (("batched", BATCHED), ("large", LARGE)):
        if chosen := {name: one for name, one in cases.items() if part in wanted or name in wanted}:
            compare(chosen)
    if "calls" in wanted:
        time_calls()


if __name__ == "__main__":
    main()
