from django.db import models
from django.db.models import Func, Value


class Product(models.Model):
    # With db_default, Django leaves the value to PostgreSQL and reads it back through RETURNING.
    id = models.BigIntegerField(primary_key=True, db_default=Func(Value("product.sku"), function="id_next_int64"))
    reference = models.TextField(unique=True, db_default=Func(Value("product.ref"), function="id_next_string"))
    name = models.TextField()
