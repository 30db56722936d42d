-- The coordinator is an ordinary database with id_gen. Namespaces are registered here, once.
CREATE EXTENSION id_gen;
SELECT id_gen.register('product.sku', 'SEGMENT', step => 100) AS sku,
       id_gen.register('trade.order', 'BUSINESS', prefix => 'ORD') AS "order",
       id_gen.register('trade.receipt', 'SERIAL', prefix => 'RCP') AS receipt;

-- The role that the shards connect as.
CREATE ROLE shard LOGIN;
SELECT id_gen.grant_member('shard');
