"""GPU kernels, and families to join. Takes YATeTo's names for the device and its back end, and the folder."""

import sys

from yateto import (
    Generator,
    GeneratorCollection,
    Scalar,
    Tensor,
    simpleParameterSpace,
    useArchitectureIdentifiedBy,
)

architecture, backend, folder = sys.argv[1:]
g = Generator(useArchitectureIdentifiedBy("dhsw", "d" + architecture, backend))
Q, U = Tensor("Q", (5, 3)), Tensor("U", (5, 3))
S = [Tensor(f"S({n})", (3, 3)) for n in range(2)]
R = [
    Tensor(f"R({n})", (5, 5), {(i, j): str(1 + n + i - j) for i in range(5 - n) for j in range(i + 1)})
    for n in range(3)
]

for prefix, target in (("", "cpu"), ("gpu_", "gpu")):
    g.add(
        f"{prefix}mix", U["ij"] <= Scalar("dt") * Q["ik"] * S[0]["kj"] + Q["ik"] * S[1]["kj"], target=target
    )
    g.addFamily(
        f"{prefix}lift",
        simpleParameterSpace(3, 2),
        lambda a, b: Q["ij"] <= Q["ij"] + R[a]["ik"] * R[b]["lk"] * U["lj"],
        target=target,
    )
g.generate(folder, "app", GeneratorCollection([]))
