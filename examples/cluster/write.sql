-- Adds :rows products to a shard, each with an order. No statement mentions an ID.
WITH added AS (
    INSERT INTO sku (shard) SELECT :'shard' FROM generate_series(1, :rows) RETURNING id, shard
)
INSERT INTO orders (sku_id, shard) SELECT id, shard FROM added;
