"""A DINOv2 of three narrow blocks with random weights, so that tests need no download."""

import numpy as np
from safetensors.numpy import save_file

WIDTH = 64


def save_tiny_model(folder, seed=0):
    rng = np.random.default_rng(seed)
    weights = {
        "embeddings.cls_token": rng.normal(0, 0.1, (1, 1, WIDTH)),
        "embeddings.position_embeddings": rng.normal(0, 0.1, (1, 1 + 5 * 5, WIDTH)),
    }
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    for block in range(3):
        name = f"encoder.layer.{block}"
        for part in "attention.query", "attention.key", "attention.value", "output.dense":
            layers[f"{name}.attention.{part}"] = (WIDTH, WIDTH)
        for k in 1, 2:
            layers[f"{name}.mlp.fc{k}"] = (WIDTH, WIDTH)
            layers[f"{name}.norm{k}"] = (WIDTH,)
            weights[f"{name}.layer_scale{k}.lambda1"] = np.ones(WIDTH)
    for name, shape in layers.items():
        weights[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.05, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.05, WIDTH)
    folder.mkdir(exist_ok=True)
    save_file({k: w.astype(np.float32) for k, w in weights.items()}, folder / "model.safetensors")
    return str(folder)


def save_tiny_mobilenet(folder):
    """One narrow block a stage, and a second one, which adds to its input, in the last."""
    rng, weights = np.random.default_rng(0), {}

    def conv(name, norm, inputs=8, side=1):
        spread = (1.5 / inputs) ** 0.5 / side
        weights[f"{name}.weight"] = rng.normal(0, spread, (8, inputs, side, side))
        for part, value in ("weight", 1), ("bias", 0.2), ("running_mean", 0), ("running_var", 1):
            weights.setdefault(f"{norm}.{part}", np.full(8, value))

    conv("conv_stem", "bn1", 3, 3)
    conv("blocks.0.0.conv_dw", "blocks.0.0.bn1", 1, 3)
    conv("blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for name in (f"blocks.{each}" for each in ("1.0", "2.0", "3.0", "4.0", "5.0", "5.1")):
        conv(f"{name}.conv_pw", f"{name}.bn1")
        conv(f"{name}.conv_dw", f"{name}.bn2", 1, 3)
        conv(f"{name}.conv_pwl", f"{name}.bn3")
    for name in "blocks.5.1.se.conv_reduce", "blocks.5.1.se.conv_expand":
        conv(name, name)
    conv("blocks.6.0.conv", "blocks.6.0.bn1")
    folder.mkdir(exist_ok=True)
    save_file({k: w.astype(np.float32) for k, w in weights.items()}, folder / "model.safetensors")
    return str(folder)
