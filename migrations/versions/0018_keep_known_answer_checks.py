"""Keep known-answer checks"""

import sqlalchemy as sa
from alembic import op

from terralabel.app.core.column_types import INTEGER, TEXT

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "check_events",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("project_id", INTEGER, nullable=False),
        sa.Column("user_id", INTEGER, nullable=False),
        sa.Column("content_id", INTEGER, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("settled_by", INTEGER, nullable=True),
        sa.Column("class_id", INTEGER, nullable=True),
        sa.Column("target", TEXT, nullable=True),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("batch", TEXT, nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["class_id"], ["classes.id"], name=op.f("fk_check_events_class_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["content_id"],
            ["contents.id"],
            name=op.f("fk_check_events_content_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_check_events_project_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_check_events_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_check_events")),
        sqlite_autoincrement=True,
    )
    for columns in ["content_id", "user_id"], ["project_id", "user_id"]:
        op.create_index(f"ix_check_events_{'_'.join(columns)}", "check_events", columns)
    op.add_column(
        "projects", sa.Column("known_share", sa.Double(), server_default="0", nullable=False)
    )
