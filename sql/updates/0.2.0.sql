-- What changes in the tables of 0.2.0. The functions, views and triggers are then replaced from the install script.

-- Any table can be published, so the tables hold each secret key wrapped under one key of this database. That one lies in a
-- materialized view, which no publication takes in, and logical decoding skips its row. As the view counts as not
-- populated, no query reads it. Standbys and copies of the files have it, and a restore makes its own.
CREATE FUNCTION id_gen._refuse_refresh() RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RAISE restrict_violation USING
        MESSAGE = 'refreshing id_gen._wrapping_key would destroy every secret key', HINT = 'Leave schema id_gen out.';
END
$$;
COMMENT ON FUNCTION id_gen._refuse_refresh() IS 'Internal: keeps id_gen._wrapping_key as it is.';

CREATE MATERIALIZED VIEW id_gen._wrapping_key (key) USING heap AS SELECT id_gen._refuse_refresh() WITH NO DATA;
ALTER MATERIALIZED VIEW id_gen._wrapping_key ALTER key SET STATISTICS 0;
COMMENT ON MATERIALIZED VIEW id_gen._wrapping_key IS 'Internal: the key that the stored keys are wrapped under. Never refresh it.';

CREATE FUNCTION id_gen._create_wrapping_key() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_create_wrapping_key';
COMMENT ON FUNCTION id_gen._create_wrapping_key() IS 'Internal: fills id_gen._wrapping_key, if it is empty.';
SELECT id_gen._create_wrapping_key();

-- The type itself wraps what it is given, since a load can turn triggers off.
CREATE TYPE id_gen.wrapped_key;
CREATE FUNCTION id_gen._wrapped_key_in(cstring) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrapped_key_in';
COMMENT ON FUNCTION id_gen._wrapped_key_in IS 'Internal: reads a key from text, and wraps it.';
CREATE FUNCTION id_gen._wrapped_key_receive(internal) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrapped_key_receive';
COMMENT ON FUNCTION id_gen._wrapped_key_receive IS 'Internal: reads a key in binary form, and wraps it.';
CREATE FUNCTION id_gen._wrapped_key_out(id_gen.wrapped_key) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteaout';
COMMENT ON FUNCTION id_gen._wrapped_key_out IS 'Internal: writes a key as text, still wrapped.';
CREATE FUNCTION id_gen._wrapped_key_send(id_gen.wrapped_key) RETURNS bytea
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
COMMENT ON FUNCTION id_gen._wrapped_key_send IS 'Internal: writes a key in binary form, still wrapped.';
CREATE TYPE id_gen.wrapped_key (
    INPUT = id_gen._wrapped_key_in, OUTPUT = id_gen._wrapped_key_out,
    RECEIVE = id_gen._wrapped_key_receive, SEND = id_gen._wrapped_key_send, LIKE = bytea
);
COMMENT ON TYPE id_gen.wrapped_key IS 'A secret key in a form that only this database can use.';

CREATE FUNCTION id_gen._wrap_key(key bytea) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrap_key';
COMMENT ON FUNCTION id_gen._wrap_key IS 'Internal: the cast that wraps a key.';
CREATE CAST (bytea AS id_gen.wrapped_key) WITH FUNCTION id_gen._wrap_key AS ASSIGNMENT;
CREATE CAST (id_gen.wrapped_key AS bytea) WITHOUT FUNCTION AS IMPLICIT;

CREATE FUNCTION id_gen.unwrap_key(key id_gen.wrapped_key) RETURNS bytea
    LANGUAGE c STABLE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_unwrap_key';
COMMENT ON FUNCTION id_gen.unwrap_key IS 'The secret key itself, as a dump has it. For roles that may read id_gen.id_key.';

ALTER TABLE id_gen.id_key DROP CONSTRAINT id_key_key_check, ALTER key TYPE id_gen.wrapped_key;
ALTER TABLE id_gen.id_spare_key ALTER key TYPE id_gen.wrapped_key;
ALTER TABLE id_gen.id_key_rotation ALTER key TYPE id_gen.wrapped_key;
-- pg_dump puts the condition after its own SELECT, so it gets the keys unwrapped.
SELECT pg_extension_config_dump('id_gen.id_key',
    'WHERE false UNION ALL SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_key');
SELECT pg_extension_config_dump('id_gen.id_spare_key',
    'WHERE false UNION ALL SELECT namespace, id_gen.unwrap_key(key), set_aside_at FROM id_gen.id_spare_key');
SELECT pg_extension_config_dump('id_gen.id_key_rotation',
    'WHERE false UNION ALL SELECT namespace, boundary, id_gen.unwrap_key(key), rotated_at FROM id_gen.id_key_rotation');

-- The view names the column until it is replaced.
CREATE OR REPLACE VIEW id_gen.health (check_name, namespace, status, detail, hint) AS
    SELECT '', '' COLLATE "C", '', '' COLLATE "C", '';
ALTER TABLE id_gen._member DROP own_namespaces;

ALTER TABLE id_gen.id_segment ADD pace text, ADD awaits_standbys boolean NOT NULL DEFAULT false, ADD holders jsonb;
COMMENT ON COLUMN id_gen.id_segment.stamp IS 'The history that last wrote the mark: system, timeline, table, copy and crash.';
COMMENT ON COLUMN id_gen.id_segment.pace IS 'How fast it has granted, to estimate what a restore or a failover has lost.';
COMMENT ON COLUMN id_gen.id_segment.awaits_standbys IS 'The next grant waits until the connected standbys have the mark.';

DROP FUNCTION id_gen._lift_above;

COMMENT ON COLUMN id_gen.id_segment.holders IS 'The other servers that may hold a segment, as keys.';
-- Which segments a member has was not recorded, so it counts for all until it says otherwise.
ALTER TABLE id_gen.id_segment DISABLE TRIGGER refuse_by_hand;
UPDATE id_gen.id_segment SET holders = (SELECT jsonb_object_agg(instance_id, extract(epoch FROM last_seen_at)) FROM id_gen._member)
WHERE period = 0 AND EXISTS (SELECT FROM id_gen._member);
ALTER TABLE id_gen.id_segment ENABLE TRIGGER refuse_by_hand;

ALTER TABLE id_gen.id_worker ADD set_aside_stamp text, ADD clients_wait_until timestamptz;
COMMENT ON COLUMN id_gen.id_worker.set_aside_stamp IS 'If set, this worker ID and all higher ones of its layout are for clients.';
COMMENT ON COLUMN id_gen.id_worker.clients_wait_until IS 'Until then, a client''s lease may be missing here.';
CREATE INDEX ON id_gen.id_worker (layout, worker_id) WHERE set_aside_stamp IS NOT NULL;
