"""Accuracy, confidence and `unfamiliar` on outside images that were made differently. 100 labels.

python -m benchmarks.altered [COLLECTION ...]
python -m benchmarks.altered --withheld [COLLECTION ...]    each class in turn kept out of the pool

The changes are made with Pillow, at fixed strengths. The last three are of kinds that no student
is taught. Features are kept in the cache, which must be emptied when the alterations change.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import collections
from terralabel.models.evaluation.simulation import replay
from terralabel.models.features import colour_texture
from terralabel.models.features.deep import backbone, recipes
from terralabel.models.learning.contract import Opinion
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.outside.alterations import altered_copy, within
from terralabel.models.outside.changes import CHANGES, changed
from terralabel.models.outside.choice import AlteredCopies, copied_rows, taught_rows
from terralabel.models.outside.student import fit_student

COLLECTIONS = "eurosat@0", "kth_tips_grey", "flowers", "cifar10"
OUTSIDE, LABELS, SEEDS = 150, 100, 3
OF_PHOTOGRAPHS = "balance", "motion"


class Trial:
    """A collection, split into a pool and outside images, with the features of all their copies."""

    def __init__(self, name: str) -> None:
        self.name, self.images = name, list(collections.images(name))
        self.features, self.y = collections.load_default(name)
        order = np.random.default_rng(0).permutation(len(self.y))
        self.outside, self.pool = order[:OUTSIDE], order[OUTSIDE:]
        self.sides = np.array([max(self.images[row].shape[:2]) for row in self.pool])
        turns = copied_rows(len(self.pool))
        self.copied = np.concatenate(turns)
        self.copies = self.described(
            "copies",
            lambda: [
                altered_copy(self.images[row], recipes.FULL.side, turn)
                for turn, rows in enumerate(turns)
                for row in self.pool[rows]
            ],
        )
        self.columns = {"unaltered": self.features[self.outside]} | {
            title: self.described(title, partial(self.changed, title))
            for title in CHANGES
            if name in collections.PHOTOGRAPHS or title not in OF_PHOTOGRAPHS
        }

    def changed(self, title: str) -> list[np.ndarray]:
        images = (changed(self.images[row], title) for row in self.outside)
        return [within(each, self.sides.min(), self.sides.max()) for each in images]

    def described(self, title: str, make: Callable[[], list[np.ndarray]]) -> Features:
        path = collections.CACHE / f"{self.name}-altered-{title}.npz"
        if not path.exists():
            images = make()
            measured = np.stack([colour_texture.describe(each) for each in images])
            learned = backbone.load(threads=1, recipe=recipes.FULL).embed(images)
            np.savez(path, measured=measured, learned=learned)
        return Features(**np.load(path))

    def models(self, is_kept: np.ndarray, is_pretrained: bool, seeds: int):
        """For each seed: the pool's accuracy, and a function from features to both answers."""

        def seen(features: Features) -> Features:
            return features if is_pretrained else Features(features.measured)

        pool, theirs = self.pool[is_kept], is_kept[self.copied]
        index, places = build_index(seen(self.features[pool])), np.cumsum(is_kept) - 1
        copies = AlteredCopies(places[self.copied[theirs]], seen(self.copies[theirs]), self.sides)

        def answers(model, student, features: Features) -> tuple[Opinion, Opinion]:
            plain = model.predict_outside(index, seen(features))
            teacher = Opinion(model.classes, plain.probabilities, plain.unfamiliar)
            return teacher, student.revised(index, seen(features), teacher)

        for seed in range(seeds):
            point = next(replay(index, self.y[pool], np.arange(len(pool)), [LABELS], seed))
            model, rows = point.round.model, np.union1d(taught_rows(point.predicted()), copies.rows)
            targets = model.predict_outside(index, index.features[rows]).probabilities
            student = fit_student(index.in_space(model.leading_space), rows, targets, copies)
            yield (point.predicted() == self.y[pool]).mean(), partial(answers, model, student)


def show(title: str, values) -> None:
    print(f"  {title:<20}", *(f"{100 * each:9.1f}" for each in values), flush=True)


def table(trial: Trial, is_pretrained: bool) -> None:
    def measures(teacher: Opinion, final: Opinion) -> list[float]:
        answers = (each.class_ids[each.probabilities.argmax(axis=1)] for each in (teacher, final))
        right = [(each == trial.y[trial.outside]).mean() for each in answers]
        return [*right, final.probabilities.max(axis=1).mean(), final.unfamiliar.mean()]

    in_pool, asks = zip(*trial.models(trial.pool >= 0, is_pretrained, SEEDS), strict=True)
    runs = [[measures(*ask(column)) for column in trial.columns.values()] for ask in asks]
    print(" " * 22, *(f"{title:>9}" for title in trial.columns))
    show("in the pool", [np.mean(in_pool)])
    titles = "without a student", "accuracy", "mean confidence", "unfamiliar"
    for title, values in zip(titles, np.mean(runs, axis=0).T, strict=True):
        show(title, values)


def withheld(trial: Trial, is_pretrained: bool) -> None:
    shares = []
    for target in np.unique(trial.y):
        [(_, ask)] = trial.models(trial.y[trial.pool] != target, is_pretrained, 1)
        shares.append(ask(trial.features[trial.y == target])[1].unfamiliar.mean())
    show("flagged, by class", shares)
    show("their mean", [np.mean(shares)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("collections", nargs="*", default=COLLECTIONS)
    parser.add_argument("--withheld", action="store_true")
    options = parser.parse_args()
    with threadpool_limits(1):
        for each in map(Trial, options.collections):
            for kind in "pretrained", "built-in":
                print(f"{each.name}, {kind} features")
                (withheld if options.withheld else table)(each, kind == "pretrained")
