from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("shop", "0002_product")]

    operations = [
        migrations.CreateModel(
            name="Invoice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tenant", models.TextField()),
                ("issued_on", models.DateField()),
                ("status", models.TextField(default="draft")),
                ("number", models.TextField(null=True, blank=True, unique=True, db_default=None)),
            ],
        ),
        migrations.CreateModel(
            name="CreditNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("invoice", models.ForeignKey("shop.invoice", on_delete=models.PROTECT)),
                ("tenant", models.TextField()),
                ("issued_on", models.DateField()),
                ("number", models.TextField(unique=True, blank=True, db_default="")),
            ],
        ),
        migrations.RunSQL(
            [
                """SELECT id_gen.register('invoice', 'GAPLESS',
                          options => '{"period": "year", "format": "{scope}/{yyyy}/{n:4}"}')""",
                """SELECT id_gen.number_column('shop_invoice', 'number', 'invoice', 'tenant', 'issued_on',
                          condition => $$NEW.status <> 'draft'$$)""",
                "SELECT id_gen.number_column('shop_creditnote', 'number', 'invoice', 'tenant', 'issued_on')",
            ],
            reverse_sql=[
                "SELECT id_gen.release('shop_invoice', 'number')",
                "SELECT id_gen.release('shop_creditnote', 'number')",
            ],
        ),
    ]
