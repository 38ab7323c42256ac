from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.core.projects.access import Admin
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.groups.api import describe
from terralabel.app.pool.groups.membership import folder_at
from terralabel.app.pool.recordings import has_recording
from terralabel.app.pool.tables import Content, Sample

router = APIRouter(prefix="/projects/{slug}")

EXAMPLES = 500
LISTED = 200


@router.get("/groups")
def groups_page(access: Admin) -> Response:
    # The order of digests is a random one, so the examples come from all over the pool.
    drawn = select(Sample.name).join(Content).where(Content.project_id == access.project.id)
    with access.read() as db:
        grouping, groups = describe(db, access.project)
        names = db.scalars(drawn.order_by(Content.digest).limit(EXAMPLES)).all()
        fields, recorded = field_names(db, access.project), has_recording(db, access.project)
    depth = max((name.count("/") for name in names), default=0)
    levels = {
        level: sorted({folder_at(name, level) for name in names} - {""})
        for level in [*range(1, depth + 1), *[-1] * (depth > 1)]
    }
    largest = sorted(groups, key=lambda group: -group.samples)[:LISTED]
    return access.render(
        "pool/groups/groups.html",
        grouping=grouping,
        groups=largest,
        levels=levels,
        fields=fields,
        recorded=recorded,
    )
