"""Read a collection with its true classes, by way of the same import that the server runs."""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import select

from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.jobs.foreground import run_to_end
from terralabel.app.core.projects.actions import create_project
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace, open_workspace
from terralabel.app.errors import Problem
from terralabel.app.exchange.imports.actions import start_import
from terralabel.app.features.embeddings.actions import start_pretrained
from terralabel.app.features.feature_set import feature_set
from terralabel.app.features.index import has_images, newest_index, required_index, stored_features
from terralabel.app.labels.current import training_labels
from terralabel.app.readers.options import Options
from terralabel.app.readers.storage.places import place_at
from terralabel.models.arrays import Integers
from terralabel.models.neighbors.embedding import Features


def read_collection(
    source: Path, options: Options | None = None
) -> tuple[Features, Integers, list[str]]:
    """Features and true classes of the distinct samples that have one. Nothing is kept.

    The titles of the feature sets come third.
    """
    place = place_at(source)
    # Windows keeps the index's files, which this process still has open.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as cleanup:
        workspace = open_workspace(Path(folder), on_sqlite=True)
        cleanup.callback(workspace.engine.dispose)
        with workspace.write() as db:
            project = create_project(db, "simulation")
            admin = first_admin(db).id
            job = start_import(
                workspace,
                db,
                project,
                [place],
                options=options,
                labels_by=admin,
                column_labels_by=admin,
            )
        result = run_to_end(workspace, job)
        with workspace.read() as db:
            project = db.scalars(select(Project)).one()
            record = newest_index(db, project.id)
            if record is None:
                first = next(iter(result["rejections"]), None)
                cause = f" {first['name']}: {first['reason']}." if first else ""
                raise Problem(f"{source} holds no samples.{cause}")
            truth = training_labels(db, project, record.size)
        if len(np.unique(truth.classes)) < 2:
            raise Problem(
                f"{source} does not give two or more true classes. Put each class's images in a "
                "folder, or give the table a column named class or label."
            )
        if project.features == "auto" and has_images(project):
            _embed(workspace, project)
        order = np.argsort(truth.rows)
        with workspace.read() as db:
            record = required_index(db, project.id)
            features = stored_features(db, record, truth.rows[order])
    return features, truth.classes[order], [feature_set(key).title for key in record.feature_sets]


def _embed(workspace: Workspace, project: Project) -> None:
    """The whole pool: a trial on a part of it would read true classes that nobody asked for."""
    with workspace.write() as db:
        job = start_pretrained(db, project, workspace.settings.backbone)
    try:
        run_to_end(workspace, job)
    except Problem as cause:
        print(
            f"Going on with the built-in features alone. {cause}\n"
            "To supply a pretrained model, put its path in TERRALABEL_BACKBONE.",
            file=sys.stderr,
        )
