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
