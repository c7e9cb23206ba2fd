"""A generator script whose kernels are awkward to export. Arguments: the architecture, the output folder."""

import sys

import numpy as np
from yateto import (
    Generator,
    GeneratorCollection,
    NamespacedGenerator,
    Scalar,
    Tensor,
    memory,
    simpleParameterSpace,
)
from yateto import useArchitectureIdentifiedBy as use_architecture
from yateto.memory import CSCMemoryLayout

# Older versions lack slices, broadcasts, declared temporaries, numbered scalars, padded CSC matrices, and
# tensors without modes.
is_recent = hasattr(memory, "MemoryLayoutView")

g = Generator(use_architecture(sys.argv[1]))
rng = np.random.default_rng(1)


def pattern(rows, columns, share=0.5):
    """Entries within the two slices."""
    inside = np.zeros((11, 11), dtype=bool)
    inside[rows, columns] = True
    return inside & (rng.random((11, 11)) < share)


def known(name, spp, layout=None, **more):
    tensor = Tensor(name, spp.shape, spp * (1 + rng.random(spp.shape)), alignStride=True, **more)
    if layout:
        tensor.setMemoryLayout(layout)
    return tensor


A, B, C = (Tensor(name, (11, 11), alignStride=True) for name in "ABC")
x, y = Tensor("x", (11,)), Tensor("y", (11,))
total = Tensor("total", ())
corner = Tensor("corner", (11, 11), pattern(slice(5, 10), slice(2, 9), 1), alignStride=True)
star = Tensor("star", (11, 11), pattern(slice(1, 11), slice(0, 8)), CSCMemoryLayout)
K = [known(f"K({i})", pattern(slice(i, 9 + i), slice(3, 11))) for i in range(3)]
# YATeTo's unit tests overrun their arrays if the padding of a CSC matrix lies past its last row.
padded_csc = memory.AlignedCSCMemoryLayout if is_recent else CSCMemoryLayout
L = known("L", pattern(slice(1, 7), slice(0, 6)), padded_csc, namespace="nodal")
M = known("M", pattern(slice(2, 11), slice(0, 11)), CSCMemoryLayout)
third = Tensor("third", (11,), {(i,): "1.0 / 3" for i in range(2, 5)})
scratch = Tensor("scratch", (11, 11), **({"temporary": True} if is_recent else {}))
size = Tensor("größe", (11, 11))
dt, power = Scalar("dt"), [Scalar(f"power({i})" if is_recent else f"power{i}") for i in range(2)]

g.add("boxes", C["ij"] <= corner["ik"] * K[1]["kl"] * corner["lj"])
g.add("intoBox", corner["ij"] <= 2.0 * corner["ij"])
g.add("sparse", C["ij"] <= C["ij"] + L["ik"] * A["kl"] * star["lj"])
g.add("sparseCut", C["ij"] <= corner["ik"] * star["kj"] + A["ik"] * M["kj"])
g.add("inPlace", A["ij"] <= A["ik"] * B["kj"])
g.add("square", A["ij"] <= A["ij"] + A["ik"] * A["kj"])
g.add("transpose", A["ij"] <= A["ji"])
g.add("swap", [scratch["ij"] <= A["ij"], A["ij"] <= B["ij"], B["ij"] <= scratch["ji"]])
g.add("scalars", C["ij"] <= power[0] * A["ij"] + power[1] * B["ij"] - A["ij"] + dt * A["ik"] * B["kj"])
g.add("expression", y["i"] <= A["ij"] * third["j"])
g.add("größe", size["12"] <= A["13"] * B["32"])
g.add("flux_1", y["i"] <= A["ij"] * x["j"])
g.addFamily(
    "flux",
    simpleParameterSpace(2, 2),
    lambda i, j: C["ij"] <= C["ij"] + K[i]["ik"] * K[j + 1]["kl"] * A["lj"],
    lambda i, j: B if i else None,
)
g.add("gap(2)", y["i"] <= 3 * x["i"])
NamespacedGenerator(g, "inner").add("boxes", y["i"] <= K[2]["ij"] * x["j"])
if is_recent:
    g.add("shift", A["ij"].subslice("j", 0, 8) <= A["ik"] * B["kj"].subslice("j", 3, 11))
    g.add("rows", C["ij"].subslice("i", 2, 7) <= A["ik"].subslice("i", 5, 10) * B["kl"] * K[0]["lj"])
    g.add("nested", C["ij"].subslice("j", 2, 9).subslice("j", 1, 3) <= A["ij"].subslice("j", 9, 11))
    g.add("broadcast", C["ij"] <= x["j"] + y["i"])
    g.add("dot", total[""] <= x["i"] * A["ij"] * y["j"])
    g.add("outer", C["ij"] <= x["i"] * y["j"] * total[""])
g.generate(sys.argv[2], "app::solver", GeneratorCollection([]))
