"""Add vocabularies and comparisons"""

import sqlalchemy as sa
from alembic import op

revision = "tmp_methods"
down_revision = "tmp_review"


def upgrade() -> None:
    op.create_table(
        "comparisons",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("label_digest", sa.String(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_comparisons_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_comparisons")),
    )
    op.create_table(
        "vocabularies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("descriptor", sa.String(), nullable=False),
        sa.Column("pool_size", sa.Integer(), nullable=False),
        sa.Column("words", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_vocabularies_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_vocabularies")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("vocabularies", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_vocabularies_project_id"), ["project_id"], unique=False
        )
