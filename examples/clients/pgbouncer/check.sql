-- What must hold after 8 clients have each run checkout.sql 25 times.
DO $$
BEGIN
    ASSERT (SELECT count(DISTINCT payment_id) = 200 FROM checkout), 'each checkout has its own payment ID';
    ASSERT (SELECT count(DISTINCT backend) BETWEEN 2 AND 3 AND count(DISTINCT (client, backend)) > 8 FROM checkout),
        'clients moved between the pooled connections';
    ASSERT NOT EXISTS (SELECT FROM checkout GROUP BY cart
                       HAVING count(DISTINCT order_id) <> 1 OR count(*) FILTER (WHERE is_new) <> 1),
        'each cart became one order, once';
    ASSERT (SELECT count(DISTINCT order_id) = count(DISTINCT cart) FROM checkout), 'no two carts share an order';
    ASSERT (SELECT count(*) = 200 FROM checkout JOIN id_gen.id_issue_log ON issued_value = payment_id::text
            WHERE issue_type = 'SUCCESS' AND request_id = 'client-' || client),
        'the log names the request behind each payment ID';
END
$$;

SELECT format('PgBouncer carried %s checkouts of %s orders over %s connections',
              count(*), count(DISTINCT order_id), count(DISTINCT backend))
FROM checkout;
