"""A training set in torchvision's `ImageFolder` layout: SPLIT/CLASS/FILE, and a manifest."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile

from sqlalchemy import select

from terralabel.app.core.database import in_batches
from terralabel.app.core.limits import MB
from terralabel.app.core.zip_stream import Member, zip_stream
from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.file_names import distinct_names, safe_name
from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.images import TrainingImage, exported_image
from terralabel.app.exchange.exports.rows import Placement, Snapshot
from terralabel.app.exchange.exports.splits import SPLITS, deal, deal_as_usual
from terralabel.app.labels.origin import DISPUTED
from terralabel.app.learning.predictions import Answer
from terralabel.app.pool.samples import file_of, has_images
from terralabel.app.pool.tables import RemovedSample, Sample, SampleColumns, Source
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.sheets.formulas import inert
from terralabel.app.readers.storage.places import Unreadable

MANIFEST = (
    *("file", "split", "name", "class", "source", "confidence"),
    *("sample", "how", "model", "imported_from", "unit", "bands", "left_out"),
)

# A sample, its file's name without a suffix, and its image or the reason why it has none.
Pictured = tuple[Answer, str, TrainingImage | str]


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
    """Validation and test hold only people's labels. Predictions in their groups are dropped."""
    placed = snapshot.placements()
    human = [(placed[a.sample].unit, str(a.class_name)) for a in chosen if a.source == "human"]
    shares = snapshot.options.shares
    places = deal(human, shares) if shares else deal_as_usual(human)
    splits = {a.sample: SPLITS[places.get(placed[a.sample].unit, 0)] for a in chosen}
    images = _unless_empty(_images(snapshot, chosen, placed, splits))
    folders = distinct_names(sorted({str(answer.class_name) for answer in chosen}))
    # torchvision numbers the folders that it finds, so every split must have them all.
    for place in sorted({0, *places.values()}):
        yield from (Member(f"{SPLITS[place]}/{folder}/") for folder in folders.values())
    with SpooledTemporaryFile(32 * MB) as kept, io.TextIOWrapper(kept, "utf-8", newline="") as text:
        manifest = csv.writer(text)
        manifest.writerow(MANIFEST)
        for (sample, name, class_name, source, confidence, how, *_), stem, image in images:
            split, path, bands, left_out = splits[sample], "", "", ""
            if isinstance(image, str):
                left_out = image
            else:
                path = f"{split}/{folders[str(class_name)]}/{stem}{image.suffix}"
                yield Member(path, image.data)
                if image.bands:
                    bands = f"bands/{stem}.tif"
                    yield Member(bands, image.bands)
            model = snapshot.model if source == "model" else None
            row = (path, path and split, name, class_name, source, confidence, sample, how, model)
            _, unit, imported_from = placed[sample]
            manifest.writerow(
                inert(cell) if isinstance(cell, str) else cell
                for cell in (*row, imported_from, unit, bands, left_out)
            )
        text.seek(0)
        yield Member("manifest.csv", iter(lambda: kept.read(MB), b""), compress=True)


def _images(
    snapshot: Snapshot,
    chosen: Sequence[Answer],
    placed: Mapping[int, Placement],
    splits: Mapping[int, str],
) -> Iterator[Pictured]:
    radiometry = snapshot.radiometry
    for answer, sample, file in _with_files(snapshot, chosen):
        image: TrainingImage | str
        if answer.how == DISPUTED:
            image = "people disagree about its class"
        elif answer.source == "model" and splits[sample.id] != SPLITS[0]:
            image = f"a prediction, in a group that is held out for {splits[sample.id]}"
        elif file.is_row and not sample.image:
            image = "the row has no image"
        elif sample.content_id != placed[sample.id].content_id:
            image = snapshot.leave_out(answer.name, "another picture was imported under its name")
        else:
            try:
                image = exported_image(file, radiometry)
            except Unreadable as reason:
                image = snapshot.leave_out(answer.name, str(reason))
        whole = PurePosixPath(answer.name)
        # A part of a file keeps its whole name: in drive.mp4#t=12.5, the .5 is no suffix.
        is_file = (file.kind.is_image_file and not file.container) or file.is_row
        stem = whole.stem if is_file else whole.name
        yield answer, f"{sample.id}_{safe_name(stem)}", image


def _unless_empty(images: Iterator[Pictured]) -> Iterator[Pictured]:
    """Reads up to the first image at once, so that the refusal comes before any output."""
    start = []
    for each in images:
        start.append(each)
        if not isinstance(each[2], str):
            return chain(start, images)
    answer, _, reason = start[0]
    raise Conflict(
        f"The training set would have no images. “{answer.name}” is left out, for one: {reason}. "
        "If the files have moved, import them again from where they are."
    )


def _with_files(
    snapshot: Snapshot, answers: Sequence[Answer]
) -> Iterator[tuple[Answer, SampleColumns, SampleFile]]:
    """A certificate's samples may have been removed since."""
    for batch in in_batches(answers, 1_000):
        ids = [answer.sample for answer in batch]
        tables: tuple[type[SampleColumns], ...] = Sample, RemovedSample
        files = {
            sample.id: (sample, file_of(snapshot.workspace, sample, source))
            for table in tables
            for sample, source in snapshot.db.execute(
                select(table, Source).join(Source).where(table.id.in_(ids))
            )
        }
        yield from ((answer, *files[answer.sample]) for answer in batch)


IMAGE_FOLDER = ExportFormat(
    name="imagefolder",
    title="Training set",
    description="A zip of images in a folder per class, as torchvision's ImageFolder reads them.",
    suffix="-training-set.zip",
    media_type="application/zip",
    write=write_image_folder,
    takes_filter=True,
    applies=has_images,
)
