-- Columns that are bound to a GAPLESS namespace. These functions run as their caller.

CREATE FUNCTION id_gen._number_inserted(series text, number "any", scope "any", day "any") RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_number_inserted';
COMMENT ON FUNCTION id_gen._number_inserted IS 'Internal: spends the number of a row that has just been stored.';

CREATE FUNCTION id_gen._number_updated(series text, number "any", scope "any", day "any", old_number "any", old_scope "any", old_day "any")
    RETURNS boolean LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_number_updated';
COMMENT ON FUNCTION id_gen._number_updated IS 'Internal: the same for an UPDATE, which may not change a number.';

CREATE FUNCTION id_gen._number_deleted(series text, number "any", scope "any", day "any") RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_number_deleted';
COMMENT ON FUNCTION id_gen._number_deleted IS 'Internal: notes a number that must arrive in another partition.';

CREATE FUNCTION id_gen._adopt_series(relation oid, column_name text, series text, holds_text boolean, scope_column text) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_adopt_series';
COMMENT ON FUNCTION id_gen._adopt_series IS 'Internal: advances each scope and period past a column.';

CREATE FUNCTION id_gen._check_condition(condition text) RETURNS boolean
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_check_condition';
COMMENT ON FUNCTION id_gen._check_condition IS 'Internal: fails unless the text parses by itself.';

CREATE FUNCTION id_gen._binding_triggers(relation regclass, column_name name) RETURNS text[]
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT pg_get_triggerdef(t.oid) || t.tgenabled::text
                 FROM id_gen._family_columns($1, $2) c JOIN id_gen._bound_columns b ON (b.relation, b.column_name) = (c.member, $2)
                 JOIN pg_trigger t ON t.tgrelid = b.relation AND t.tgname = ANY (b.trigger_names) ORDER BY 1)
$$;
COMMENT ON FUNCTION id_gen._binding_triggers IS 'Internal: a column''s binding, to tell whether it has changed.';

CREATE FUNCTION id_gen._check_binding(target id_gen._columns, namespace text, scope_column name, date_column name, condition text)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    properties jsonb := id_gen._reach(namespace);
    family regclass[] := ARRAY(SELECT member FROM id_gen._family_columns(target.relation, target.column_name));
    scope id_gen._columns := id_gen._owned_column(target.relation, scope_column);
    day id_gen._columns := id_gen._owned_column(target.relation, date_column);
    scope_type pg_type := (SELECT t FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE (attrelid, attnum) = (scope.relation, scope.attnum));
    date_type pg_type := (SELECT t FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE (attrelid, attnum) = (day.relation, day.attnum));
    fault text[];
BEGIN
    IF NOT (properties -> 'locks_row')::boolean THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" is %s, whose numbers may have gaps', namespace, properties ->> 'generator_type'),
            HINT = 'Register a GAPLESS namespace, or call id_gen.adopt.';
    END IF;
    fault := CASE
        WHEN (properties -> 'prints_scope')::boolean AND scope_column IS NULL
            THEN ARRAY['its format prints a scope', 'Call id_gen.number_column, with the column that holds it as scope_column.']
        -- Other types print one value in several ways.
        WHEN scope_type.typcategory NOT IN ('S', 'E') AND scope_type.typoutput <> ALL ('{int2out, int4out, int8out, uuid_out}'::regproc[])
            THEN ARRAY[format('column %I cannot be a scope', scope_column), 'Name a text, integer, uuid or enum column.']
        WHEN date_type.typoutput <> ALL ('{date_out, timestamp_out, timestamptz_out}'::regproc[])
            THEN ARRAY[format('column %I is no date', date_column), 'Name a date, timestamp or timestamptz column.']
        WHEN scope.is_generated OR day.is_generated OR scope_column = target.column_name
            THEN ARRAY['its scope or date is not known before it is numbered', 'Name other columns, which are not generated.']
        WHEN EXISTS (SELECT FROM pg_class WHERE oid = ANY (family) AND relpersistence <> 'p')
            THEN ARRAY['a temporary or unlogged table loses its numbers', 'Use a permanent table.']
        WHEN EXISTS (SELECT FROM id_gen._bound_columns b
                     WHERE b.relation = ANY (family) AND b.namespace = namespace AND b.column_name <> target.column_name)
            THEN ARRAY['another of its columns is bound to that namespace', 'Give each column a namespace of its own.']
        WHEN EXISTS (SELECT FROM id_gen._bound_columns b WHERE (b.relation, b.attnum) = (target.relation, target.attnum) AND NOT is_root)
            THEN ARRAY['its parent is bound', 'Name the parent, which covers partitions and children.'] END;
    BEGIN
        PERFORM id_gen._check_condition(condition);
    EXCEPTION WHEN syntax_error THEN
        fault := ARRAY['the condition is not one expression: ' || SQLERRM, 'Write it as a trigger''s WHEN, such as NEW.status <> ''draft''.'];
    END;
    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot bind column %I of table %s to namespace "%s": %s', target.column_name, target.relation, namespace, fault[1]),
            HINT = fault[2];
    END IF;
END
$$;
COMMENT ON FUNCTION id_gen._check_binding IS 'Internal: refuses a binding that could not keep its series whole.';

CREATE FUNCTION id_gen._prepare_binding(relation regclass, column_name name, namespace text, scope_column name, date_column name,
                                        condition text, is_adopted boolean, OUT has_changed boolean, OUT old_triggers text[], OUT statements text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
#variable_conflict use_variable
DECLARE
    target id_gen._columns;
    part record;
    sequence_max bigint;
    label text := left(regexp_replace(column_name, '[^a-zA-Z0-9_]', '_', 'g'), 32);
    new text := format('NEW.%I, %s, %s', column_name, coalesce('NEW.' || quote_ident(scope_column), 'NULL::text'),
                       coalesce('NEW.' || quote_ident(date_column), 'NULL::date'));
    old text := format('OLD.%I, %s, %s', column_name, coalesce('OLD.' || quote_ident(scope_column), 'NULL::text'),
                       coalesce('OLD.' || quote_ident(date_column), 'NULL::date'));
BEGIN
    IF NOT has_function_privilege('id_gen.advance(text, bigint, text)', 'EXECUTE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied for function number_column', HINT = 'A superuser can allow it with id_gen.grant_admin.';
    ELSIF num_nulls(relation, column_name, namespace) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'relation, column_name or namespace is NULL', HINT = 'Pass a value.';
    END IF;
    PERFORM id_gen._owned_column(relation, column_name);
    PERFORM id_gen._lock_table(relation, true);
    -- Again, as the column may have changed during the wait.
    target := id_gen._owned_column(relation, column_name);
    PERFORM id_gen._check_binding(target, namespace, scope_column, date_column, condition), id_gen._fit_namespace(target, namespace),
            id_gen._check_citus_trigger(relation);
    old_triggers := id_gen._binding_triggers(relation, column_name);
    FOR part IN
        SELECT b.relation, unnest(b.trigger_names) AS name FROM id_gen._family_columns(relation, column_name) c
        JOIN id_gen._bound_columns b ON (b.relation, b.column_name) = (c.member, column_name) WHERE NOT is_clone
    LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', part.name, part.relation);
    END LOOP;

    sequence_max := id_gen._retire_sequences(target, id_gen._column_sequences(relation, column_name));
    has_changed := CASE WHEN scope_column IS NULL
        THEN id_gen._adopt_column(relation, column_name, namespace, target.holds = 'string',
                                  CASE WHEN sequence_max >= (id_gen._reach(namespace) ->> 'id_min')::bigint THEN sequence_max END)
        ELSE id_gen._adopt_series(relation, column_name, namespace, target.holds = 'string', scope_column) END;
    -- Any DEFAULT but an empty one would bring a number to each row. Only a column's own keeps it from taking its domain's.
    FOR part IN
        SELECT c.member, t.typdefaultbin IS NOT NULL AS has_domain_default FROM id_gen._family_columns(relation, column_name) c
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.member, c.place) JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (c.member, c.place)
        WHERE pg_get_expr(coalesce(d.adbin, t.typdefaultbin), c.member) !~ '^[(]?(''''|NULL)(::[^()]+[)]?)*$'
    LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER %I %s', part.member, column_name,
                       CASE WHEN part.has_domain_default THEN 'SET DEFAULT NULL' ELSE 'DROP DEFAULT' END);
        has_changed := true;
    END LOOP;

    WHILE EXISTS (SELECT FROM id_gen._bound_columns b WHERE (b.relation, b.label) = (relation, label)) LOOP
        label := label || '_';
    END LOOP;
    -- Triggers fire in the order of their names, so these see what the table's own have done. Partitions get them by themselves.
    statements := ARRAY(
        SELECT format('CREATE TRIGGER %I %s ON %s FOR EACH ROW %s EXECUTE FUNCTION id_gen._bound_column(%L, %L, %L, %L)',
                      concat_ws('_', 'zz_id_gen', label, purpose), events, member, 'WHEN (' || test || chr(10) || ')', purpose, label, namespace,
                      concat_ws(' ', CASE WHEN scope_column IS NOT NULL THEN 'scope' END, CASE WHEN date_column IS NOT NULL THEN 'date' END,
                                CASE WHEN is_adopted THEN 'adopt' END))
        FROM id_gen._family_columns(relation, column_name) JOIN pg_class ON oid = member, (VALUES
            ('keep', 'BEFORE INSERT OR UPDATE OF ' || concat_ws(', ', quote_ident(column_name), quote_ident(scope_column), quote_ident(date_column)), NULL),
            ('number', 'BEFORE INSERT OR UPDATE', condition),
            ('inserted', 'AFTER INSERT', format('id_gen._number_inserted(%L, %s)', namespace, new)),
            ('updated', 'AFTER UPDATE', format('id_gen._number_updated(%L, %s, %s)', namespace, new, old)),
            ('deleted', 'AFTER DELETE', format('id_gen._number_deleted(%L, %s)', namespace, old))) AS triggers (purpose, events, test)
        WHERE member = relation OR NOT relispartition);
END
$$;
COMMENT ON FUNCTION id_gen._prepare_binding IS 'Internal: does all of a binding but for its triggers, and returns their statements.';

-- The condition's names are looked up by the caller's search_path. So every name here has its schema.
CREATE FUNCTION id_gen._bind_column(relation regclass, column_name name, namespace text, scope_column name, date_column name,
                                    condition text, is_adopted boolean) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    prepared pg_catalog.record;
    statement pg_catalog.text;
BEGIN
    SELECT * INTO prepared FROM id_gen._prepare_binding(relation, column_name, namespace, scope_column, date_column, condition, is_adopted);
    FOREACH statement IN ARRAY prepared.statements LOOP
        EXECUTE statement;
    END LOOP;
    IF NOT prepared.has_changed AND pg_catalog.array_eq(prepared.old_triggers, id_gen._binding_triggers(relation, column_name)) THEN
        RETURN false;
    END IF;
    RETURN id_gen._log_admin(namespace, pg_catalog.json_build_object(
        'action', CASE WHEN is_adopted THEN 'adopt' ELSE 'number_column' END, 'relation', relation, 'column', column_name,
        'scope_column', scope_column, 'date_column', date_column, 'condition', condition));
END
$$;
COMMENT ON FUNCTION id_gen._bind_column IS 'Internal: binds a column, for id_gen.number_column and id_gen.adopt.';

CREATE FUNCTION id_gen.number_column(relation regclass, column_name name, namespace text, scope_column name = NULL,
                                     date_column name = NULL, condition text = NULL) RETURNS boolean
    RETURN id_gen._bind_column(relation, column_name, namespace, scope_column, date_column, condition, false);
COMMENT ON FUNCTION id_gen.number_column IS
    'Numbers the rows that meet the condition from a GAPLESS namespace, and keeps the series whole. Takes an ACCESS EXCLUSIVE lock.';

CREATE FUNCTION id_gen._series(relation oid, column_name text) RETURNS jsonb
    LANGUAGE c STABLE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_series'
    -- A policy that hid rows would show them as missing, so it raises an error instead.
    SET search_path = pg_catalog, pg_temp SET row_security = off;
COMMENT ON FUNCTION id_gen._series IS 'Internal: the rows of id_gen.series.';

CREATE FUNCTION id_gen.series(relation regclass, column_name name)
    RETURNS TABLE (scope text, period integer, first_number bigint, last_number bigint, stored bigint, missing int8multirange)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM jsonb_to_recordset(id_gen._series(relation, column_name))
        AS s (scope text, period integer, first_number bigint, last_number bigint, stored bigint, missing int8multirange)
$$;
COMMENT ON FUNCTION id_gen.series IS 'For each scope and period of a bound column''s namespace: what is stored, and what is missing.';
