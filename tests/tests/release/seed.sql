-- What scripts/freeze-release dumps: namespaces of every kind, and a record of what they issued.

SELECT id_gen.register('segment.plain', 'SEGMENT', prefix => 'sku', start_value => 30001, max_capacity => 1000000000);
SELECT id_gen.register('segment.bare', 'SEGMENT', audit => true);
SELECT id_gen.register('segment.hidden', 'SEGMENT', prefix => 'user', expose_scope => 'EXTERNAL');
SELECT id_gen.register('snowflake.plain', 'SNOWFLAKE', prefix => 'msg');
SELECT id_gen.register('snowflake.js53', 'SNOWFLAKE', prefix => 'room', expose_scope => 'MIXED', options => '{"layout": "js53"}');
SELECT id_gen.register('snowflake.custom', 'SNOWFLAKE',
                       options => '{"layout": "epoch=1577836800000 tick=10 time=39 sequence=8 worker=16"}');
SELECT id_gen.register('business.hidden', 'BUSINESS', prefix => 'ORD');
SELECT id_gen.register('business.plain', 'BUSINESS', prefix => 'PAY', expose_scope => 'INTERNAL',
                       options => '{"time_zone": "Asia/Shanghai"}');
SELECT id_gen.register('code.default', 'CODE', prefix => 'CPN');
SELECT id_gen.register('code.long', 'CODE', options => '{"length": 13}');
SELECT id_gen.register('code.short', 'CODE', options => '{"length": 8}');
SELECT id_gen.register('serial.day', 'SERIAL', prefix => 'QC');
SELECT id_gen.register('serial.month', 'SERIAL', options => '{"period": "month", "width": 6, "time_zone": "Europe/Berlin"}');
SELECT id_gen.register('gapless.never', 'GAPLESS', prefix => 'INV', options => '{"period": "never"}');
SELECT id_gen.register('gapless.year', 'GAPLESS', prefix => 'CRN', options => '{"period": "year", "width": 5}');
SELECT id_gen.register('segment.formatted', 'SEGMENT', options => '{"format": "C-{n:6}{luhn}"}', cache => 10);
SELECT id_gen.register('segment.digits', 'SEGMENT', expose_scope => 'EXTERNAL', options => '{"alphabet": "digits"}');
SELECT id_gen.register('business.spoken', 'BUSINESS', prefix => 'RMA', options => '{"alphabet": "crockford"}');
SELECT id_gen.register('code.rotated', 'CODE', options => '{"alphabet": "no_vowels", "length": 16}');
SELECT id_gen.rotate_key('code.rotated') FROM generate_series(1, 2);
SELECT id_gen.register('serial.formatted', 'SERIAL', options => '{"period": "year", "format": "发票{yyyy}第{n}号"}');
SELECT id_gen.register('gapless.fiscal', 'GAPLESS',
                       options => '{"period": "year", "fiscal_year_start": "04-01", "format": "INV/{yyyy}-{yy+1}/{n:5}"}');
SELECT id_gen.register('ulid', 'ULID', prefix => 'draft');
SELECT id_gen.register('uuidv7', 'UUIDV7', prefix => 'evt');
SELECT id_gen.register('uuidv4', 'UUIDV4', prefix => 'token');
SELECT id_gen.register('typeid', 'TYPEID', prefix => 'cart');
SELECT id_gen.register('ksuid', 'KSUID', prefix => 'op');
SELECT id_gen.register('composite', 'COMPOSITE', prefix => 'inv', options => '{"separator": "/"}');

CREATE TABLE printed (
    namespace  text NOT NULL,
    scope      text,
    value      text COLLATE "C" NOT NULL,
    id         bigint,
    uuid       uuid,
    issued_at  timestamptz,
    printed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
INSERT INTO printed (namespace, value)
SELECT namespace, id_next_string(namespace) FROM id_gen.id_namespace, generate_series(1, 3)
WHERE generator_type <> 'COMPOSITE' ORDER BY namespace;
INSERT INTO printed (namespace, scope, value)
SELECT 'gapless.never', 'tenant', id_next_string('gapless.never', 'tenant') FROM generate_series(1, 5);
INSERT INTO printed (namespace, value) VALUES ('composite', id_compose('composite', 'sku', '30001'));

UPDATE printed SET id = id_decode(namespace, value) WHERE namespace LIKE '%.%';
UPDATE printed SET uuid = id_to_uuid(value) WHERE namespace IN ('ulid', 'uuidv7', 'uuidv4', 'typeid');
UPDATE printed SET issued_at = id_time(value) WHERE namespace IN ('ulid', 'uuidv7', 'typeid', 'ksuid');

CREATE TABLE claimed AS
    SELECT namespace, id, value FROM unnest(ARRAY['business.hidden', 'ulid']) AS namespace,
                                     id_claim(namespace, id_idempotency_key('customer', NULL, 'cart'), 'request');
SELECT id_consume_once('billing', 'event');

CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT id_next_int64('business.hidden'), order_no text NOT NULL UNIQUE);
SELECT id_gen.derive('orders', 'order_no', 'business.hidden', from_column => 'id');
SELECT id_gen.freeze_key('orders', 'id');
INSERT INTO orders DEFAULT VALUES;

-- An ended lease, so that the history has a row too.
SELECT id_gen.switch_worker();
