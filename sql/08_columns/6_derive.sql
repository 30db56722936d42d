-- The triggers that derive a column from another, and freeze a key. These functions run as their caller.

CREATE FUNCTION id_gen._add_trigger(relation regclass, purpose text, column_name name, definition text, arguments text[])
    RETURNS boolean LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trigger_name text := format('id_gen_%s_%s', purpose, column_name);
    stored_arguments bytea := (SELECT string_agg(convert_to(a, getdatabaseencoding()) || decode('00', 'hex'), '') FROM unnest(arguments) a);
BEGIN
    IF octet_length(trigger_name) > 63 THEN
        trigger_name := format('id_gen_%s_%s', purpose, left(encode(sha256(convert_to(column_name, 'UTF8')), 'hex'), 32));
    END IF;
    IF EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname, tgargs) = (relation, trigger_name::name, stored_arguments)) THEN
        RETURN false;
    END IF;
    PERFORM id_gen._check_citus_trigger(relation);
    PERFORM id_gen._lock_table(relation, false);
    EXECUTE format('CREATE OR REPLACE TRIGGER %I %s(%s)', trigger_name, definition,
                   (SELECT string_agg(quote_literal(a), ', ') FROM unnest(arguments) a));
    RETURN true;
END
$$;
COMMENT ON FUNCTION id_gen._add_trigger IS 'Internal: creates a trigger, unless it stands with these arguments.';

CREATE FUNCTION id_gen._derive(relation regclass, column_name name, namespace text, from_column name) RETURNS boolean
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target id_gen._columns := id_gen._owned_column(relation, column_name);
    source id_gen._columns := id_gen._owned_column(relation, from_column);
    properties jsonb := id_gen._reach(namespace);
BEGIN
    IF NOT (properties -> 'has_int64')::boolean THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" is %s, which has no bigint to encode', namespace, properties ->> 'generator_type'),
            HINT = 'Give the column a DEFAULT of id_next_string instead.';
    END IF;
    IF (properties -> 'prints_free_date')::boolean THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" prints a date, which column %I does not hold', namespace, from_column),
            HINT = 'Store the text as it is issued, with id_gen.adopt or id_gen.number_column.';
    END IF;
    IF (properties -> 'prints_scope')::boolean THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('namespace "%s" prints a scope, which column %I does not hold', namespace, from_column),
            HINT = 'Call id_encode with the scope in a trigger of your own.';
    END IF;
    IF (target.holds, source.holds) IS DISTINCT FROM ('string', 'int64') OR target.is_generated OR source.is_generated THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot derive column %I from column %I', column_name, from_column),
            HINT = 'Derive a text column from an integer one. Neither may be a generated column.';
    END IF;
    RETURN CASE WHEN id_gen._add_trigger(relation, 'derive', column_name,
            format('BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION id_gen._derive_column', relation),
            ARRAY[column_name::text, namespace, from_column::text])
        THEN id_gen._log_admin(namespace, json_build_object(
            'action', 'derive', 'relation', relation::text, 'column', column_name, 'from_column', from_column))
        ELSE false END;
END
$$;
COMMENT ON FUNCTION id_gen._derive IS 'Internal: adds the trigger of id_gen.derive.';

-- The UPDATE fires the table's own triggers, which need the caller's search_path. So every name here has its schema.
CREATE FUNCTION id_gen.derive(relation regclass, column_name name, namespace text, from_column name) RETURNS boolean
    LANGUAGE plpgsql STRICT AS $$
DECLARE
    is_new boolean := id_gen._derive(relation, column_name, namespace, from_column);
    is_forced boolean := (SELECT relforcerowsecurity FROM pg_catalog.pg_class WHERE pg_catalog.oideq(oid, relation));
    filled bigint;
BEGIN
    -- No policy may hide a row from this.
    IF is_forced THEN
        EXECUTE pg_catalog.format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', relation);
    END IF;
    -- Citus refuses a STABLE function of a column here, so there the trigger fills it.
    EXECUTE pg_catalog.format(
        'UPDATE %s SET %I = %s WHERE %I IS NOT NULL AND pg_catalog.texteq(pg_catalog.btrim(%2$I::pg_catalog.text), '''') IS NOT FALSE',
        relation, column_name,
        CASE WHEN id_gen._is_distributed(relation) THEN 'NULL'
             ELSE pg_catalog.format('%s.id_encode($1, %I::bigint)', '@extschema@', from_column) END, from_column) USING namespace;
    GET DIAGNOSTICS filled = ROW_COUNT;
    IF is_forced THEN
        EXECUTE pg_catalog.format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', relation);
    END IF;
    RETURN is_new OR filled OPERATOR(pg_catalog.>) 0;
END
$$;
COMMENT ON FUNCTION id_gen.derive IS 'Fills a column with id_encode of another, and adds a trigger that keeps it so.';

CREATE FUNCTION id_gen._refuse_key_change() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- By the trigger's condition, which follows a renamed column as its argument does not.
    frozen name := (
        WITH RECURSIVE line (trigger_id) AS (
            SELECT oid FROM pg_trigger WHERE (tgrelid, tgname) = (TG_RELID, TG_NAME)
            UNION ALL
            SELECT tgparentid FROM line JOIN pg_trigger ON oid = trigger_id)
        SELECT attname FROM line
        JOIN pg_depend ON (classid, objid, refclassid) = ('pg_trigger'::regclass, trigger_id, 'pg_class'::regclass)
        JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) LIMIT 1);
    was_null boolean;
BEGIN
    EXECUTE format('SELECT num_nulls(($1).%I) = 1', coalesce(frozen, TG_ARGV[0])) INTO was_null USING OLD;
    IF was_null THEN
        RETURN NEW;
    END IF;
    RAISE restrict_violation USING
        MESSAGE = format('column %I of table %s is frozen', TG_ARGV[0], TG_RELID::regclass),
        HINT = 'Others may hold this ID. Insert a new row instead of changing it.';
END
$$;
COMMENT ON FUNCTION id_gen._refuse_key_change IS 'Internal: the trigger that id_gen.freeze_key creates.';

CREATE FUNCTION id_gen.freeze_key(relation regclass, column_name name) RETURNS boolean
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target id_gen._columns := id_gen._owned_column(relation, column_name);
    definition text := format('UPDATE ON %s FOR EACH ROW WHEN (OLD.%I IS DISTINCT FROM NEW.%2$I) '
                              'EXECUTE FUNCTION id_gen._refuse_key_change', relation, column_name);
BEGIN
    -- AFTER sees what other triggers did to the row, but only BEFORE sees one that moves to another partition.
    IF NOT target.is_generated AND EXISTS (SELECT FROM pg_partition_tree(relation)) THEN
        PERFORM id_gen._add_trigger(relation, 'pin', column_name, 'BEFORE ' || definition, ARRAY[column_name::text]);
    END IF;
    RETURN CASE WHEN id_gen._add_trigger(relation, 'freeze', column_name, 'AFTER ' || definition, ARRAY[column_name::text])
        THEN id_gen._log_admin(NULL, json_build_object('action', 'freeze_key', 'relation', relation::text, 'column', column_name))
        ELSE false END;
END
$$;
COMMENT ON FUNCTION id_gen.freeze_key IS 'Adds a trigger that refuses to change a column, once it is not NULL.';
