-- Moving columns onto namespaces, and lifting namespaces above their columns.

CREATE FUNCTION id_gen._repair_column(relation regclass, column_name name) RETURNS bigint
    LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT max(id_gen._lift_above(c.namespace, c.relation::oid, c.relation::text, quote_ident(c.column_name), c.holds))
    FROM id_gen._issued_columns c WHERE (c.relation, c.column_name) = ($1, $2)
$$;
COMMENT ON FUNCTION id_gen._repair_column IS 'Internal: lifts the namespace of a column''s DEFAULT above that column.';

CREATE FUNCTION id_gen.repair() RETURNS TABLE (namespace text, advanced_past bigint)
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns id_gen._issued_columns[];
    issued id_gen._issued_columns;
    hint text;
BEGIN
    FOR namespace, columns IN
        SELECT c.namespace, array_agg(c) FROM id_gen._issued_columns c
        JOIN id_gen.id_namespace n ON n.namespace = c.namespace GROUP BY 1 ORDER BY 1
    LOOP
        advanced_past := NULL;
        FOREACH issued IN ARRAY columns LOOP
            BEGIN
                advanced_past := greatest(advanced_past,
                    id_gen._lift_above(issued.namespace, issued.relation::oid, issued.relation::text,
                                       quote_ident(issued.column_name), issued.holds));
            EXCEPTION WHEN data_exception OR raise_exception THEN
                -- One column that cannot be passed must not leave the others unrepaired.
                GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
                RAISE WARNING USING HINT = hint,
                    MESSAGE = format('skipped column %I of table %s: %s', issued.column_name, issued.relation, SQLERRM);
            END;
        END LOOP;
        IF advanced_past IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION id_gen.repair IS 'Lifts each namespace above the columns whose DEFAULT uses it, and lists those that moved.';

CREATE FUNCTION id_gen._retire_sequence(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_value bigint;
    greatest_used bigint;
BEGIN
    -- First, as it waits for every user of the sequence and empties their caches.
    EXECUTE format('ALTER SEQUENCE %s NO CYCLE', sequence);
    EXECUTE format('SELECT last_value, CASE WHEN seqincrement < 0 THEN greatest(seqstart, last_value) '
                   'ELSE last_value - (NOT is_called)::int END '
                   'FROM %s, pg_sequence WHERE seqrelid = $1', sequence)
        INTO last_value, greatest_used USING sequence;
    EXECUTE format('ALTER SEQUENCE %s INCREMENT 1 MINVALUE %s MAXVALUE %s START %3$s', sequence, last_value - 1, last_value);
    PERFORM setval(sequence, last_value);
    RETURN greatest_used;
END
$$;
COMMENT ON FUNCTION id_gen._retire_sequence IS 'Internal: makes a sequence fail from now on, and returns the most that it gave.';

CREATE FUNCTION id_gen._fit_namespace(target id_gen._columns, namespace text) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    reach jsonb := id_gen._reach(namespace);
    described text := format('column %I of table %s', target.column_name, target.relation);
BEGIN
    IF NOT coalesce(reach -> 'results' ? target.holds, false) OR target.is_generated THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" is %s, and has no result for %s', namespace, reach ->> 'generator_type', described),
            HINT = 'Pair an integer, text or uuid column, not a generated one, with a generator that has such a result.';
    END IF;
    IF target.id_max < (reach ->> 'id_max')::numeric AND reach ->> 'generator_type' IN ('SEGMENT', 'CODE') THEN
        UPDATE id_gen.id_namespace n SET max_capacity = target.id_max WHERE n.namespace = namespace;
        IF (SELECT c.remaining FROM id_gen.capacity c WHERE c.namespace = namespace) = 0 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('namespace "%s" is already past what %s holds', namespace, described),
                HINT = 'Change its type to bigint first: a cap would stop the namespace for all its users.';
        END IF;
        RETURN true;
    ELSIF target.id_max < (reach ->> 'id_max')::numeric OR target.length_max < (reach ->> 'length_max')::numeric THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is too narrow for the IDs of namespace "%s"', described, namespace),
            HINT = 'Change its type to bigint or text first.';
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION id_gen._fit_namespace IS 'Internal: caps a namespace to what a column holds, or refuses the pair.';

CREATE FUNCTION id_gen.adopt(relation regclass, column_name name, namespace text) RETURNS boolean
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    target id_gen._columns := id_gen._owned_column(relation, column_name);
    capped boolean := id_gen._fit_namespace(target, namespace);
    read_default text := 'SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = ($1, $2)';
    family regclass[];
    member regclass;
    sequence_max bigint;
    old_default text;
    new_default text;
BEGIN
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', relation);
    EXECUTE read_default INTO old_default USING relation, target.attnum;
    family := ARRAY(
        WITH RECURSIVE tree (relid) AS (
            SELECT relation::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relid)
        SELECT relid FROM tree);

    SELECT max(id_gen._retire_sequence(used.sequence)) INTO sequence_max
    FROM (SELECT pg_get_serial_sequence(relid::text, column_name)::regclass FROM unnest(family) relid
          UNION
          SELECT s.seqrelid::regclass
          FROM pg_attribute c
          JOIN pg_attrdef a ON (a.adrelid, a.adnum) = (c.attrelid, c.attnum)
          JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_attrdef'::regclass, a.oid, 'pg_class'::regclass)
          JOIN pg_sequence s ON s.seqrelid = d.refobjid
          WHERE c.attrelid = ANY (family) AND c.attname = column_name) used (sequence);
    FOREACH member IN ARRAY family LOOP
        IF EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (member, column_name) AND attidentity <> '') THEN
            EXECUTE format('ALTER TABLE %s ALTER %I DROP IDENTITY', member, column_name);
        END IF;
    END LOOP;
    EXECUTE format('ALTER TABLE %s ALTER %I SET DEFAULT %s.id_next_%s(%L)',
                   relation, column_name, '@extschema@', target.holds, namespace);
    EXECUTE read_default INTO new_default USING relation, target.attnum;

    PERFORM id_gen._repair_column(relation, column_name);
    -- A dated number or a snowflake is far above any sequence that did not itself imitate one.
    IF sequence_max >= (id_gen._reach(namespace) ->> 'id_min')::bigint THEN
        PERFORM id_gen.advance(namespace, sequence_max);
    END IF;

    IF new_default IS DISTINCT FROM old_default THEN
        RETURN id_gen._log_admin(namespace, json_build_object(
            'action', 'adopt', 'relation', relation::text, 'column', column_name,
            'old', CASE WHEN target.is_identity THEN 'identity' ELSE old_default END, 'new', new_default));
    END IF;
    RETURN capped;
END
$$;
COMMENT ON FUNCTION id_gen.adopt IS
    'Makes a namespace the DEFAULT of a column, above its values and its sequence. Takes an ACCESS EXCLUSIVE lock.';
