-- What applications call to get IDs. Each function checks the namespace's usage_role itself.

CREATE FUNCTION @extschema@.id_next_int64(namespace text) RETURNS bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_int64';
COMMENT ON FUNCTION @extschema@.id_next_int64(text) IS 'Issues the namespace''s next ID as a number.';

CREATE FUNCTION @extschema@.id_next_int64(namespace text, scope text) RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_scoped_int64';
COMMENT ON FUNCTION @extschema@.id_next_int64(text, text) IS 'Issues the next number of a scope, such as a tenant.';

CREATE FUNCTION @extschema@.id_next_string(namespace text) RETURNS text
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_string';
COMMENT ON FUNCTION @extschema@.id_next_string(text) IS 'Issues the namespace''s next ID as text, with its prefix.';

CREATE FUNCTION @extschema@.id_next_string(namespace text, scope text) RETURNS text
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_scoped_string';
COMMENT ON FUNCTION @extschema@.id_next_string(text, text) IS 'Issues the next number of a scope as text.';

CREATE FUNCTION @extschema@.id_next_uuid(namespace text) RETURNS uuid
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_uuid';
COMMENT ON FUNCTION @extschema@.id_next_uuid(text) IS 'Issues the next ID of a namespace that has UUIDs.';

CREATE FUNCTION @extschema@.id_next_uuid(namespace text, at timestamptz) RETURNS uuid
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_uuid_at';
COMMENT ON FUNCTION @extschema@.id_next_uuid(text, timestamptz) IS 'Issues a UUIDv7 or ULID that sorts at that time, for an old row.';

CREATE FUNCTION @extschema@.id_next_in_shard(namespace text, key bigint) RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_in_shard';
COMMENT ON FUNCTION @extschema@.id_next_in_shard(text, bigint) IS
    'Issues the namespace''s next snowflake, with the low bits of the key in its shard field.';

CREATE FUNCTION @extschema@.id_horizon(namespace text) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL RESTRICTED COST 10 AS 'MODULE_PATHNAME', 'id_gen_id_horizon';
COMMENT ON FUNCTION @extschema@.id_horizon(text) IS 'The ID up to which no row can still appear to this statement.';

CREATE FUNCTION @extschema@.id_next_dated(namespace text, day date, scope text DEFAULT '') RETURNS text
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_dated';
COMMENT ON FUNCTION @extschema@.id_next_dated(text, date, text) IS 'Issues the next number of the period that holds a day, as text.';

CREATE FUNCTION @extschema@.id_next_batch_int64(namespace text, size bigint) RETURNS bigint[]
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_batch_int64';
COMMENT ON FUNCTION @extschema@.id_next_batch_int64(text, bigint) IS 'Issues up to 10,000,000 IDs, ascending.';

CREATE FUNCTION @extschema@.id_next_batch_string(namespace text, size bigint) RETURNS text[]
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_batch_string';
COMMENT ON FUNCTION @extschema@.id_next_batch_string(text, bigint) IS 'Issues up to 1,000,000 IDs as texts.';

CREATE FUNCTION @extschema@.id_next_batch_uuid(namespace text, size bigint) RETURNS uuid[]
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_batch_uuid';
COMMENT ON FUNCTION @extschema@.id_next_batch_uuid(text, bigint) IS 'Issues up to 1,000,000 UUIDs.';

CREATE FUNCTION id_gen._reserve(namespace text, size bigint) RETURNS bigint[]
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_reserve';
COMMENT ON FUNCTION id_gen._reserve(text, bigint) IS 'Internal: the rows of id_reserve, one after the other.';

CREATE FUNCTION @extschema@.id_reserve(namespace text, size bigint) RETURNS TABLE (first_id bigint, last_id bigint)
    LANGUAGE sql VOLATILE PARALLEL UNSAFE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
    SELECT ends[at], ends[at + 1] FROM id_gen._reserve(namespace, size) ends, generate_series(1, cardinality(ends), 2) at
$$;
COMMENT ON FUNCTION @extschema@.id_reserve(text, bigint) IS 'Issues up to 1,000,000,000 IDs of a counter, as ascending ranges.';

CREATE FUNCTION @extschema@.id_describe(namespace text, OUT generator text, OUT results text[], OUT status text,
                            OUT audit boolean, OUT period_ends_at timestamptz)
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_describe';
COMMENT ON FUNCTION @extschema@.id_describe(text) IS 'What a client that buffers IDs needs to know of a namespace.';

CREATE FUNCTION @extschema@.id_claim(namespace text, key text, request_hash text DEFAULT NULL,
                         OUT id bigint, OUT value text, OUT is_new boolean)
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_claim';
COMMENT ON FUNCTION @extschema@.id_claim(text, text, text) IS
    'Issues one ID for a key, and returns that ID whenever the key comes again.';

CREATE FUNCTION id_gen._mark_call(internal) RETURNS internal
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'id_gen_mark_call';
COMMENT ON FUNCTION id_gen._mark_call(internal) IS 'Internal: tells a query''s own calls from the planner''s estimates.';

-- STABLE, so that `WHERE key = id_compose(...)` uses an index.
CREATE FUNCTION @extschema@.id_compose(namespace text, VARIADIC parts text[]) RETURNS text
    LANGUAGE c STABLE PARALLEL UNSAFE SUPPORT id_gen._mark_call AS 'MODULE_PATHNAME', 'id_gen_id_compose';
COMMENT ON FUNCTION @extschema@.id_compose(text, text[]) IS 'Joins a namespace''s prefix and the parts into a key.';

CREATE FUNCTION @extschema@.id_consume_once(consumer_group text, event_id text) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_consume_once';
COMMENT ON FUNCTION @extschema@.id_consume_once(text, text) IS
    'True the first time that a group sees an event; a rollback forgets it.';

CREATE FUNCTION @extschema@.id_idempotency_key(VARIADIC parts text[]) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_idempotency_key';
COMMENT ON FUNCTION @extschema@.id_idempotency_key(text[]) IS 'A SHA-256, in hex, that differs for any two lists of parts.';
