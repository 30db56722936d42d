-- A pgbench script. With only 20 carts, most checkouts are retries, from any client.
\set cart random(1, 20)
BEGIN;
-- LOCAL, since the next transaction on this server connection is another client's.
SET LOCAL id_gen.request_id = 'client-:client_id';
INSERT INTO checkout (client, cart, order_id, is_new)
SELECT :client_id, :cart, id, is_new FROM id_claim('trade.order', 'cart-:cart');
COMMIT;
