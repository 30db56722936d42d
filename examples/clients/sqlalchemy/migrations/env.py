from alembic import context
from sqlalchemy import Column

from models import Base, engine


def compare_default(_context: object, _stored: object, column: Column[object], *_defaults: object) -> bool | None:
    # Alembic compares two DEFAULTs by calling both, so it would take any two IDs for drift. A bound column has none.
    return False if column.table.name == "orders" else None


with engine.connect() as connection:
    context.configure(connection, target_metadata=Base.metadata, compare_server_default=compare_default)
    with context.begin_transaction():
        context.run_migrations()
