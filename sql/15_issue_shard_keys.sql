-- A shard key inside a snowflake.

CREATE FUNCTION @extschema@.id_next_in_shard(namespace text, key bigint) RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_next_in_shard';
COMMENT ON FUNCTION @extschema@.id_next_in_shard(text, bigint) IS
    'Issues the namespace''s next snowflake, with the low bits of the key in its shard field.';

CREATE FUNCTION @extschema@.id_shard(id bigint, layout text) RETURNS integer
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_id_shard';
COMMENT ON FUNCTION @extschema@.id_shard(bigint, text) IS 'The shard field of a snowflake.';
