-- Making and forgetting namespaces. `definitions` gives the registry as SQL, for a database that is built from a schema without data.

CREATE FUNCTION id_gen.register(
    namespace text, generator_type text, prefix text DEFAULT NULL, options jsonb DEFAULT NULL,
    expose_scope text DEFAULT NULL, start_value bigint DEFAULT NULL, step bigint DEFAULT NULL,
    max_capacity bigint DEFAULT NULL, usage_role text DEFAULT NULL, audit boolean DEFAULT NULL,
    biz_domain text DEFAULT NULL, owner_team text DEFAULT NULL
) RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan
    SET enable_indexscan = on AS $$
#variable_conflict use_variable
BEGIN
    IF namespace IS NULL THEN
        RETURN NULL;
    END IF;
    IF NOT has_any_column_privilege('id_gen.id_namespace', 'INSERT') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('permission denied to register namespace %s', to_json(left(namespace, 100))),
            HINT = format('A superuser can allow it with id_gen.grant_admin(%L).', current_user);
    END IF;

    INSERT INTO id_gen.id_namespace (namespace, generator_type, prefix, options, expose_scope, start_value, step,
                                     max_capacity, usage_role, audit, biz_domain, owner_team)
    VALUES (namespace, generator_type, prefix, options, expose_scope, start_value, step,
            max_capacity, usage_role, audit, biz_domain, owner_team)
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN true;
    END IF;

    PERFORM  id_gen._differences(namespace, json_build_object(
        'namespace', namespace, 'generator_type', generator_type, 'prefix', prefix, 'options', options,
        'expose_scope', expose_scope, 'start_value', start_value));
    UPDATE id_gen.id_namespace n
    SET step = coalesce(step, n.step), max_capacity = coalesce(max_capacity, n.max_capacity),
        usage_role = coalesce(usage_role, n.usage_role), audit = coalesce(audit, n.audit),
        biz_domain = coalesce(biz_domain, n.biz_domain), owner_team = coalesce(owner_team, n.owner_team)
    WHERE n.namespace = namespace AND to_jsonb(n) <> to_jsonb(n) || jsonb_strip_nulls(jsonb_build_object(
        'step', step, 'max_capacity', max_capacity, 'usage_role', usage_role, 'audit', audit,
        'biz_domain', biz_domain, 'owner_team', owner_team));
    RETURN false;
END
$$;
COMMENT ON FUNCTION id_gen.register(text, text, text, jsonb, text, bigint, bigint, bigint, text, boolean, text, text) IS
    'Creates a namespace, or applies the changeable arguments to one with the same definition. True if it created it.';

-- The signature above is 0.1.0's, and stays. With varchar here, a call that fits both is not ambiguous.
CREATE FUNCTION id_gen.register(
    namespace varchar, generator_type text, prefix text DEFAULT NULL, options jsonb DEFAULT NULL,
    expose_scope text DEFAULT NULL, start_value bigint DEFAULT NULL, step bigint DEFAULT NULL,
    max_capacity bigint DEFAULT NULL, usage_role text DEFAULT NULL, audit boolean DEFAULT NULL,
    biz_domain text DEFAULT NULL, owner_team text DEFAULT NULL, cache bigint DEFAULT NULL
) RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    is_new boolean := id_gen.register(namespace::text, generator_type, prefix, options, expose_scope, start_value, step,
                                      max_capacity, usage_role, audit, biz_domain, owner_team);
BEGIN
    IF is_new IS NOT NULL THEN
        UPDATE id_gen.id_namespace n SET cache = cache WHERE n.namespace = namespace AND n.cache <> cache;
    END IF;
    RETURN is_new;
END
$$;
COMMENT ON FUNCTION id_gen.register(varchar, text, text, jsonb, text, bigint, bigint, bigint, text, boolean, text, text, bigint) IS
    'The same, with the argument cache.';

CREATE FUNCTION id_gen.forget(namespace text) RETURNS boolean
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_forget';
COMMENT ON FUNCTION id_gen.forget(text) IS 'Removes a DISABLED namespace. Its IDs may then be issued again.';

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
