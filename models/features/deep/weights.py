"""Find, download and read a backbone's weights.

A model is named by a path to an ONNX file, a folder, or a name on the Hugging Face hub.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terralabel.models.features.deep.errors import BackboneError, first_line

DEFAULT_MODEL = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
PATIENCE_SECONDS = 5


class Weights:
    """Reads each array when it is asked for, so that the floats are never all in memory."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.names: list[str] = file.keys()

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def layer(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


@contextmanager
def opened(path: Path, expected: str | None = None) -> Iterator[Weights]:
    """`expected` names the network for a failure's message, if it is not DINOv2."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            yield Weights(file)
    except (SafetensorError, OSError, IndexError, TypeError, ValueError) as error:
        expected = expected or f"a DINOv2 model such as {DEFAULT_MODEL}"
        raise BackboneError(
            f"{path} does not hold the weights of {expected} ({first_line(error)})."
        ) from error


def digest(first: Path, *others: Path) -> str:
    with first.open("rb") as file:
        running = hashlib.file_digest(file, "sha256")
    for path in others:
        running.update(digest(path).encode())
    return running.hexdigest()[:12]


def is_onnx(model: str) -> bool:
    return model.lower().endswith(".onnx")


def on_disk(model: str) -> bool:
    """Whether `fetch` would succeed without the network."""
    path = _local_path(model)
    return path is not None and path.is_file()


def download_size(model: str) -> int:
    """The bytes to fetch for a name on the hub. Without a network this fails within seconds."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with _hub_errors(model):
        url = hf_hub_url(model, WEIGHTS_FILE)
        return get_hf_file_metadata(url, timeout=PATIENCE_SECONDS).size or 0


def fetch(model: str, on_progress: Callable[[int, int], None] = lambda *_: None) -> Path:
    """The model's file, downloaded if need be. `on_progress` gets the bytes so far and in all."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    # A copy on disk comes first: it works offline, and cannot change under a project.
    if path := _local_path(model):
        if path.is_file():
            return path
        raise BackboneError(
            f"There is no file {model}."
            if is_onnx(model)
            else f"The folder {model} has no {WEIGHTS_FILE}."
        )
    # Asked first, because a download without a network goes on retrying for minutes.
    size, done = download_size(model), 0
    stops: list[Exception] = []

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            options |= {"disable": False, "file": io.StringIO()}
            super().__init__(**options)  # type: ignore[no-untyped-call, unused-ignore]

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            # The client may show two bars, for bytes received and bytes written.
            self.n += n or 0
            done = min(size, max(done, int(self.n)))
            try:
                on_progress(done, size)
            except Exception as stop:
                stops.append(stop)
                raise

    on_progress(0, size)
    try:
        with _hub_errors(model):
            return Path(hf_hub_download(model, WEIGHTS_FILE, tqdm_class=Progress))
    finally:
        if stops:  # such as a cancelled job, which is no fault of the network
            raise stops[0]


def _local_path(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        path = Path(model).expanduser()
        if path.is_dir() and not is_onnx(model):
            return path / WEIGHTS_FILE
        found = str(path) if is_onnx(model) else try_to_load_from_cache(model, WEIGHTS_FILE)
    except (OSError, RuntimeError, ValueError):  # no name that the system, or the hub, allows
        return None
    return Path(found) if isinstance(found, str) else None


@contextmanager
def _hub_errors(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises its HTTP library's errors as they come.
        raise BackboneError(
            f"{model} is not a folder, and could not be fetched from the Hugging Face hub "
            f"({first_line(error)}). Without a connection, "
            f"name a folder that holds the model's {WEIGHTS_FILE}."
        ) from error
