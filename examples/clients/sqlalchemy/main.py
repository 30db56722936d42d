"""Migrates with Alembic, then saves orders whose IDs and numbers come from the database."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import Order, engine


def main() -> None:
    config = Config(Path(__file__).with_name("alembic.ini"))
    command.upgrade(config, "head")
    command.check(config)

    with Session(engine) as session:
        opening = session.scalars(select(Order)).one()
        first, second = Order(customer="first"), Order(customer="second")
        session.add_all([first, second])
        session.flush()

        assert opening.id < first.id < second.id, (opening.id, first.id, second.id)
        assert first.event_id.version == 7, first.event_id
        assert first.order_no.startswith("ORD"), first.order_no

        # As a customer might type it.
        typed = f"{first.order_no[:11]} {first.order_no[11:]}".lower()
        found = session.scalars(select(Order).where(Order.id == func.id_decode("trade.order", typed))).one()
        assert found is first

        session.commit()
        print(f"SQLAlchemy saved order {first.id}, {first.order_no}")


if __name__ == "__main__":
    main()
