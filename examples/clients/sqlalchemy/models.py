from datetime import date
from uuid import UUID

from sqlalchemy import BigInteger, FetchedValue, Text, create_engine, func
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# libpq reads the host, port, user and database from its own environment variables.
engine = create_engine("postgresql+psycopg://")


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, server_default=func.id_next_int64("trade.order"))
    # The trigger that id_gen.derive adds fills this in; FetchedValue has SQLAlchemy read it back.
    order_no: Mapped[str] = mapped_column(Text, unique=True, server_default=FetchedValue())
    event_id: Mapped[UUID] = mapped_column(server_default=func.id_next_uuid("trade.event"))
    customer: Mapped[str] = mapped_column(Text)


class Invoice(Base):
    __tablename__ = "invoice"
    # Reads the number back through RETURNING, after an UPDATE too.
    __mapper_args__ = {"eager_defaults": True}

    id: Mapped[int] = mapped_column(primary_key=True)
    tenant: Mapped[str] = mapped_column(Text)
    issued_on: Mapped[date]
    status: Mapped[str] = mapped_column(Text, default="draft")
    number: Mapped[str | None] = mapped_column(
        Text, unique=True, server_default=FetchedValue(), server_onupdate=FetchedValue()
    )
