"""All of an exported model but its head: from a raw frame to features."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terralabel.models.arrays import Floats
from terralabel.models.export.frames import FrameMask, prepared
from terralabel.models.features.deep import dinov2, mobilenet, recipes, runtime, weights
from terralabel.models.features.deep.graph import Graph

IMAGE = "image"
INPUTS: Any = {IMAGE: (np.uint8, ["height", "width", 3])}
SMALL_SIDE = 192
# MobileNet's middle map has a cell for this many pixels a side, and its last for twice as many.
SMALL_CELL = 16
# As many cells as a frame's time allows, with the work that pixels need afterwards.
CELLS, SMALL_CELLS = 234, 120
# In the same time, more cells through fewer of DINOv2's blocks give more pixels right.
CELL_BLOCKS = 8


@dataclass(frozen=True)
class Trunk:
    """It gives a row of features for a frame, or with a `grid` one for each cell, row by row."""

    weights: Path
    is_small: bool
    mask: FrameMask = field(default_factory=FrameMask)
    recipe: recipes.BackboneRecipe = recipes.FULL
    grid: tuple[int, int] | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The height and width that a frame is squeezed to."""
        if self.grid:
            cell = SMALL_CELL if self.is_small else recipes.PATCH
            return self.grid[0] * cell, self.grid[1] * cell
        return (SMALL_SIDE,) * 2 if self.is_small else (self.recipe.side,) * 2

    @property
    def title(self) -> str:
        height, width = self.size
        return f"{'MobileNetV3' if self.is_small else 'DINOv2'} at {width} × {height} px"

    def object_columns(self, width: int) -> slice:
        """The features from the last layer, which know objects more than texture."""
        return slice(width // 2 if self.is_small else 2 * width // 3, None)

    def nodes(self, graph: Graph) -> tuple[str, str]:
        """Add the nodes from `IMAGE` to the prepared pixels, and on to the (rows, d) features."""
        pixels = prepared(graph, IMAGE, self.size, self.mask)
        with weights.opened(self.weights, mobilenet.TITLE if self.is_small else None) as arrays:
            if self.is_small:
                return pixels, self._pooled(graph, mobilenet.feature_maps(graph, arrays, pixels))
            if self.grid:
                cells = dinov2.patch_grid(graph, arrays, pixels, CELL_BLOCKS)
                return pixels, graph.op("Flatten", cells, axis=3)
            return pixels, dinov2.embedding(graph, arrays, pixels, self.recipe, hurried=True)

    def _pooled(self, graph: Graph, maps: list[str]) -> str:
        op = graph.op
        if not self.grid:
            return op("Flatten", op("Concat", *(op("GlobalAveragePool", m) for m in maps), axis=1))
        finer = op("AveragePool", maps[0], kernel_shape=[2, 2], strides=[2, 2])
        coarser = op("Resize", maps[2], "", np.array([1, 1, 2, 2], np.float32), mode="linear")
        return op("Transpose", op("Flatten", op("Concat", finer, maps[1], coarser, axis=1), axis=2))

    def features(self, image: NDArray[np.uint8]) -> Floats:
        rows: Floats = _session(self).run(None, {IMAGE: image})[0]
        return rows


def grid_for(height: float, width: float, is_small: bool) -> tuple[int, int]:
    """The rows and columns of nearly square cells, for frames of this shape."""
    cells, step = (SMALL_CELLS, 2) if is_small else (CELLS, 1)
    rows = step * round(np.clip((cells * height / width) ** 0.5, 4, cells / 4) / step)
    return rows, step * (cells // rows // step)


@lru_cache(maxsize=1)
def _session(trunk: Trunk) -> Any:
    graph = Graph(quantised=True)
    outputs = {"features": (trunk.nodes(graph)[1], np.float32, ["rows", "columns"])}
    return runtime.start(graph.model(INPUTS, outputs).SerializeToString(), threads=1, gpu=False)
