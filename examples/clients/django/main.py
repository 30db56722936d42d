"""Migrates, then saves rows whose IDs come from the database."""

import os
from datetime import date

import django
from django.core.management import call_command
from django.db import connection


def main() -> None:
    # Models can be imported only after django.setup().
    from shop.models import Product

    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    call_command("migrate", verbosity=0)

    kettle = Product.objects.create(name="Kettle")
    assert kettle.id == 30001, kettle.id
    assert kettle.reference.startswith("product_"), kettle.reference
    assert Product.objects.get(reference=kettle.reference) == kettle

    # Django 5.2's bulk_create reads back every db_default but a primary key's, so take those IDs first.
    with connection.cursor() as cursor:
        cursor.execute("SELECT unnest(id_next_batch_int64('product.sku', 3))")
        cups = Product.objects.bulk_create(Product(id=sku, name="Cup") for (sku,) in cursor.fetchall())
    assert [cup.id for cup in cups] == [30002, 30003, 30004], cups
    assert kettle.reference < cups[0].reference < cups[1].reference < cups[2].reference

    # The namespace outlives the table.
    call_command("migrate", "shop", "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    teapot = Product.objects.create(name="Teapot")
    assert teapot.id > cups[-1].id, teapot.id

    print(f"Django saved product {kettle.id}, {kettle.reference}")


def invoices() -> None:
    from shop.models import CreditNote, Invoice

    day = date(2025, 3, 1)
    draft = Invoice(tenant="acme", issued_on=day)
    draft.full_clean()
    draft.save()
    assert not Invoice.objects.filter(number__isnull=False).exists()

    draft.status = "posted"
    draft.save()
    # This writes back the NULL that the object still has, and the number stays.
    draft.save()
    draft.refresh_from_db()
    assert draft.number == "acme/2025/0001", draft.number

    credit = CreditNote(invoice=draft, tenant="acme", issued_on=day)
    credit.full_clean()
    credit.save()
    assert credit.number == "acme/2025/0002", credit.number

    Invoice.objects.create(tenant="zenith", issued_on=day, status="posted", number="zenith/2025/0040")
    after_import = Invoice.objects.create(tenant="zenith", issued_on=day, status="posted")
    assert after_import.number == "zenith/2025/0041", after_import.number

    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("SELECT scope, last_number, stored, missing::text FROM id_gen.series('shop_invoice', 'number')")
        assert cursor.fetchall() == [("acme", 2, 2, "{}"), ("zenith", 41, 2, "{}")]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    main()
    invoices()
