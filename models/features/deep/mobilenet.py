"""MobileNetV3 (Howard et al. 2019, arXiv 1905.02244) as an ONNX graph, from timm's weights."""

from itertools import count, takewhile

import numpy as np

from terralabel.models.features.deep.graph import Graph
from terralabel.models.features.deep.weights import Weights

TITLE = "timm's MobileNetV3-Large"
EPSILON = 1e-5
# Of the first block in each stage.
STRIDES = 1, 2, 2, 2, 1, 2
# The stages before this one use ReLU.
FIRST_SWISH = 3


def feature_maps(graph: Graph, weights: Weights, pixels: str) -> list[str]:
    """Add the nodes from standardised `pixels` (1, 3, height, width) to the last and widest maps
    at an eighth, a sixteenth and a thirty-second of that size.
    """
    op = graph.op

    def conv(maps: str, name: str, norm: str, stride: int = 1, each_alone: bool = False) -> str:
        kernel = weights[f"{name}.weight"]
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + EPSILON)
        bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        layout = {"strides": [stride] * 2, "pads": [kernel.shape[2] // 2] * 4}
        group = len(kernel) if each_alone else 1
        return op("Conv", maps, gain[:, None, None, None] * kernel, bias, group=group, **layout)

    def excited(maps: str, name: str) -> str:
        gate = op("GlobalAveragePool", maps)
        gate = op("Conv", gate, *weights.layer(f"{name}.conv_reduce"))
        gate = op("Conv", op("Relu", gate), *weights.layer(f"{name}.conv_expand"))
        return op("Mul", maps, op("HardSigmoid", gate, alpha=1 / 6))

    maps = op("HardSwish", conv(pixels, "conv_stem", "bn1", 2))
    inner = op("Relu", conv(maps, "blocks.0.0.conv_dw", "blocks.0.0.bn1", each_alone=True))
    maps = op("Add", maps, conv(inner, "blocks.0.0.conv_pw", "blocks.0.0.bn2"))
    found = []
    for stage in range(1, len(STRIDES)):
        activation = "Relu" if stage < FIRST_SWISH else "HardSwish"
        names = (f"blocks.{stage}.{block}" for block in count())
        for name in takewhile(lambda each: f"{each}.bn3.bias" in weights.names, names):
            is_first = name.endswith(".0")
            stride = STRIDES[stage] if is_first else 1
            inner = op(activation, conv(maps, f"{name}.conv_pw", f"{name}.bn1"))
            if stride > 1:
                found.append(inner)
            inner = op(activation, conv(inner, f"{name}.conv_dw", f"{name}.bn2", stride, True))
            if f"{name}.se.conv_reduce.bias" in weights.names:
                inner = excited(inner, f"{name}.se")
            inner = conv(inner, f"{name}.conv_pwl", f"{name}.bn3")
            maps = inner if is_first else op("Add", maps, inner)
    return [*found[-2:], op("HardSwish", conv(maps, "blocks.6.0.conv", "blocks.6.0.bn1"))]
