"""Turn folder names into labels. This happens only when the user asks for it."""

from pathlib import PurePosixPath

from sqlalchemy import exists, select

from terralabel.app.database import in_batches
from terralabel.app.jobs.context import JobContext
from terralabel.app.labeling.log import Entry, record
from terralabel.app.labeling.tables import Label
from terralabel.app.pool.tables import Sample
from terralabel.app.projects.classes import ensure_classes, load_classes


def folder_of(name: str) -> str:
    """The folder that directly holds the file; empty for a file at the top."""
    return PurePosixPath(name).parent.name.strip()


def label_by_folder(context: JobContext, source_ids: list[int], user_id: int) -> dict[str, int]:
    """Samples that have a label keep it. Identical images in different folders get none."""
    unlabeled = ~exists().where(Label.content_id == Sample.content_id)
    query = select(Sample.content_id, Sample.name).where(
        Sample.source_id.in_(source_ids), unlabeled
    )
    folders: dict[int, set[str]] = {}
    with context.read() as (db, _):
        for content_id, name in db.execute(query):
            if folder := folder_of(name):
                folders.setdefault(content_id, set()).add(folder)
    agreed = [(content_id, min(names)) for content_id, names in folders.items() if len(names) == 1]
    with context.write() as (db, project):
        classes = load_classes(db, project)
        ensure_classes(db, project, sorted({name for _, name in agreed if not classes.find(name)}))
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
    return {"labeled": labeled, "conflicting_folders": len(folders) - len(agreed)}
