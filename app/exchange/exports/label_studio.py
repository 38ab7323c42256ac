"""Label Studio tasks: a person's label is an annotation, and the model's a prediction."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.learning.predictions import Answer

LOCAL_FILES = ExportOptions().image_prefix
NUMBERED_UPLOAD = re.compile(r"(uploaded files|\.zip) \(\d+\)$")


def write_label_studio(snapshot: Snapshot) -> Iterator[bytes]:
    model = f"terralabel-{snapshot.model}"
    # A certificate from before sources were named must give the file that it gave then.
    names_sources = "source_name" in snapshot.columns
    prefix, before = snapshot.options.image_prefix, "[\n"
    for batch in snapshot.batches():
        tasks = [
            json.dumps(_task(each, _data(each, prefix, names_sources), model)) for each in batch
        ]
        if tasks:
            yield (before + ",\n".join(tasks)).encode()
            before = ",\n"
    yield b"[]\n" if before == "[\n" else b"\n]\n"


def _data(answer: Answer, prefix: str, names_sources: bool) -> dict[str, str]:
    if not names_sources:
        return {"image": prefix + quote(answer.name)}
    path = _in_its_folder(answer) if prefix == LOCAL_FILES else answer.name
    return {"image": prefix + quote(path), "source_name": answer.source_name}


def _in_its_folder(answer: Answer) -> str:
    """Label Studio serves nothing that lies right in its document root, only from folders in it."""
    source = NUMBERED_UPLOAD.sub(r"\1", answer.source_name)
    folder = source.removesuffix(".zip")
    is_loose = folder in ("", "uploaded files", answer.name.partition("#")[0])
    is_zipped_whole = folder != source and answer.name.startswith(f"{folder}/")
    return answer.name if is_loose or is_zipped_whole else f"{folder}/{answer.name}"


def _task(answer: Answer, data: dict[str, str], model: str) -> dict[str, Any]:
    """`choice` and `image` are the names in Label Studio's own image classification template."""
    value = {"choices": [answer.class_name]}
    result = [{"from_name": "choice", "to_name": "image", "type": "choices", "value": value}]
    annotations = {
        "human": [{"result": result, "was_cancelled": False}],
        "unusable": [{"result": [], "was_cancelled": True}],
    }
    guess = {"result": result, "score": answer.confidence, "model_version": model}
    return {
        "id": answer.sample,
        "data": data,
        "annotations": annotations.get(answer.source, []),
        "predictions": [guess] if answer.source == "model" else [],
    }


LABEL_STUDIO = ExportFormat(
    name="label-studio",
    title="Label Studio JSON",
    description="Tasks with people's labels as annotations and the model's as predictions.",
    suffix="-label-studio.json",
    media_type="application/json",
    write=write_label_studio,
    takes_filter=True,
)
