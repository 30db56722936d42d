"""Creates a table whose rows are numbered once they are no drafts."""

import sqlalchemy as sa
from alembic import op

revision = "create_invoice"
down_revision = "create_orders"


def upgrade() -> None:
    op.create_table(
        "invoice",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("issued_on", sa.Date, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("number", sa.Text, unique=True),
    )
    op.get_bind().exec_driver_sql(
        """SELECT id_gen.register('invoice', 'GAPLESS',
                  options => '{"period": "year", "format": "{scope}/{yyyy}/{n:4}"}')"""
    )
    op.execute(
        """SELECT id_gen.number_column('invoice', 'number', 'invoice', 'tenant', 'issued_on',
                  condition => $$NEW.status <> 'draft'$$)"""
    )


def downgrade() -> None:
    op.drop_table("invoice")
