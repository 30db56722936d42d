\echo The first orders of each shard, merged in the warehouse:
SELECT shard, id, order_no, receipt_no, sku_id
FROM (SELECT *, row_number() OVER (PARTITION BY shard ORDER BY id) AS place FROM orders) numbered
WHERE place <= 3
ORDER BY shard, id;

SELECT coalesce(shard, 'both') AS shard, count(*) AS orders, count(DISTINCT id) AS ids,
       count(DISTINCT order_no) AS order_nos, count(DISTINCT receipt_no) AS receipt_nos, count(DISTINCT sku_id) AS skus
FROM orders
GROUP BY ROLLUP (shard)
ORDER BY orders.shard;
