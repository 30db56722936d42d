from django.db import models
from django.db.models import Func, Value


class Product(models.Model):
    # With db_default, Django leaves the value to PostgreSQL and reads it back through RETURNING.
    id = models.BigIntegerField(primary_key=True, db_default=Func(Value("product.sku"), function="id_next_int64"))
    reference = models.TextField(unique=True, db_default=Func(Value("product.ref"), function="id_next_string"))
    name = models.TextField()


class Invoice(models.Model):
    tenant = models.TextField()
    issued_on = models.DateField()
    status = models.TextField(default="draft")
    # id_gen.number_column fills this in. The empty db_default has Django read it back after an INSERT.
    number = models.TextField(null=True, blank=True, unique=True, db_default=None)


class CreditNote(models.Model):
    invoice = models.ForeignKey(Invoice, on_delete=models.PROTECT)
    tenant = models.TextField()
    issued_on = models.DateField()
    number = models.TextField(unique=True, blank=True, db_default="")
