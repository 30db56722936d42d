-- The registry as SQL, for a database that is built from a schema without data.

CREATE FUNCTION id_gen._define(columns json) RETURNS boolean
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_define';
COMMENT ON FUNCTION id_gen._define IS 'Internal: id_gen.define, with its arguments as one row.';

-- Users keep these calls in their repositories, so no argument may lose its name or its meaning.
CREATE FUNCTION id_gen.define(
    namespace text, generator_type text, prefix text DEFAULT NULL, options jsonb DEFAULT NULL,
    expose_scope text DEFAULT NULL, id_type text DEFAULT NULL, start_value bigint DEFAULT NULL, step bigint DEFAULT NULL,
    max_capacity bigint DEFAULT NULL, status text DEFAULT NULL, usage_role text DEFAULT NULL, audit boolean DEFAULT NULL,
    biz_domain text DEFAULT NULL, owner_team text DEFAULT NULL, cache bigint DEFAULT NULL
) RETURNS boolean LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT id_gen._define(to_json(given))
    FROM (SELECT namespace, generator_type, prefix, options, expose_scope, id_type, start_value, step, max_capacity, status,
                 usage_role, audit, biz_domain, owner_team, cache) given
    WHERE given.namespace IS NOT NULL
$$;
COMMENT ON FUNCTION id_gen.define IS
    'Creates a namespace, or sets all its changeable columns, to exactly these values. True if it created it.';

CREATE FUNCTION id_gen.definitions() RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
BEGIN
    IF NOT has_table_privilege('id_gen.id_namespace', 'SELECT') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied for function definitions',
            HINT = 'A superuser can allow it with id_gen.grant_admin or id_gen.grant_backup.';
    END IF;
    RETURN coalesce((
        SELECT string_agg(format(E'SELECT id_gen.define(%s);\n', arguments), '' ORDER BY n.namespace)
        FROM id_gen.id_namespace n, LATERAL (
            SELECT string_agg(name || ' => ' || CASE
                       WHEN jsonb_typeof(to_jsonb(n) -> name) IN ('number', 'boolean') THEN value
                       -- Only E'' reads alike under any standard_conforming_strings. It also keeps a call on one line.
                       WHEN value ~ '[\\\n\r]' THEN format('E''%s''',
                           replace(replace(replace(replace(value, '\', '\\'), '''', ''''''), E'\n', '\n'), E'\r', '\r'))
                       ELSE quote_literal(value) END, ', ' ORDER BY place) AS arguments
            FROM unnest((SELECT proargnames FROM pg_proc WHERE oid = 'id_gen.define'::regproc)) WITH ORDINALITY a (name, place),
                 LATERAL (SELECT to_jsonb(n) ->> name) v (value)
            WHERE value IS NOT NULL AND (name, value) <> ('cache', '1')) call), '');
END
$$;
COMMENT ON FUNCTION id_gen.definitions IS 'SQL that registers every namespace, a line each, without keys or marks.';
