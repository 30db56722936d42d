-- A shard has id_gen.coordinator in its postgresql.conf, and takes its namespaces and keys from there.
CREATE EXTENSION id_gen;
SELECT id_gen.sync_namespaces();

\ir tables.sql
ALTER TABLE sku ALTER id SET DEFAULT id_next_int64('product.sku');
ALTER TABLE orders ALTER id SET DEFAULT id_next_int64('trade.order'),
                   ALTER receipt_no SET DEFAULT id_next_string('trade.receipt');
SELECT id_gen.derive('orders', 'order_no', 'trade.order', from_column => 'id');

-- The shop's tables only: two shards' id_gen tables must never be merged.
CREATE PUBLICATION shop FOR TABLE sku, orders;
