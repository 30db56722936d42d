-- The shop's tables, on each shard and in the warehouse. Each ID is a key, so a collision would stop replication.
CREATE TABLE sku (
    id    bigint PRIMARY KEY,
    shard text NOT NULL
);
CREATE TABLE orders (
    id         bigint PRIMARY KEY,
    order_no   text NOT NULL UNIQUE,
    receipt_no text NOT NULL UNIQUE,
    sku_id     bigint NOT NULL REFERENCES sku,
    shard      text NOT NULL
);
