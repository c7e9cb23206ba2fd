"""Generates one of YATeTo's examples. Arguments: its file, the output folder, and `full` or `shrunk`."""

import runpy
import sys
from pathlib import Path

import yateto

# These repeat a few kernels many times over, and YATeTo takes seconds for each.
MOST_KERNELS = {"stock": 3, "optimal_ind": 12}

path, output, size = sys.argv[1:]
if size == "shrunk":
    # A unit test has one loop for each index, which at full size would run for hours.
    full = yateto.Tensor
    yateto.Tensor = lambda name, shape, **more: full(name, tuple(3 + n // 8 % 3 for n in shape), **more)
g = yateto.Generator(yateto.useArchitectureIdentifiedBy("dhsw"))
runpy.run_path(path)["add"](g)
g._kernels = g._kernels[: MOST_KERNELS.get(Path(path).stem)]
g.generate(output, gemm_cfg=yateto.GeneratorCollection([]))
