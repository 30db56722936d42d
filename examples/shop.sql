-- A shop in which every ID comes from id_gen. Run it in an empty database:
--     psql -X -v ON_ERROR_STOP=1 -f examples/shop.sql
\set QUIET on
\pset footer off

CREATE EXTENSION id_gen;

DO $$
BEGIN
    -- The catalog: small numbers, which staff read out to each other.
    PERFORM id_gen.register('product.item', 'SEGMENT', start_value => 10001);
    PERFORM id_gen.register('product.spu',  'SEGMENT', start_value => 20001);
    PERFORM id_gen.register('product.sku',  'SEGMENT', start_value => 30001);
    -- Documents and events: they sort by time, and their prefix says what they are.
    PERFORM id_gen.register('supply.draft',   'ULID',   prefix => 'draft');
    PERFORM id_gen.register('supply.staging', 'ULID',   prefix => 'staging');
    PERFORM id_gen.register('supply.qc',      'ULID',   prefix => 'qc');
    PERFORM id_gen.register('event.outbox',   'UUIDV7', prefix => 'evt');
    -- What customers see: it has a check character, and does not give the sales volume away.
    PERFORM id_gen.register('trade.order',      'BUSINESS', prefix => 'ORD');
    PERFORM id_gen.register('trade.payment',    'BUSINESS', prefix => 'PAY', audit => true);
    PERFORM id_gen.register('trade.refund',     'BUSINESS', prefix => 'REF', audit => true);
    PERFORM id_gen.register('marketing.coupon', 'CODE');
    -- Running numbers: parcels may leave gaps, invoices may not.
    PERFORM id_gen.register('logistics.parcel', 'SERIAL',  prefix => 'PCL', options => '{"width": 5}');
    PERFORM id_gen.register('finance.invoice',  'GAPLESS', prefix => 'INV', options => '{"period": "year", "width": 6}');
    -- Keys that every service must spell alike.
    PERFORM id_gen.register('inventory.key', 'COMPOSITE', prefix => 'inv');
END
$$;

CREATE TABLE drafts (
    id     text PRIMARY KEY DEFAULT id_next_string('supply.draft'),
    -- Reserved now, so that labels can be printed before the product goes on sale.
    sku_id bigint NOT NULL UNIQUE DEFAULT id_next_int64('product.sku'),
    colour text NOT NULL,
    cents  integer NOT NULL
);
CREATE TABLE stagings (
    id       text PRIMARY KEY DEFAULT id_next_string('supply.staging'),
    draft_id text NOT NULL REFERENCES drafts
);
CREATE TABLE quality_checks (
    id         text PRIMARY KEY DEFAULT id_next_string('supply.qc'),
    staging_id text NOT NULL REFERENCES stagings,
    passed     boolean NOT NULL
);
CREATE TABLE products (
    id   bigint PRIMARY KEY DEFAULT id_next_int64('product.spu'),
    name text NOT NULL
);
CREATE TABLE items (
    id         bigint PRIMARY KEY DEFAULT id_next_int64('product.item'),
    product_id bigint NOT NULL REFERENCES products,
    seller     text NOT NULL
);
CREATE TABLE skus (
    id      bigint PRIMARY KEY DEFAULT id_next_int64('product.sku'),
    item_id bigint NOT NULL REFERENCES items,
    colour  text NOT NULL,
    cents   integer NOT NULL
);
CREATE TABLE inventory (
    key     text PRIMARY KEY,
    on_hand integer NOT NULL CHECK (on_hand >= 0)
);
CREATE TABLE coupons (
    code      text PRIMARY KEY DEFAULT id_next_string('marketing.coupon'),
    cents_off integer NOT NULL
);
CREATE TABLE orders (
    id       bigint PRIMARY KEY DEFAULT id_next_int64('trade.order'),
    order_no text NOT NULL UNIQUE,
    customer text NOT NULL,
    sku_id   bigint NOT NULL REFERENCES skus,
    coupon   text UNIQUE REFERENCES coupons,
    cents    integer NOT NULL
);
CREATE TABLE payments (
    payment_no text PRIMARY KEY DEFAULT id_next_string('trade.payment'),
    order_id   bigint NOT NULL REFERENCES orders,
    cents      integer NOT NULL
);
CREATE TABLE refunds (
    refund_no  text PRIMARY KEY DEFAULT id_next_string('trade.refund'),
    payment_no text NOT NULL REFERENCES payments,
    cents      integer NOT NULL
);
CREATE TABLE outbox (
    id       uuid PRIMARY KEY DEFAULT id_next_uuid('event.outbox'),
    topic    text NOT NULL,
    order_id bigint NOT NULL REFERENCES orders
);
CREATE TABLE parcels (
    parcel_no text PRIMARY KEY DEFAULT id_next_string('logistics.parcel'),
    order_id  bigint NOT NULL REFERENCES orders
);
CREATE TABLE invoices (
    seller     text,
    invoice_no text,
    order_id   bigint NOT NULL REFERENCES orders,
    PRIMARY KEY (seller, invoice_no)
);

DO $$
BEGIN
    PERFORM id_gen.derive('orders', 'order_no', 'trade.order', from_column => 'id');
    PERFORM id_gen.freeze_key('orders', 'order_no');
END
$$;

-- One request makes one order, however often it is sent.
CREATE FUNCTION checkout(buyer text, request_id text, sku bigint, typed_coupon text DEFAULT NULL,
                         OUT order_no text, OUT is_new boolean) LANGUAGE plpgsql AS $$
DECLARE
    -- Decoding forgives spaces and lower case, and refuses a mistyped code.
    coupon_code text := id_encode('marketing.coupon', id_decode('marketing.coupon', typed_coupon));
    stock_key text := id_compose('inventory.key', 'sku', sku::text, 'global');
    new_id bigint;
BEGIN
    SELECT claim.id, claim.value, claim.is_new INTO new_id, order_no, is_new
    FROM id_claim('trade.order', id_idempotency_key(buyer, request_id),
                  request_hash => id_idempotency_key(sku::text, coupon_code)) claim;
    IF is_new THEN
        INSERT INTO orders (id, customer, sku_id, coupon, cents)
        VALUES (new_id, buyer, sku, coupon_code,
                (SELECT cents FROM skus WHERE id = sku) - coalesce((SELECT cents_off FROM coupons WHERE code = coupon_code), 0));
        UPDATE inventory SET on_hand = on_hand - 1 WHERE key = stock_key;
        INSERT INTO outbox (topic, order_id) VALUES ('order.placed', new_id);
    END IF;
END
$$;

-- The outbox delivers at least once, and the warehouse packs exactly once.
CREATE FUNCTION pack(event outbox) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT id_consume_once('warehouse', event.id::text) THEN
        RETURN false;
    END IF;
    INSERT INTO parcels (order_id) VALUES (event.order_id);
    RETURN true;
END
$$;

-- Each seller has a series of its own.
CREATE FUNCTION invoice(placed orders) RETURNS text LANGUAGE sql AS $$
    INSERT INTO invoices
    SELECT seller, id_next_string('finance.invoice', scope => seller), placed.id
    FROM skus JOIN items ON items.id = item_id WHERE skus.id = placed.sku_id
    RETURNING invoice_no
$$;

\echo '== Drafts, each with its SKU reserved'
INSERT INTO drafts (colour, cents) VALUES ('black', 4900), ('mint', 4900), ('white', 5200);
SELECT id AS draft, sku_id, colour FROM drafts ORDER BY id;

\echo '== Staging and quality checks'
INSERT INTO stagings (draft_id) SELECT id FROM drafts ORDER BY id;
INSERT INTO quality_checks (staging_id, passed)
SELECT stagings.id, colour <> 'mint' FROM stagings JOIN drafts ON drafts.id = draft_id ORDER BY stagings.id;
CREATE VIEW inspected AS
    SELECT stagings.id AS staging, quality_checks.id AS quality_check, passed, sku_id, colour, cents
    FROM quality_checks JOIN stagings ON stagings.id = staging_id JOIN drafts ON drafts.id = draft_id;
SELECT staging, quality_check, colour, passed FROM inspected ORDER BY staging;

\echo '== The catalog: what passed keeps the SKU of its draft'
INSERT INTO products (name) VALUES ('Kettle') RETURNING id AS kettle \gset
INSERT INTO items (product_id, seller) VALUES (:kettle, 'north') RETURNING id AS north \gset
INSERT INTO items (product_id, seller) VALUES (:kettle, 'south') RETURNING id AS south \gset
INSERT INTO skus SELECT sku_id, :north, colour, cents FROM inspected WHERE passed;
INSERT INTO skus (item_id, colour, cents) VALUES (:south, 'steel', 6100);
INSERT INTO inventory SELECT id_compose('inventory.key', 'sku', id::text, 'global'), 10 FROM skus;
SELECT products.id AS spu, name, items.id AS item, seller, skus.id AS sku, colour
FROM skus JOIN items ON items.id = item_id JOIN products ON products.id = product_id ORDER BY sku;

\echo '== Coupons'
INSERT INTO coupons (cents_off) VALUES (500), (1000), (1500) RETURNING *;
SELECT lower(regexp_replace(code, '(....)(?=.)', '\1 ', 'g')) AS typed_coupon FROM coupons WHERE cents_off = 500 \gset

\echo '== Checkout: a retry gets the first order back'
SELECT * FROM checkout('customer-1', 'request-1', 30001, :'typed_coupon') \gset first_
SELECT 'first try' AS request, :'first_order_no' AS order_no, :'first_is_new'::boolean AS is_new
UNION ALL SELECT 'its retry', * FROM checkout('customer-1', 'request-1', 30001, :'typed_coupon')
UNION ALL SELECT 'another', * FROM checkout('customer-2', 'request-1', 30004)
UNION ALL SELECT 'another', * FROM checkout('customer-2', 'request-2', 30003);

\echo '== Orders'
SELECT * FROM orders ORDER BY id;

\echo '== Inventory'
SELECT * FROM inventory ORDER BY key;

\echo '== Payments'
INSERT INTO payments (order_id, cents) SELECT id, cents FROM orders ORDER BY id RETURNING *;

\echo '== A refund, for an order number as the customer typed it'
SELECT lower(regexp_replace(:'first_order_no', '(.....)(?=.)', '\1-', 'g')) AS typed_order \gset
INSERT INTO refunds (payment_no, cents)
SELECT payment_no, cents FROM payments WHERE order_id = id_decode('trade.order', :'typed_order')
RETURNING :'typed_order' AS typed, *;

\echo '== The outbox, delivered twice'
SELECT id AS event, id_time(id) AS at, topic, pack(outbox) AS packed, pack(outbox) AS packed_again FROM outbox ORDER BY id;

\echo '== Parcels'
SELECT parcel_no, order_no FROM parcels JOIN orders ON orders.id = order_id ORDER BY parcel_no;

\echo '== Invoices: a rollback leaves no gap'
BEGIN;
SELECT invoice(orders) AS abandoned FROM orders WHERE order_no = :'first_order_no' \gset
ROLLBACK;
SELECT count(invoice(orders)) AS invoiced FROM orders \gset
SELECT seller, invoice_no, order_no FROM invoices JOIN orders ON orders.id = order_id ORDER BY seller, invoice_no;

\echo '== The audit trail of the money'
SELECT namespace, issued_value, caller FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' ORDER BY created_at;

\echo '== What was issued'
SELECT namespace, generator_type, issued FROM id_gen.stats JOIN id_gen.id_namespace USING (namespace) ORDER BY namespace;
