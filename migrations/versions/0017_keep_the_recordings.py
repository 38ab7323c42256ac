"""Keep the recordings that frames come from"""

import sqlalchemy as sa
from alembic import op

from terralabel.app.core.column_types import INTEGER, JSON, TEXT

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "recordings",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", INTEGER, nullable=False),
        sa.Column("source_id", INTEGER, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("stamp", TEXT, nullable=False),
        sa.Column("topic", TEXT, nullable=True),
        sa.Column("every", sa.Double(), nullable=False),
        sa.Column("duration", sa.Double(), nullable=False),
        sa.Column("start", sa.Double(), nullable=False),
        sa.Column("width", INTEGER, nullable=False),
        sa.Column("height", INTEGER, nullable=False),
        sa.Column("passed_over", INTEGER, nullable=False),
        sa.Column("notes", JSON, nullable=False),
        sa.Column("stretches", JSON, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_recordings_project_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name=op.f("fk_recordings_source_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recordings")),
        sa.UniqueConstraint("source_id", "name", name=op.f("uq_recordings_source_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_recordings_project_id", "recordings", ["project_id"])
