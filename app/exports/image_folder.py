"""A training set in torchvision's `ImageFolder` layout: SPLIT/CLASS/FILE, and a manifest."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from tempfile import TemporaryFile

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from terralabel.app.database import in_batches
from terralabel.app.errors import Conflict
from terralabel.app.exports.file_names import distinct_names, safe_name
from terralabel.app.exports.images import training_image
from terralabel.app.exports.rows import Snapshot
from terralabel.app.exports.splits import SPLITS, deal, load_units
from terralabel.app.exports.zipping import Member, zip_stream
from terralabel.app.labeling.standing import DISPUTED
from terralabel.app.limits import MB
from terralabel.app.pool.pictures import Radiometry
from terralabel.app.pool.samples import SampleFile, file_of
from terralabel.app.pool.sources import Unreadable
from terralabel.app.pool.tables import Content, Sample, Source
from terralabel.app.projects.tables import Project
from terralabel.app.sheets.formulas import inert
from terralabel.app.training.predictions import Answer

MANIFEST = (
    *("file", "split", "name", "class", "source", "confidence"),
    *("sample", "how", "model", "imported_from", "unit", "bands", "left_out"),
)


def has_images(db: Session, project: Project) -> bool:
    pictured = Sample.sheet.is_(None) | Sample.image.is_not(None)
    return bool(db.scalar(select(exists().where(Sample.project_id == project.id, pictured))))


def write_image_folder(snapshot: Snapshot) -> Iterator[bytes]:
    least = snapshot.options.min_confidence
    chosen = [
        answer
        for batch in snapshot.batches()
        for answer in batch
        if answer.source == "human"
        or (answer.source == "model" and least is not None and (answer.confidence or 0) >= least)
    ]
    if not chosen:
        raise Conflict("There are no labels to make a training set from. Label some samples first.")
    return zip_stream(_members(snapshot, chosen))


def _members(snapshot: Snapshot, chosen: Sequence[Answer]) -> Iterator[Member]:
    """Only people's labels are held out. A prediction that is bound to one of them is left out."""
    units = _units(snapshot)
    chosen = [each for each in chosen if each.sample in units]
    human = [(units[a.sample], str(a.class_name)) for a in chosen if a.source == "human"]
    places = deal(human, snapshot.options.shares)
    folders = distinct_names(sorted({str(answer.class_name) for answer in chosen}))
    # torchvision numbers the folders that it finds, so every split must have them all.
    for place in sorted({0, *places.values()}):
        yield from (Member(f"{SPLITS[place]}/{folder}/") for folder in folders.values())
    radiometry = Radiometry(**snapshot.project.radiometry)
    with TemporaryFile() as kept, io.TextIOWrapper(kept, "utf-8", newline="") as text:
        manifest = csv.writer(text)
        manifest.writerow(MANIFEST)
        for answer, file, row_image in _with_files(snapshot, chosen):
            sample, name, class_name, source, confidence, how = answer
            split, path, bands, left_out = SPLITS[places.get(units[sample], 0)], "", "", ""
            if how == DISPUTED:
                left_out = "people disagree about its class"
            elif source == "model" and split != SPLITS[0]:
                left_out = f"a prediction, in a group that is held out for {split}"
            else:
                try:
                    image = training_image(file, row_image, radiometry)
                except Unreadable as reason:
                    left_out = str(reason)
                else:
                    whole = PurePosixPath(name)
                    stem = f"{sample}_{safe_name(whole.name if file.tile else whole.stem)}"
                    path = f"{split}/{folders[str(class_name)]}/{stem}{image.suffix}"
                    yield Member(path, image.data)
                    if image.bands:
                        bands = f"bands/{stem}.tif"
                        yield Member(bands, image.bands)
            model = snapshot.version.number if source == "model" and snapshot.version else None
            row = (path, path and split, name, class_name, source, confidence, sample, how, model)
            manifest.writerow(
                inert(cell) if isinstance(cell, str) else cell
                for cell in (*row, file.place.name, units[sample], bands, left_out)
            )
        text.seek(0)
        yield Member("manifest.csv", iter(lambda: kept.read(MB), b""), compress=True)


def _units(snapshot: Snapshot) -> dict[int, int]:
    by_ordinal = load_units(snapshot.db, snapshot.project)
    query = select(Sample.id, Content.ordinal).join(Content)
    samples = snapshot.db.execute(query.where(Sample.project_id == snapshot.project.id))
    return {id_: by_ordinal[ordinal] for id_, ordinal in samples}


def _with_files(
    snapshot: Snapshot, answers: Sequence[Answer]
) -> Iterator[tuple[Answer, SampleFile, str | None]]:
    for batch in in_batches(answers, 1_000):
        query = select(Sample, Source).join(Source).where(Sample.id.in_(a.sample for a in batch))
        files = {
            sample.id: (file_of(snapshot.workspace, sample, source), sample.image)
            for sample, source in snapshot.db.execute(query)
        }
        yield from ((answer, *files[answer.sample]) for answer in batch)
