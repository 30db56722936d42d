-- Text forms, and what can be read from an ID. None of these needs the library preloaded.

CREATE FUNCTION @extschema@.id_encode(namespace text, id bigint) RETURNS text
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_encode';
COMMENT ON FUNCTION @extschema@.id_encode(text, bigint) IS 'The text that id_next_string gives for this ID.';

CREATE FUNCTION @extschema@.id_encode(namespace text, id bigint, scope text) RETURNS text
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_encode_in_scope';
COMMENT ON FUNCTION @extschema@.id_encode(text, bigint, text) IS 'The text that id_next_string gives for this number of a scope.';

CREATE FUNCTION @extschema@.id_decode(namespace text, value text) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_decode';
COMMENT ON FUNCTION @extschema@.id_decode(text, text) IS 'The ID behind a text, however it was typed.';

CREATE FUNCTION @extschema@.id_try_decode(namespace text, value text) RETURNS bigint
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_try_decode';
COMMENT ON FUNCTION @extschema@.id_try_decode(text, text) IS 'id_decode, but NULL for a text that is no ID of the namespace.';

CREATE FUNCTION id_gen._identify(value text) RETURNS jsonb
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_identify';
COMMENT ON FUNCTION id_gen._identify(text) IS 'Internal: the rows of id_identify.';

CREATE FUNCTION @extschema@.id_identify(value text) RETURNS TABLE (namespace text, id bigint, issued_at timestamptz)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT namespace, id, to_timestamp(unix_ms / 1000) + unix_ms % 1000 * interval '1 ms'
    FROM jsonb_to_recordset(id_gen._identify(value)) AS found (namespace text, id bigint, unix_ms bigint)
$$;
COMMENT ON FUNCTION @extschema@.id_identify(text) IS 'Each namespace that the caller may use and whose form a text has.';

CREATE FUNCTION @extschema@.order_no_format(id bigint) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_order_no_of_snowflake';
COMMENT ON FUNCTION @extschema@.order_no_format(bigint) IS 'The plain order number of a default-layout snowflake, dated in UTC.';

CREATE FUNCTION @extschema@.order_no_format(id bigint, day date, prefix text DEFAULT 'ORD') RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_order_no_of_day';
COMMENT ON FUNCTION @extschema@.order_no_format(bigint, date, text) IS 'The plain order number of an ID on a day.';

CREATE FUNCTION @extschema@.order_no_format(id bigint, at timestamptz, prefix text DEFAULT 'ORD') RETURNS text
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_order_no_of_instant';
COMMENT ON FUNCTION @extschema@.order_no_format(bigint, timestamptz, text) IS
    'The plain order number of an ID, dated in the session''s time zone.';

CREATE FUNCTION @extschema@.order_no_valid(order_no text) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_order_no_valid';
COMMENT ON FUNCTION @extschema@.order_no_valid(text) IS 'Whether an order number''s shape, date and check character are right.';

CREATE FUNCTION @extschema@.order_no_parse(order_no text, OUT prefix text, OUT day date, OUT id bigint)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_order_no_parse';
COMMENT ON FUNCTION @extschema@.order_no_parse(text) IS 'The parts of an order number; id is NULL for a hidden one.';

CREATE FUNCTION @extschema@.id_time(id bigint, layout text DEFAULT 'default') RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_time_of_int64';
COMMENT ON FUNCTION @extschema@.id_time(bigint, text) IS 'When a snowflake was issued.';

CREATE FUNCTION @extschema@.id_time(id uuid) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_time_of_uuid';
COMMENT ON FUNCTION @extschema@.id_time(uuid) IS 'When a UUID of version 1, 6 or 7 was made; NULL for other versions.';

CREATE FUNCTION @extschema@.id_time(id text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_time_of_text';
COMMENT ON FUNCTION @extschema@.id_time(text) IS 'When a ULID, UUIDv7, TypeID, KSUID or default-layout snowflake was issued.';

CREATE FUNCTION @extschema@.id_parts(id bigint, layout text DEFAULT 'default', OUT issued_at timestamptz,
                         OUT datacenter_code integer, OUT worker_id integer, OUT sequence integer)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_parts';
COMMENT ON FUNCTION @extschema@.id_parts(bigint, text) IS 'The fields of a snowflake.';

CREATE FUNCTION @extschema@.id_shard(id bigint, layout text) RETURNS integer
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_shard';
COMMENT ON FUNCTION @extschema@.id_shard(bigint, text) IS 'The shard field of a snowflake.';

CREATE FUNCTION @extschema@.id_min_int64(at timestamptz, layout text DEFAULT 'default') RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_min_int64';
COMMENT ON FUNCTION @extschema@.id_min_int64(timestamptz, text) IS
    'The least snowflake of an instant, for range scans and partition bounds.';

CREATE FUNCTION @extschema@.id_min_uuid(at timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_min_uuid';
COMMENT ON FUNCTION @extschema@.id_min_uuid(timestamptz) IS 'The least UUIDv7 of an instant, for range scans and partition bounds.';

CREATE FUNCTION @extschema@.id_to_uuid(id text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_to_uuid';
COMMENT ON FUNCTION @extschema@.id_to_uuid(text) IS 'The 128 bits of a ULID, UUID or TypeID, with or without a prefix.';

CREATE FUNCTION @extschema@.id_to_ulid(id uuid) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_to_ulid';
COMMENT ON FUNCTION @extschema@.id_to_ulid(uuid) IS 'A UUID''s 128 bits as a ULID.';

CREATE FUNCTION @extschema@.id_to_typeid(id uuid, prefix text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_to_typeid';
COMMENT ON FUNCTION @extschema@.id_to_typeid(uuid, text) IS 'A UUID''s 128 bits as a TypeID.';

CREATE FUNCTION @extschema@.id_typeid_valid(id text) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_typeid_valid';
COMMENT ON FUNCTION @extschema@.id_typeid_valid(text) IS 'Whether a text is a TypeID by version 0.3 of its spec.';
