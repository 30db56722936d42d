"""Migrates with Alembic, then saves orders whose IDs and numbers come from the database."""

from datetime import date
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from models import Invoice, Order, engine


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


def invoices() -> None:
    day = date(2025, 3, 1)
    with Session(engine) as session, session.begin():
        draft = Invoice(tenant="acme", issued_on=day)
        session.add(draft)
        session.flush()
        assert [draft.number] == [None], draft.number

        draft.status = "posted"
        session.flush()
        assert draft.number == "acme/2025/0001", draft.number

        credit = Invoice(tenant="acme", issued_on=day, status="credit note")
        imported = Invoice(tenant="zenith", issued_on=day, status="posted", number="zenith/2025/0040")
        session.add_all([credit, imported])
        session.flush()
        after_import = Invoice(tenant="zenith", issued_on=day, status="posted")
        session.add(after_import)
        session.flush()
        assert (credit.number, after_import.number) == ("acme/2025/0002", "zenith/2025/0041")

    command.check(Config(Path(__file__).with_name("alembic.ini")))
    with engine.connect() as connection:
        audit = text("SELECT scope, last_number, stored, missing::text FROM id_gen.series('invoice', 'number')")
        assert [tuple(row) for row in connection.execute(audit)] == [("acme", 2, 2, "{}"), ("zenith", 41, 2, "{}")]


if __name__ == "__main__":
    main()
    invoices()
