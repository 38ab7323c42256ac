"""Read, check and describe a portion of a source. This runs in the pool of processes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.features.feature_set import FeatureSet
from terralabel.app.features.sets.built_in import ColourTexture
from terralabel.app.features.sets.regions import RegionFilters
from terralabel.app.features.vectors import as_stored
from terralabel.app.pool.fields import FieldValue
from terralabel.app.pool.miniatures import miniature_of
from terralabel.app.readers.frame_portions import Stills
from terralabel.app.readers.images.pictures import DECODED_SIDE, Radiometry
from terralabel.app.readers.kinds.contract import FileKind
from terralabel.app.readers.portions import CRASHED, Block, Files, Span, halving_crashes, reason_for
from terralabel.app.readers.raw_samples import RawSample
from terralabel.app.readers.rows.table import row_digest
from terralabel.app.readers.storage.places import digest_of

# Small files are decoded in runs, then described in runs. With the code of one step staying in the
# processor's caches, that takes a quarter less time than file by file.
RUN_BYTES = 2**20


@dataclass(frozen=True)
class Chunk:
    """A portion with about `size` samples, which all get `columns`.

    Without `radiometry` no picture is described, so nothing is compiled.
    """

    source_id: int
    portion: Files | Span | Block | Stills
    size: int
    columns: Mapping[str, Any] = field(default_factory=dict)
    radiometry: Radiometry | None = None

    @property
    def shared(self) -> dict[str, Any]:
        return {"source_id": self.source_id, "kind": self.portion.kind.name, **self.columns}

    def halves(self) -> Sequence[Self]:
        halves = self.portion.halves() if isinstance(self.portion, Files) else ()
        return [replace(self, portion=half, size=len(half.names)) for half in halves]


class Bands(NamedTuple):
    number: int
    names: tuple[str, ...]
    eight_bit: bool
    value_range: tuple[float, float] | None
    # The number of bands that the file has if it is read another way.
    alternative: int | None = None


class Examined(NamedTuple):
    """A sample to store. `columns` are further ones of its row in `samples`."""

    name: str
    file_digest: str
    digest: str
    vector: bytes | None
    columns: Mapping[str, Any] = {}
    bands: Bands | None = None
    miniature: bytes | None = None
    fields: Mapping[str, FieldValue] = {}
    notes: Sequence[str] = ()


@dataclass
class Findings:
    good: list[Examined] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    feature_set: str = ""
    left_out: Counter[str] = field(default_factory=Counter)


def examine_pictures(
    context: JobContext, chunks: Sequence[Chunk]
) -> Iterator[tuple[Chunk, Findings]]:
    """In a new pool the first chunk goes undescribed, so labeling need not wait for numba.

    The caller stores each chunk before it takes the next, which may settle the radiometry.
    """

    def radiometry() -> Radiometry:
        with context.read() as (_, project):
            return Radiometry(**project.radiometry)

    with context.read() as (_, project):
        first = chunks[:1] if project.content_count == 0 else ()
    described = (replace(chunk, radiometry=radiometry()) for chunk in chunks[len(first) :])
    if first and radiometry().bands is None:
        yield from _in_processes(context, first)
        first = ()
    yield from _in_processes(context, chain(first, described))


def _in_processes(context: JobContext, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Findings]]:
    for chunk, found in halving_crashes(partial(context.map, examine), chunks):
        if isinstance(found, Crashed):
            found = Findings(reasons={chunk.portion.name: CRASHED})
        yield chunk, found


def examine(chunk: Chunk) -> Findings:
    feature_set: FeatureSet | None = ColourTexture.current() if chunk.radiometry else None
    if isinstance(chunk.portion, Block) and chunk.portion.options.regions:
        feature_set = RegionFilters.current()
    findings = Findings(
        feature_set=feature_set.key if feature_set else chunk.portion.kind.own_features or ""
    )
    for run in _in_runs(chunk.portion.read(DECODED_SIDE)):
        for raw in run:
            if raw.left_out:
                findings.left_out[raw.left_out] += 1
            elif raw.fault:
                findings.reasons[raw.name] = raw.fault
            else:
                try:
                    findings.good.append(_examined(raw, chunk, feature_set))
                except Exception as error:
                    findings.reasons[raw.name] = reason_for(error)
    return findings


def _in_runs(samples: Iterable[RawSample]) -> Iterator[list[RawSample]]:
    run, size = [], 0
    for raw in samples:
        run.append(raw)
        size += len(raw.data or b"") + (raw.picture.values.nbytes if raw.picture else 0)
        size += raw.region.size if raw.region else 0
        if size >= RUN_BYTES:
            yield run
            run, size = [], 0
    yield run


def _examined(raw: RawSample, chunk: Chunk, feature_set: FeatureSet | None) -> Examined:
    if (region := raw.region) and feature_set:
        columns = {**region.box._asdict(), "data_pixels": region.size, "locator": region.locator}
        described = as_stored(feature_set.describe_regions([region])[0])
        return Examined(raw.name, region.digest, raw.digest, described, columns)
    if (picture := raw.picture) is None:
        row = np.asarray(raw.row)
        digest = row_digest(row, raw.columns.get("image"))
        return Examined(raw.name, digest, digest, as_stored(row), raw.columns)
    radiometry, vector, bands = chunk.radiometry, None, None
    fitted = radiometry.fitted(picture) if radiometry else picture
    if feature_set and radiometry and radiometry.covers(fitted):
        vector = as_stored(feature_set.describe([radiometry.pixels(fitted)])[0])
    # The bands of a scene were checked for all of it.
    if not isinstance(chunk.portion, Block):
        count, eight_bit = fitted.values.shape[2], fitted.values.dtype == np.uint8
        other = fitted.alternative
        number = other.bands if other and not other.is_outdated else None
        bands = Bands(count, fitted.band_names, eight_bit, fitted.value_range(), number)
    # Where a sample has no file of its own, its pixels stand for its bytes.
    file_digest = raw.digest or (digest_of(raw.data) if raw.data else picture.digest(""))
    digest = picture.digest(file_digest) if raw.data and not raw.digest else file_digest
    miniature = miniature_of(fitted, raw.data) if raw.data else None
    kind = chunk.portion.kind
    fields = kind.fields(raw.data) if raw.data and isinstance(kind, FileKind) else {}
    return Examined(
        raw.name, file_digest, digest, vector, raw.columns, bands, miniature, fields, fitted.notes
    )
