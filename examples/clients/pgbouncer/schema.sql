SELECT id_gen.register('trade.order', 'SNOWFLAKE');
SELECT id_gen.register('trade.payment', 'SEGMENT', audit => true);

CREATE TABLE checkout (
    client     integer NOT NULL,
    cart       integer NOT NULL,
    order_id   bigint NOT NULL,
    is_new     boolean NOT NULL,
    payment_id bigint PRIMARY KEY DEFAULT id_next_int64('trade.payment'),
    backend    integer NOT NULL DEFAULT pg_backend_pid()
);
