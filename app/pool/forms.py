"""How a project reads its samples, as the database has it."""

from sqlalchemy.orm import Session

from terralabel.app.pool.pictures import Radiometry
from terralabel.app.pool.reading import Reading
from terralabel.app.pool.tables import PoolForm
from terralabel.app.projects.tables import Project


def reading_of(db: Session, project: Project) -> Reading:
    radiometry, form = Radiometry(**project.radiometry), db.get(PoolForm, project.id)
    return Reading(radiometry, form.tile_size, form.columns) if form else Reading(radiometry)


def form_to_settle(db: Session, project: Project) -> PoolForm:
    form = db.get(PoolForm, project.id) or PoolForm(project_id=project.id, columns={})
    db.add(form)
    return form
