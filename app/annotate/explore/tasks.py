"""The job that lays the pool out on a plane."""

from functools import partial
from typing import Any

import numpy as np

from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.features.index import required_index
from terralabel.app.features.tables import PoolLayout
from terralabel.app.learning.spaces import leading_index
from terralabel.models.layout.plane import LINKS, lay_out, principal_plane

LAYOUT = "layout"
EDGE = 2**16 - 1


def plot_pool(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        record, old = required_index(db, project.id), db.get(PoolLayout, project.id)
        if old and old.uid == record.uid:
            return {"layout": record.uid}
    context.report(0, "Placing look-alikes together", always=True)
    index = leading_index(context.workspace, record)
    plane = context.call(
        partial(lay_out, neighbors=index.neighbors[:, :LINKS]), principal_plane(index.smoothed)
    )
    arrays = pack_arrays({"positions": (plane * EDGE).astype(np.uint16)})
    with context.write() as (db, project):
        db.merge(PoolLayout(project_id=project.id, uid=record.uid, arrays=arrays))
    return {"layout": record.uid}


TASKS = (Task(LAYOUT, "batch", plot_pool),)
