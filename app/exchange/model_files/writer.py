"""Write a model version as a model file."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.core.zip_stream import Member, zip_stream
from terralabel.app.features.index import load_index
from terralabel.app.features.tables import IndexRecord
from terralabel.app.learning.header import HEADER, Header
from terralabel.app.learning.stored_models import (
    exported,
    exported_student,
    header_of,
    vocabularies_of,
)
from terralabel.app.learning.versions import usable_version
from terralabel.models.arrays import Arrays, with_prefix


def write_model(workspace: Workspace, project_id: int, number: int | None) -> Iterator[bytes]:
    """Without a number, the version that the server answers with."""
    with workspace.read() as db:
        version = usable_version(db, db.get_one(Project, project_id), number)
        header, record = header_of(db, version), db.get_one(IndexRecord, version.index_id)
        words = vocabularies_of(db, [*header.extractors, *version.descriptors])
    index = load_index(workspace, record)
    # The pool's own features are most of an index, and say nothing about a new sample.
    arrays = with_prefix("index", replace(index, features=index.features[:0]).to_arrays())
    arrays |= {**with_prefix("words", words), **exported(workspace, version)}
    arrays |= exported_student(workspace, version)
    return zip_stream(_members(header, arrays))


def _members(header: Header, arrays: Arrays) -> Iterator[Member]:
    yield Member(HEADER, header.model_dump_json(indent=2).encode())
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        yield Member(f"{name}.npy", buffer.getvalue(), compress=array.dtype.kind != "f")
