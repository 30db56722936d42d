from django.db import migrations, models
from django.db.models import Func, Value


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_namespaces")]

    operations = [
        migrations.CreateModel(
            name="Product",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        db_default=Func(Value("product.sku"), function="id_next_int64"),
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "reference",
                    models.TextField(db_default=Func(Value("product.ref"), function="id_next_string"), unique=True),
                ),
                ("name", models.TextField()),
            ],
        ),
    ]
