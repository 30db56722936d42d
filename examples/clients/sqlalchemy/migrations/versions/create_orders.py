"""Registers two namespaces, and creates a table that uses them."""

import sqlalchemy as sa
from alembic import op

revision = "create_orders"
down_revision = None


def upgrade() -> None:
    op.execute("SELECT id_gen.register('trade.order', 'BUSINESS', prefix => 'ORD')")
    op.execute("SELECT id_gen.register('trade.event', 'UUIDV7')")
    orders = op.create_table(
        "orders",
        sa.Column("id", sa.BigInteger, primary_key=True, server_default=sa.func.id_next_int64("trade.order")),
        sa.Column("order_no", sa.Text, nullable=False, unique=True),
        sa.Column("event_id", sa.Uuid, nullable=False, server_default=sa.func.id_next_uuid("trade.event")),
        sa.Column("customer", sa.Text, nullable=False),
    )
    op.execute("SELECT id_gen.derive('orders', 'order_no', 'trade.order', from_column => 'id')")
    # A migration can issue from a namespace that it has not yet committed.
    op.bulk_insert(orders, [{"customer": "opening balance"}])


def downgrade() -> None:
    # The namespaces stay, with the key that printed order numbers depend on.
    op.drop_table("orders")
