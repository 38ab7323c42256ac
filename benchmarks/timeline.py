"""What neighbouring frames add to a recording's predictions.

python -m benchmarks.timeline [NAME ...]

Each case is two recordings. Labels are asked for in the first; the second has none, as a file that
is sent to `predict`. The cases that are marked untuned had no part in choosing the settings.
"""

import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.collections import DATA, images, load, true_classes
from terralabel.models.evaluation.simulation import replay
from terralabel.models.features.colour_texture import describe
from terralabel.models.learning import Labels, run_round
from terralabel.models.learning.contract import seen_share
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.temporal.ranges import runs
from terralabel.models.temporal.tracks import Track

FRAMES = 1500
LABELS = 60
RANGES, LONGEST_RANGE = 6, 30
SEEDS = range(3)


def stretches(rng, classes: int, mean: float):
    """A class and a length, endlessly. A mean of 0 gives frames in no order."""
    while True:
        yield rng.integers(classes), 1 + int(rng.exponential(mean))


def stills(name: str, mean: float, rng, common: float = 0):
    """Each frame is another picture of its stretch's class. `common` of them are of one class."""
    X, y = load(name)
    left, rows = [list(rng.permutation(np.flatnonzero(y == c))) for c in np.unique(y)], []
    for c, length in stretches(rng, len(left), mean):
        pile = left[0 if rng.random() < common else c]
        rows += [pile.pop() for _ in range(min(length, len(pile)))]
        if len(rows) >= min(FRAMES, 0.8 * len(y)):
            break
    return X[rows], y[rows]


def texture_drive(rng):
    """A camera moves over photographs of a material, half a frame at a time."""
    photos, y = list(images("kth_tips_grey")), true_classes("kth_tips_grey")
    photos = [np.asarray(Image.fromarray(photo).resize((128, 64))) for photo in photos]
    frames, truth = [], []
    for c, length in stretches(rng, 10, 20):
        ground = np.hstack([photos[at] for at in rng.choice(np.flatnonzero(y == c), length + 1)])
        frames += [describe(ground[:, 32 * at : 32 * at + 64]) for at in range(length)]
        truth += [c] * length
        if len(truth) >= FRAMES:
            break
    return np.array(frames), np.array(truth)


def with_masks(name: str):
    """A set's pictures in name order, each with its pixels' classes."""
    with zipfile.ZipFile(DATA / "pixels" / f"{name}.zip") as archive:
        for member in sorted(n for n in archive.namelist() if n.startswith("images/")):
            mask = archive.open(f"masks/{Path(member).stem}.png")
            picture = Image.open(archive.open(member)).convert("RGB")
            yield np.asarray(picture), np.asarray(Image.open(mask))


def seen(views):
    """Features of (picture, mask, top, left) windows, and the class that covers most of each."""
    frames, truth = [], []
    for picture, mask, top, left in views:
        window = np.s_[top : top + 64, left : left + 64]
        frames.append(describe(picture[window]))
        truth.append(np.bincount(mask[window].ravel(), minlength=2)[1:].argmax())
    return np.array(frames), np.array(truth)


def flight(name: str, rng):
    """A flight in lanes over an area of Dubai, half a frame at a time."""
    scenes = list(with_masks(name))
    return seen(
        (picture, mask, top, left)
        for picture, mask in (scenes[at] for at in rng.permutation(len(scenes)))
        for top in np.linspace(0, len(mask) - 64, 7).astype(int)
        for left in range(0, min(mask.shape[1], 800) - 64, 32)
    )


def street(rng):
    """CamVid's two drives, as narrow cameras see them that point at six places of the view."""
    drives = [*with_masks("camvid_a"), *with_masks("camvid_b")]
    places = rng.integers(np.subtract(drives[0][1].shape, 64), size=(6, 2))
    return seen((picture, mask, *place) for place in places for picture, mask in drives)


def sweep(rng):
    """A narrow camera sweeps across each of CamVid's views, a quarter of a frame at a time."""
    views = [*with_masks("camvid_a"), *with_masks("camvid_b")]
    tops = rng.integers(len(views[0][1]) - 64, size=len(views))
    return seen(
        (*views[at], tops[at], left)
        for at in rng.permutation(len(views))
        for left in range(0, views[at][1].shape[1] - 64, 16)
    )


CASES = {
    "EuroSAT, stretches of 4 frames": partial(stills, "eurosat", 4),
    "EuroSAT, stretches of 30": partial(stills, "eurosat", 30),
    "EuroSAT, slide show": partial(stills, "eurosat", 0),
    "EuroSAT, slide show mostly of one class": partial(stills, "eurosat", 0, common=0.8),
    "Drive over textures": texture_drive,
    "Flight over Dubai": partial(flight, "dubai_a"),
    "Flight over another area": partial(flight, "dubai_b"),
    "CamVid's streets": street,
    "Flowers, stretches of 10": partial(stills, "flowers", 10),
    "Untuned: sweeps across CamVid's views": sweep,
    "Untuned: CIFAR-10, stretches of 15": partial(stills, "cifar10", 15),
    "Untuned: CIFAR-10, slide show": partial(stills, "cifar10", 0),
}


def measure(X, y, seed: int) -> list[list[float]]:
    """A row without neighbours and a row with, each with the figures of the heading below."""
    index, rows = build_index(Features(X)), np.arange(len(y))
    first, second = np.split(rows, [2 * len(y) // 3])
    both = [Track(part, part.astype(float)) for part in (first, second)]
    brief = np.zeros(len(y), bool)
    for run in runs(y, rows, rows + 1):
        brief[run] = run.stop - run.start <= 2

    def judged(labels: Labels, tracks):
        turn = run_round(index, labels, free=[], count=0, tracks=tracks)
        right = turn.model.classes[turn.probabilities.argmax(axis=1)] == y
        claimed = seen_share(labels, len(set(y)), tracks) * turn.probabilities.max(axis=1)
        return np.ma.array([right, claimed], mask=[np.isin(rows, labels.rows)] * 2)

    asked, reranked = (
        next(replay(index, y, first, [LABELS], seed, tracks=each)).labels for each in ((), both)
    )
    ranged = np.union1d(asked.rows, first[: len(first) // 3])
    by_ranges = Labels(ranged, y[ranged], ~np.isin(ranged, asked.rows))
    rng, pieces = np.random.default_rng(seed), [first[r] for r in runs(y[first], first, first + 1)]
    odds = np.array([len(piece) for piece in pieces]) / len(first)
    chosen = rng.choice(len(pieces), min(RANGES, len(pieces)), replace=False, p=odds)
    few = np.sort(np.concatenate([pieces[at][:LONGEST_RANGE] for at in chosen]))
    by_few = Labels(few, y[few], np.ones(len(few), bool))
    is_sure = (judged(asked, ())[1] >= 0.9).filled(False)
    table = []
    for tracks, ranked in ((), asked), (both, reranked):
        right, claimed = judged(asked, tracks)
        right_by_ranges, claimed_by_ranges = judged(by_ranges, tracks)
        right_by_few, claimed_by_few = judged(by_few, tracks)
        figures = (
            right[first],
            right[second],
            claimed - right,
            right[brief & is_sure],
            judged(ranked, tracks)[0],
            claimed_by_ranges - right_by_ranges,
            claimed_by_few - right_by_few,
        )
        table.append([each.mean() if each.count() else np.nan for each in figures])
    return table


HEADING = f"""Without → with neighbours, in percent, from {LABELS} labels. The columns:
1. accuracy on the labeled recording, and 2. on the other; 3. mean confidence less accuracy;
4. accuracy on stretches of one or two frames, where the model alone is 90% sure;
5. accuracy on both, where the ranking uses neighbours too;
6. as 3, with a third of the first recording labeled by ranges;
7. as 3, with no labels but {RANGES} ranges of at most {LONGEST_RANGE} frames."""

if __name__ == "__main__":
    print(HEADING)
    for name, make in CASES.items():
        if any(word in name for word in sys.argv[1:]) or not sys.argv[1:]:
            tables = [measure(*make(np.random.default_rng(seed)), seed) for seed in SEEDS]
            pairs = 100 * np.nanmean(tables, axis=0).T
            print(f"{name:<40}", *(f"{a:5.1f} →{b:5.1f} " for a, b in pairs), flush=True)
