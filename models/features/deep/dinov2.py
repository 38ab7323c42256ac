"""DINOv2 (Oquab et al. 2023, arXiv 2304.07193) as an ONNX graph, built from its published weights.

ONNX Runtime is a 30 MB download where PyTorch brings gigabytes of CUDA. Spelling the forward pass
out lets it use the makers' own weights, and read the middle layers as well as the last.
"""

from dataclasses import dataclass

import numpy as np

from terralabel.models.features.deep.graph import Graph
from terralabel.models.features.deep.merged_tokens import merge
from terralabel.models.features.deep.recipes import PATCH, BackboneRecipe
from terralabel.models.features.deep.weights import Weights

HEAD_WIDTH = 64
EPSILON = 1e-6
END = 2**31


def embedding(
    graph: Graph, weights: Weights, pixels: str, recipe: BackboneRecipe, hurried: bool = False
) -> str:
    """Add the nodes from standardised `pixels` (n, 3, side, side) to embeddings (n, 3 × width).

    An embedding is the mean patch token half and two thirds of the way up, which know materials
    and texture, and the last class token, which knows objects. If `hurried`, patches are merged
    once their means are taken, which saves an eighth of the time and hardly moves the class token.
    """
    network, cells = _Network(graph, weights), recipe.side // PATCH
    tokens, sizes, parts = network.tokens(pixels, [cells, cells]), None, []
    late = network.middle[1] if hurried and network.middle[1] < network.depth - 1 else None
    for block in range(network.depth):
        if block in network.middle:
            patches = network.patches(network.norm(tokens, "layernorm"))
            parts.append(
                graph.op("MatMul", graph.op("Div", sizes, np.float32(cells**2)), patches)
                if sizes
                else graph.op("ReduceMean", patches, [1])
            )
        tokens = network.attend(tokens, block, sizes, first_only=block == network.depth - 1)
        # Merging any lower costs accuracy, since the lower blocks compare neighbouring patches.
        if block == (network.middle[0] - 1 if recipe.merged else late):
            patches, sizes = merge(graph, network.patches(tokens), cells**2, cells**2 // 2)
            tokens = graph.op("Concat", network.first(tokens), patches, axis=1)
        tokens = network.mlp(tokens, block)
    parts.append(network.norm(tokens, "layernorm"))
    return graph.op("Flatten", graph.op("Concat", *parts, axis=2))


def patch_grid(graph: Graph, weights: Weights, pixels: str, blocks: int = END) -> str:
    """Add the nodes from standardised `pixels` (n, 3, rows × PATCH, columns × PATCH) to the patch
    tokens at the three depths of an embedding, as (n, rows, columns, 3 × width). It may stop after
    some `blocks`, as if the network had no more.
    """
    network = _Network(graph, weights, blocks)
    cells = graph.op("Div", graph.op("Shape", pixels, start=2), PATCH)
    stages = [network.tokens(pixels, cells)]
    for block in range(network.depth):
        stages.append(network.mlp(network.attend(stages[-1], block), block))
    parts = [network.norm(stages[depth], "layernorm") for depth in (*network.middle, -1)]
    patches = network.patches(graph.op("Concat", *parts, axis=2))
    return graph.op("Reshape", patches, graph.op("Concat", [0], cells, [-1], axis=0))


@dataclass(frozen=True)
class _Network:
    """The layers. Tokens are (n, 1 + patches, width), with the class token first."""

    graph: Graph
    weights: Weights
    most_blocks: int = END

    @property
    def depth(self) -> int:
        blocks = sum(name.endswith(".norm1.weight") for name in self.weights.names)
        return min(blocks, self.most_blocks)

    @property
    def middle(self) -> tuple[int, int]:
        return self.depth // 2, 2 * self.depth // 3

    def norm(self, tokens: str, name: str) -> str:
        return self.graph.op(
            "LayerNormalization", tokens, *self.weights.layer(name), epsilon=EPSILON
        )

    def first(self, tokens: str) -> str:
        return self.graph.op("Slice", tokens, [0], [1], [1])

    def patches(self, tokens: str) -> str:
        return self.graph.op("Slice", tokens, [1], [END], [1])

    def tokens(self, pixels: str, cells: str | list[int]) -> str:
        op = self.graph.op
        kernel, bias = self.weights.layer("embeddings.patch_embeddings.projection")
        positions = self.weights["embeddings.position_embeddings"][0]
        width, trained = len(kernel), round((len(positions) - 1) ** 0.5)
        grid = positions[1:].T.reshape(1, width, trained, trained)
        resized = op("Resize", grid, "", "", op("Concat", [1, width], cells, axis=0), mode="cubic")
        patches = op("Add", op("Conv", pixels, kernel, bias, strides=[PATCH, PATCH]), resized)
        patches = op("Transpose", op("Reshape", patches, [0, width, -1]), perm=[0, 2, 1])
        first = self.weights["embeddings.cls_token"] + positions[:1]
        one_each = op("Concat", op("Shape", pixels, end=1), [1, width], axis=0)
        return op("Concat", op("Expand", first, one_each), patches, axis=1)

    def attend(
        self, tokens: str, block: int, sizes: str | None = None, first_only: bool = False
    ) -> str:
        """`sizes` weighs merged patches. With `first_only`, only the class token comes out."""
        name = f"encoder.layer.{block}"
        askers = others = self.norm(tokens, f"{name}.norm1")
        if first_only:
            tokens, askers = self.first(tokens), self.first(others)
        mixed = self.attention(askers, others, sizes, f"{name}.attention.attention")
        return self.add(tokens, mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1")

    def mlp(self, tokens: str, block: int) -> str:
        name = f"encoder.layer.{block}"
        normed = self.norm(tokens, f"{name}.norm2")
        hidden = self.graph.op(
            "Gelu", self.graph.linear(normed, *self.weights.layer(f"{name}.mlp.fc1"))
        )
        return self.add(tokens, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")

    def add(self, tokens: str, branch: str, layer: str, scale: str) -> str:
        (weight, bias), gain = self.weights.layer(layer), self.weights[f"{scale}.lambda1"]
        change = self.graph.linear(branch, gain[:, None] * weight, gain * bias)
        return self.graph.op("Add", tokens, change)

    def attention(self, askers: str, others: str, sizes: str | None, name: str) -> str:
        op = self.graph.op

        def heads(tokens: str, layer: str, order: list[int], scale: float = 1) -> str:
            weight, bias = self.weights.layer(f"{name}.{layer}")
            projected = self.graph.linear(tokens, scale * weight, scale * bias)
            return op("Transpose", op("Reshape", projected, [0, 0, -1, HEAD_WIDTH]), perm=order)

        query = heads(askers, "query", [0, 2, 1, 3], HEAD_WIDTH**-0.5)
        scores = op("MatMul", query, heads(others, "key", [0, 2, 3, 1]))
        if sizes:
            # A merged patch draws as much attention as its members would have together.
            bonus = op("Pad", op("Log", sizes), [0, 0, 1, 0, 0, 0])
            scores = op("Add", scores, op("Unsqueeze", bonus, [1]))
        mixed = op("MatMul", op("Softmax", scores), heads(others, "value", [0, 2, 1, 3]))
        return op("Reshape", op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
