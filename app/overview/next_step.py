"""The one thing most worth doing next in a project."""

from dataclasses import dataclass

from terralabel.app.overview.progress import Counts


@dataclass(frozen=True)
class Step:
    advice: str
    button: str
    path: str
    role: str = "annotator"


def next_step(counts: Counts, importing: bool) -> Step:
    if counts.samples == 0 and not importing:
        return Step(
            "The pool is empty. Add a folder, a zip or loose images.", "Import", "/import", "admin"
        )
    if counts.samples and counts.unlabeled == 0:
        return Step("Every sample has been decided by a person.", "Export", "/export", "reviewer")
    if counts.labeled == 0:
        return Step(
            "Label the first samples. The model learns from each one.", "Start labeling", "/label"
        )
    return Step("Label the samples that the model will learn most from.", "Keep labeling", "/label")
