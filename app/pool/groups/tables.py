from sqlalchemy.orm import Mapped, mapped_column

from terralabel.app.core.database import Base
from terralabel.app.core.projects.tables import ProjectId


class Grouping(Base):
    """A rule: `folder`, `source`, `recording`, `field` or `sheet`. It also covers later imports."""

    __tablename__ = "groupings"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    by: Mapped[str]
    # For `folder`: 1 is the top folder, -1 the one that holds the file.
    level: Mapped[int | None]
    # For `sheet`: the name of the uploaded file. For `field`: that of the field.
    file: Mapped[str | None]


class ListedName(Base):
    """A row of the uploaded sheet. Its sample need not have been imported yet."""

    __tablename__ = "group_rows"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    group_name: Mapped[str]
