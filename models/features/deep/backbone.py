"""Load a DINOv2 backbone and embed images with it."""

import hashlib
import importlib.util
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

DEFAULT_MODEL = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
VERSION = "dinov2-1"
SIDE = 112
BATCH = 8
GPU = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
PACKAGES = ("onnx", "onnxruntime", "safetensors", "huggingface_hub")
MISSING_EXTRA = (
    "Deep features need the deep extra, or deep-gpu with an NVIDIA GPU. In terralabel's folder, "
    'start it with python3 scripts/run.py --extra deep, or run pip install ".[deep]".'
)
# The channel statistics of ImageNet, which DINOv2 was trained with.
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)


class BackboneError(ValueError):
    """The backbone cannot be loaded; the message says what to do about it."""


@dataclass(frozen=True)
class Backbone:
    session: Any
    version: str
    """The same for any two backbones whose embeddings may be compared."""

    @property
    def device(self) -> str:
        return "GPU" if GPU in self.session.get_providers() else "CPU"

    def embed(self, images: Sequence[NDArray[Any]]) -> NDArray[np.float32]:
        """One row for each of one or more (H, W, B) images on a 0..255 scale."""
        rows = []
        for start in range(0, len(images), BATCH):
            batch = np.stack([prepare(pixels) for pixels in images[start : start + BATCH]])
            rows.append(self.session.run(None, {"pixels": batch})[0])
        return np.concatenate(rows)


def prepare(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """The displayed bands as (3, SIDE, SIDE). Squeezed, so that no part is cropped away."""
    shown = pixels[:, :, :3].clip(0, 255).round().astype(np.uint8)
    image = Image.fromarray(shown if shown.shape[2] == 3 else shown[:, :, 0])
    square = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC).convert("RGB")
    return ((np.asarray(square, np.float32) - MEAN) / DEVIATION).transpose(2, 0, 1)


def installed() -> bool:
    return all(importlib.util.find_spec(package) for package in PACKAGES)


def load(model: str = DEFAULT_MODEL, threads: int = 0) -> Backbone:
    """`model` is a folder or a name on the Hugging Face hub; 0 threads means one a core."""
    if not installed():
        raise BackboneError(MISSING_EXTRA)
    # ONNX Runtime reports to its maker unless this is set before it is first imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # type: ignore[import-untyped, unused-ignore]
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from terralabel.models.features.deep import dinov2

    onnxruntime.disable_telemetry_events()
    path = _find_weights(model)
    try:
        weights = {name: np.asarray(w, np.float32) for name, w in load_file(path).items()}
        graph, matrices = dinov2.build(weights, SIDE)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BackboneError(
            f"{model} does not hold the weights of a DINOv2 model such as {DEFAULT_MODEL} "
            f"({type(error).__name__}: {error})."
        ) from error
    options = onnxruntime.SessionOptions()
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(matrix) for matrix in matrices.values()]
    options.add_external_initializers(list(matrices), values)
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that labeling and retraining need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list[Any] = [CPU]
    if GPU in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        providers.insert(0, (GPU, {"use_tf32": 0}))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    session = onnxruntime.InferenceSession(graph, options, providers)
    return Backbone(session, f"{VERSION}-{digest[:12]}")


def _find_weights(model: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / WEIGHTS_FILE).is_file():
            raise BackboneError(f"The folder {model} has no {WEIGHTS_FILE}.")
        return folder / WEIGHTS_FILE
    try:
        # A copy on disk comes first: it works offline, and cannot change under a project.
        cached = try_to_load_from_cache(model, WEIGHTS_FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, WEIGHTS_FILE))
    except Exception as error:  # The hub's client raises its HTTP library's errors as they come.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise BackboneError(
            f"{model} is not a folder, and could not be fetched from the Hugging Face hub "
            f"({reason}). Without a connection, "
            f"name a folder that holds the model's {WEIGHTS_FILE}."
        ) from error
