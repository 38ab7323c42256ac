"""Real projects on the defaults, labeled as their queue asks, with images that they never saw.

Each is built once and kept in the cache, with its server's accuracy.
"""

import io
import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from sqlalchemy import select

from benchmarks import collections, regions
from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.downloads import save
from terralabel.app.core.jobs.foreground import run_to_end
from terralabel.app.core.projects.actions import create_project
from terralabel.app.core.workspace import open_workspace
from terralabel.app.exchange.imports.actions import start_import
from terralabel.app.exchange.label_imports.actions import ImportOptions, import_labels
from terralabel.app.exchange.maps.map_files import as_masks
from terralabel.app.exchange.model_files.predicted_maps import PredictedMaps
from terralabel.app.exchange.model_files.writer import write_model
from terralabel.app.features.embeddings.actions import start_pretrained
from terralabel.app.features.index import load_index, required_index
from terralabel.app.features.sets.pretrained import Pretrained
from terralabel.app.features.vectors import as_stored, store_vectors
from terralabel.app.learning.requests import request_training
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.portable.model import load_model
from terralabel.app.readers.options import Options
from terralabel.app.readers.storage.places import place_at
from terralabel.models.evaluation.simulation import replay
from terralabel.models.outside.changes import changed

# The shares of a collection that its project never sees, and the unseen images that are altered.
UNSEEN, ALTERED = 0.3, 100
LABELS, REGION_LABELS = 100, 300
CHANGES = "JPEG 95", "JPEG 75", "twice", "half", "70% light", "blur", "balance", "motion"


@dataclass
class LabeledProject:
    """`truth` has each image's class, or for regions a mask of them. Classes count from 1."""

    name: str

    def __post_init__(self) -> None:
        self.folder = collections.CACHE / f"project-{self.name}"
        self.of_regions = self.name.startswith(("camvid", "dubai"))
        if self.of_regions:
            self.images, self.truth = zip(*regions.load(self.name), strict=True)
            order = np.arange(len(self.images))[::-1]  # the end of the drive is unseen
        else:
            self.images = list(collections.images(self.name))
            self.truth = collections.true_classes(self.name) + 1
            order = np.random.default_rng(0).permutation(len(self.images))
        self.unseen, self.pool = np.split(order, [round(UNSEEN * len(order))])
        self.labeled = self._kept("labeled", self._build)
        self.server = self._kept("server", self._server)

    def _kept(self, title: str, compute):
        if not (path := self.folder / f"{title}.json").exists():
            path.write_text(json.dumps(compute()))
        return json.loads(path.read_text())

    def accuracies(self, classify, changes=CHANGES) -> dict[str, float]:
        """On all unseen images; then on some of them, as they are and under each change."""

        def right(rows, change=None) -> list[float]:
            images = (changed(self.images[r], change) if change else self.images[r] for r in rows)
            pairs = zip(map(classify, images), (np.array(self.truth[r]) for r in rows), strict=True)
            return [np.mean((found == true)[true > 0]) for found, true in pairs]

        unaltered = right(self.unseen)
        found = {"unseen": np.mean(unaltered)}
        if changes and not self.of_regions:
            found["unaltered"] = np.mean(unaltered[:ALTERED])
            found |= {each: np.mean(right(self.unseen[:ALTERED], each)) for each in changes}
        return found

    def _build(self) -> list[int]:
        """Returns the images that were labeled. Files are named by number alone."""
        shutil.rmtree(self.folder, ignore_errors=True)
        (source := self.folder / "images").mkdir(parents=True)
        for row in self.pool:
            Image.fromarray(self.images[row]).save(source / f"{row}.png", compress_level=1)
        workspace = open_workspace(self.folder / "workspace")

        def run(start) -> None:
            with workspace.write() as db:
                job = start(db)
            run_to_end(workspace, job)

        with workspace.write() as db:
            project, user = create_project(db, "pool"), first_admin(db)
        options = Options(regions=self.of_regions)
        run(lambda db: start_import(workspace, db, project, [place_at(source)], options=options))
        if not self.of_regions:
            self._store_embeddings(workspace)
        run(lambda db: start_pretrained(db, project, workspace.settings.backbone))
        with workspace.read() as db:
            index = load_index(workspace, required_index(db, project.id))
            by_ordinal = dict(db.execute(select(Content.ordinal, Sample.name).join(Sample)).all())
        names = [name for _, name in sorted(by_ordinal.items())]
        y, budget = np.array([*map(self._true_class, names)]), [LABELS]
        budget = [REGION_LABELS] if self.of_regions else budget
        asked = next(replay(index, y, np.flatnonzero(y), budget, 0)).labels.rows
        rows = "".join(f'"{names[row]}",{y[row]}\n' for row in asked)
        file = "labels.csv", io.BytesIO(f"name,class\n{rows}".encode())
        import_labels(workspace, project.id, user.id, file, ImportOptions())
        run(lambda db: request_training(db, project, "graph-forest"))
        save(write_model(workspace, project.id, None), self.folder / "model.npz")
        return [int(names[row].partition(".")[0]) for row in asked]

    def _store_embeddings(self, workspace) -> None:
        """Those in the cache are the ones that the project would compute."""
        key = Pretrained.of(workspace.settings.backbone, len(self.pool))[0].key
        vectors = collections.load_deep(self.name)[0]
        with workspace.write() as db:
            samples = db.execute(select(Sample.content_id, Sample.name)).all()
            by_content = {id_: as_stored(vectors[int(Path(name).stem)]) for id_, name in samples}
            store_vectors(db, key, by_content)

    def _true_class(self, name: str) -> int:
        file, _, point = name.partition("#")
        truth = self.truth[int(Path(file).stem)]
        return int(truth[*map(int, point.split(",")[::-1])] if point else truth)

    def _server(self) -> dict[str, float]:
        model = load_model(self.folder / "model.npz")

        def pixel_classes(image: np.ndarray) -> np.ndarray:
            Image.fromarray(image).save(file := self.folder / "frame.png")
            with zipfile.ZipFile(io.BytesIO(b"".join(masks_of(file)))) as masks:
                classes = [0, *map(int, masks.read("classes.txt").split())]
                return np.take(classes, Image.open(masks.open("frame.png.png")))

        def masks_of(file: Path):
            maps = PredictedMaps(model, place_at(file), model.header.reading, print)
            return as_masks(maps.rasters(), maps.legend)

        if self.of_regions:
            return self.accuracies(pixel_classes)
        return self.accuracies(lambda image: int(model.predict_frame(image).class_name))
