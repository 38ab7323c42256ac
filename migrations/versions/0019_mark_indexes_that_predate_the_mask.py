"""Mark indexes that predate the mask"""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "indexes",
        sa.Column("predates_mask", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
