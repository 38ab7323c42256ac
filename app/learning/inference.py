"""Describe samples, ask a model, and name its answers. No database is involved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from terralabel.app.errors import Conflict
from terralabel.app.features.feature_set import FeatureSet, as_features, feature_set, name_in
from terralabel.app.learning.header import Header
from terralabel.app.readers.images.pictures import Pixels
from terralabel.app.readers.items import Item
from terralabel.models.arrays import Arrays, Floats, under_prefix
from terralabel.models.learning.contract import Ask, Opinion
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.outside.student import Student

BATCH = 256
ROW_BATCH = 10_000
# The prefix of a student's arrays.
STUDENT = "student"


@dataclass(frozen=True)
class Classified:
    """`unfamiliar` marks a sample unlike the pool. `model` is the version's number."""

    name: str
    class_name: str
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool
    model: int


def student_in(arrays: Arrays) -> Student | None:
    own = under_prefix(STUDENT, arrays)
    return Student.from_arrays(own) if own else None


@dataclass(frozen=True)
class Predictor:
    """A model, from the database or from a file, that is ready to classify."""

    header: Header
    index: PoolIndex
    ask: Ask
    descriptors: Sequence[FeatureSet]
    student: Student | None = None
    # Of the feature sets that have one, by their names.
    vocabularies: Mapping[str, Floats] = field(default_factory=dict)

    @cached_property
    def feature_sets(self) -> list[FeatureSet]:
        """Rows of a table need none."""
        return [
            feature_set(key, self.vocabularies.get(name_in(key))) for key in self.header.extractors
        ]

    @property
    def sides(self) -> list[int]:
        """Each feature set reads a file at its own size, as it did for the pool."""
        return sorted({each.side for each in self.feature_sets})

    def classify(self, items: Iterable[Item]) -> Iterator[Classified]:
        rest, sets = iter(items), self.feature_sets
        while batch := list(islice(rest, BATCH if sets else ROW_BATCH)):
            images = [[self._pixels(item, each.side) for item in batch] for each in sets]
            regions = [item.region for item in batch if item.region]
            described = [
                each.describe_regions(regions) if each.of_regions else each.describe(own)
                for each, own in zip(sets, images, strict=True)
            ]
            features = as_features(
                described or [np.array([item.row for item in batch])], self.header.extractors
            )
            blocks = [each.describe(images[0]) for each in self.descriptors]
            opinion = self.opinion(features, blocks)
            if self.student:
                opinion = self.student.revised(self.index, features, opinion)
            yield from self._named(batch, opinion)

    def _pixels(self, item: Item, side: int) -> Pixels:
        return self.student.sized(item.pixels[side], side) if self.student else item.pixels[side]

    def opinion(self, features: Features, descriptors: Sequence[Floats]) -> Opinion:
        embedding = self.index.embedding
        if features.learned is None and (width := len(embedding.center) - embedding.measured_width):
            # A new row of a table has none of the user's own embeddings.
            features = Features(features.measured, np.full((len(features), width), np.nan, "f4"))
        return self.ask(self.index, features, descriptors)

    def _named(self, batch: Sequence[Item], opinion: Opinion) -> Iterator[Classified]:
        """Merged classes pool their probability, and those never seen split what is left."""
        header, classes = self.header, self.header.classes
        into = np.array(
            [[header.names.get(id_) == c for c in classes] for id_ in opinion.class_ids]
        )
        if not into.any():
            raise Conflict(f"Model version {header.model} knows only classes that were deleted.")
        unseen = ~into.any(axis=0)
        left = (1 - header.seen_share) * unseen / max(int(unseen.sum()), 1)
        seen = header.seen_share * opinion.probabilities.astype(float) @ into
        probabilities = (seen + left).round(6)
        for item, row, odd in zip(batch, probabilities, opinion.unfamiliar.tolist(), strict=True):
            by_class = dict(zip(classes, row.tolist(), strict=True))
            best = classes[row.argmax()]
            yield Classified(item.name, best, by_class[best], by_class, odd, header.model)
