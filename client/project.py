"""A project: import, label, train, predict and export."""

import io
import json
import os
import warnings
import webbrowser
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from PIL import Image

from terralabel.client.connection import ServerError, follow
from terralabel.client.shapes import Job, Prediction, Sample, Status, TimeRange
from terralabel.client.uploads import PathLike, full_path, parts, sheet

if TYPE_CHECKING:
    from pandas import DataFrame

    from terralabel.client.server import Server

PREDICTION_COLUMNS = ("sample", "name", "source_name", "class", "confidence", "source", "model")
SAMPLE_COLUMNS = ("id", "name", "source_name", "label", "prediction", "confidence")


class Project:
    def __init__(self, server: "Server", slug: str) -> None:
        self.server, self.slug = server, slug
        self._connection, self._path = server.connection, f"/projects/{quote(slug, safe='')}"

    def status(self) -> Status:
        return Status(**self.request("GET", ""))

    def open(self, page: str = "label") -> None:
        """Show one of the project's pages in the browser, or print its link if there is none."""
        if not webbrowser.open(link := self.server.link_to(f"{self._path}/{page}".rstrip("/"))):
            print(link)

    def add(self, path: PathLike, **options: Any) -> dict[str, Any]:
        """Import a folder or a file, and return the report. The options are a REST import's.

        A server from `start` or `serve` reads it in place, and any other gets an upload.
        """
        if str(path).startswith("s3://"):
            job = self.request("POST", "/sources", json={"path": path, **options})
        elif self.server.is_local:
            job = self.request("POST", "/sources", json={"path": str(full_path(path)), **options})
        else:
            with parts([path]) as files:
                job = self.request("POST", "/imports", files=files, data=_form(options))
        return self.finish_import(Job(**job))

    def finish_import(self, job: Job) -> dict[str, Any]:
        """Wait for an import. Files that did not go in are a warning."""
        report = self._connection.wait(job)
        if rejected := report.get("rejected"):
            where = f"{self.server.url}{self._path}/import"
            warnings.warn(f"Files that did not go in: {rejected}. See {where}.", stacklevel=3)
        return report

    def queue(self, count: int = 10) -> list[Sample]:
        """The samples that the learner wants labeled next. They are yours for five minutes."""
        found = self.request("POST", "/queue", json={"count": count})["items"]
        return [Sample(**each) for each in found]

    def image(self, sample: int) -> Image.Image:
        """As the labeling page shows it."""
        return Image.open(io.BytesIO(self._connection.read(f"{self._path}/samples/{sample}/image")))

    def label(self, classes: Mapping[int, str]) -> None:
        """Store a class for each sample's id: all of them, or none if one is refused."""
        labels = [{"sample": int(sample), "class": name} for sample, name in classes.items()]
        self.request("POST", "/labels", json={"labels": labels})

    def import_labels(self, labels: PathLike | Mapping[str, str], **options: Any) -> dict[str, Any]:
        """From a label file, or a class for each sample's name. Returns the report."""
        with parts([labels]) if isinstance(labels, str | os.PathLike) else sheet(labels) as files:
            report: dict[str, Any] = self.request(
                "POST", "/label-imports", files=files, data=_form(options)
            )
        return report

    def train(self, classifier: str | None = None) -> dict[str, Any]:
        """Wait for any pretrained features, then until predictions reflect every label."""

        def features_progress() -> tuple[float, str] | None:
            features = self.status().features
            is_due = features.state == "computing"
            return (features.progress or 0, features.message or "Features") if is_due else None

        follow(features_progress)
        return self.run("/trainings", classifier=classifier)

    def predictions(self, model: int | None = None) -> "DataFrame":
        """Each sample's `class`, and whether its `source` is a human or the model."""
        found = self._connection.items(f"{self._path}/predictions", **_given(model=model))
        return _frame(found, PREDICTION_COLUMNS)

    def samples(self, **filters: Any) -> "DataFrame":
        """With a column `fields.NAME` for each field. The filters are those of `GET /samples`."""
        rows = [
            each | {f"fields.{name}": value for name, value in each["fields"].items()}
            for each in self._connection.items(f"{self._path}/samples", **filters)
        ]
        fields = {name: None for row in rows for name in row if name.startswith("fields.")}
        return _frame(rows, (*SAMPLE_COLUMNS, *fields))

    def predict(
        self, *paths: PathLike, model: int | None = None, **options: Any
    ) -> list[Prediction]:
        """Classify files or folders without adding them. A recording gives its frames."""
        return [Prediction(**each) for each in self._classify(paths, model, options)["items"]]

    def predict_ranges(
        self, *paths: PathLike, model: int | None = None, **options: Any
    ) -> list[TimeRange]:
        """The stretches of one class in videos or bags. The options are `every` and `topic`."""
        if not (found := self._classify(paths, model, options).get("ranges")):
            raise ServerError("Time ranges need a recording, and a model of whole frames.")
        return [TimeRange(**each) for each in found]

    def export(self, path: PathLike, format: str = "csv", **options: Any) -> Path:
        """Save an export. The formats and options are those of `GET /export`."""
        advice = "Choose another format with format=."
        return self._download("/export", path, advice, format=format, **options)

    def export_model(
        self, path: PathLike, *, model: int | None = None, small: bool = False
    ) -> Path:
        """As one file: .npz for Python, or .onnx for a robot, `small` for a Raspberry Pi."""
        if Path(path).suffix.lower() == ".onnx":
            body = {"size": "small" if small else "standard", "model": model}
            self._connection.wait(job := Job(**self.request("POST", "/onnx", json=body)))
            return self._download("/onnx", path, job=job.id)
        if small:
            raise ValueError("small is for an ONNX model. Name one, such as model.onnx.")
        return self._download("/model-file", path, "It can write .onnx too.", model=model)

    def run(self, path: str, **body: Any) -> dict[str, Any]:
        """Start any of the project's jobs, as in `run("/refinements")`, and return its result."""
        return self._connection.wait(Job(**self.request("POST", path, json=body)))

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any of the project's routes, as in `request("GET", "/accuracy")`."""
        return self._connection.request(method, self._path + path, **options)

    def __repr__(self) -> str:
        return f"<terralabel project at {self.server.url}{self._path}>"

    def _download(self, route: str, path: PathLike, advice: str = "", **query: Any) -> Path:
        target = full_path(path)
        return self._connection.download(self._path + route, target, advice, **_given(**query))

    def _classify(
        self, paths: Iterable[PathLike], model: int | None, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        with parts(paths) as files:
            found: dict[str, Any] = self.request(
                "POST", "/predict", files=files, data=_form(options), params=_given(model=model)
            )
        for damage in found.get("warnings", ()):
            warnings.warn(damage, stacklevel=3)
        return found


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _form(options: Mapping[str, Any]) -> dict[str, str]:
    given = _given(**options).items()
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in given}


def _frame(rows: Iterable[dict[str, Any]], columns: tuple[str, ...]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(([row.get(name) for name in columns] for row in rows), columns=list(columns))
