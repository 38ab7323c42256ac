"""Add layouts"""

import sqlalchemy as sa
from alembic import op

revision = "tmp_grid2"
down_revision = "tmp_terrain"


def upgrade() -> None:
    op.create_table(
        "layouts",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("uid", sa.String(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_layouts_project_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_layouts")),
    )
