from django.db import migrations


class Migration(migrations.Migration):
    operations = [
        # Going back keeps the namespaces, so no ID is issued again. Registering twice is harmless.
        migrations.RunSQL(
            [
                "SELECT id_gen.register('product.sku', 'SEGMENT', start_value => 30001)",
                "SELECT id_gen.register('product.ref', 'TYPEID', prefix => 'product')",
            ],
            reverse_sql=migrations.RunSQL.noop,
        ),
    ]
