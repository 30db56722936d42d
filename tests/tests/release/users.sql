-- What users build on a release, beside its seed.sql.

-- Its keys refuse a repeat.
CREATE TABLE issued (namespace text, value text, id bigint, PRIMARY KEY (namespace, value), UNIQUE (namespace, id));
INSERT INTO issued SELECT namespace, value, id FROM printed WHERE scope IS NULL;

CREATE TABLE item (
    id      bigint PRIMARY KEY DEFAULT id_next_int64('segment.plain'),
    message bigint NOT NULL UNIQUE DEFAULT id_next_int64('snowflake.plain'),
    coupon  text NOT NULL UNIQUE DEFAULT id_next_string('code.default'),
    event   uuid NOT NULL UNIQUE DEFAULT id_next_uuid('uuidv7')
);
CREATE VIEW our_health AS SELECT * FROM id_gen.health;
CREATE VIEW our_stats AS SELECT * FROM id_gen.stats;
CREATE VIEW our_skus AS SELECT id, id_encode('segment.plain', id) AS sku FROM item;
GRANT SELECT, INSERT ON item TO plain;
UPDATE id_gen.id_namespace SET usage_role = 'plain' WHERE namespace = 'code.default';

-- Whatever the update creates must escape these.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO plain;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO plain;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO plain;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
