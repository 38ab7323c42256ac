"""Store the classes that a source itself gives, by its folders or its label column."""

from collections.abc import Iterable

from sqlalchemy import select

from terralabel.app.database import in_batches
from terralabel.app.jobs.context import JobContext
from terralabel.app.labeling.log import Entry, record
from terralabel.app.labeling.tables import Label
from terralabel.app.projects.classes import ensure_classes, load_classes


def label_contents(
    context: JobContext, classes_of: Iterable[tuple[int, str]], user_id: int
) -> tuple[int, int]:
    """How many were labeled, and how many were not because their copies disagree.

    Content that has a label keeps it.
    """
    with context.read() as (db, project):
        decided = set(db.scalars(select(Label.content_id).filter_by(project_id=project.id)))
    given: dict[int, dict[str, str]] = {}
    for content_id, name in classes_of:
        if content_id not in decided:
            given.setdefault(content_id, {}).setdefault(name.casefold(), name)
    agreed = [(id_, min(names.values())) for id_, names in given.items() if len(names) == 1]
    with context.write() as (db, project):
        classes = load_classes(db, project)
        names = sorted({name for _, name in agreed})
        ensure_classes(db, project, [name for name in names if not classes.find(name)])
    batch, labeled = f"import-{context.job_id}", 0
    for pairs in in_batches(agreed, 1_000):
        with context.write() as (db, project):
            classes = load_classes(db, project)
            entries = [
                Entry(
                    f"{batch}-{id_}",
                    "label",
                    id_,
                    classes.named(name).id,
                    how="import",
                    batch=batch,
                )
                for id_, name in pairs
            ]
            labeled += record(db, project, user_id, entries)
    return labeled, len(given) - len(agreed)
