-- Moving columns onto namespaces, and lifting namespaces above their columns.

-- Released dumps grant on this signature.
CREATE FUNCTION id_gen._repair_column(relation regclass, column_name name) RETURNS bigint RETURN NULL::bigint;
COMMENT ON FUNCTION id_gen._repair_column IS 'Internal: does nothing.';

CREATE FUNCTION id_gen._repair(dry_run boolean) RETURNS jsonb
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_repair';
COMMENT ON FUNCTION id_gen._repair IS 'Internal: the rows of id_gen.repair.';

CREATE FUNCTION id_gen.repair(dry_run boolean) RETURNS TABLE (namespace text, advanced_past bigint)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT moved ->> 0, (moved ->> 1)::bigint FROM jsonb_array_elements(id_gen._repair(dry_run)) moved
$$;
COMMENT ON FUNCTION id_gen.repair(boolean) IS 'With dry_run, lists what id_gen.repair() would move, and moves nothing.';

CREATE FUNCTION id_gen.repair() RETURNS TABLE (namespace text, advanced_past bigint)
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM id_gen.repair(false)
$$;
COMMENT ON FUNCTION id_gen.repair() IS 'Lifts each namespace above the columns whose DEFAULT uses it, and lists those that moved.';

-- With a greater increment, a client such as Hibernate hands out the numbers up to the next value by itself.
CREATE FUNCTION id_gen._sequence_max(sequence regclass, last_value bigint) RETURNS bigint
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN seqincrement < 0 THEN greatest(seqstart, last_value)
                WHEN seqincrement = 1 OR last_value IS NULL THEN last_value
                ELSE least(last_value::numeric + seqincrement, 9223372036854775807)::bigint END
    FROM pg_sequence WHERE seqrelid = sequence
$$;
COMMENT ON FUNCTION id_gen._sequence_max IS 'Internal: the greatest number that may be in use, for a sequence at that value.';

CREATE FUNCTION id_gen._default_sequences(relation regclass, column_name name) RETURNS SETOF regclass
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    WITH defaults (classid, objid, expression) AS (
        SELECT coalesce(a.tableoid, t.tableoid), coalesce(a.oid, t.oid), coalesce(a.adbin, t.typdefaultbin)
        FROM pg_attribute c JOIN pg_type t ON t.oid = c.atttypid
        LEFT JOIN pg_attrdef a ON (a.adrelid, a.adnum) = (c.attrelid, c.attnum)
        WHERE (c.attrelid, c.attname) = ($1, $2)
    ), named (oid) AS (
        SELECT refobjid FROM defaults JOIN pg_depend USING (classid, objid) WHERE refclassid = 'pg_class'::regclass
        UNION
        -- nextval('name'::text) looks its sequence up at each call, by a search path that is not known here.
        SELECT s.oid
        FROM defaults, jsonb_array_elements(id_gen._named_namespaces(expression, 'regclass(text)'::regprocedure, -1)) call,
             parse_ident(call ->> 0, false) parts, pg_class s JOIN pg_namespace n ON n.oid = s.relnamespace
        WHERE s.relname = parts[cardinality(parts)] AND n.nspname = coalesce(parts[cardinality(parts) - 1], n.nspname)
          AND (cardinality(parts) > 1 OR n.oid = (SELECT relnamespace FROM pg_class WHERE oid = $1) OR n.nspname = 'public')
    )
    -- Anyone can name any sequence in a DEFAULT, so one that the table's owner cannot use is left alone.
    SELECT seqrelid::regclass FROM named JOIN pg_sequence ON seqrelid = oid
    WHERE has_sequence_privilege((SELECT relowner FROM pg_class WHERE oid = $1), seqrelid, 'USAGE, UPDATE')
$$;
COMMENT ON FUNCTION id_gen._default_sequences IS 'Internal: the sequences that the DEFAULT of a column, or of its domain, names.';

CREATE FUNCTION id_gen._retire_sequence(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_value bigint;
    greatest_used bigint;
BEGIN
    -- First, as it waits for every user of the sequence and empties their caches.
    EXECUTE format('ALTER SEQUENCE %s NO CYCLE', sequence);
    -- By OID: a SELECT from its name could meet a view that has just taken that name.
    greatest_used := pg_sequence_last_value(sequence);
    last_value := coalesce(greatest_used, nextval(sequence));
    greatest_used := coalesce(id_gen._sequence_max(sequence, greatest_used), last_value - 1);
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
    properties jsonb := id_gen._reach(namespace);
    described text := format('column %I of table %s', target.column_name, target.relation);
BEGIN
    IF properties -> 'results' ? 'in_shard' THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" needs a shard key for each ID, so it cannot be the DEFAULT of %s', namespace, described),
            HINT = 'Call id_next_in_shard in the INSERT or in a trigger, and pass the column''s greatest value to id_gen.advance.';
    END IF;
    IF NOT coalesce(properties -> 'results' ? target.holds, false) OR target.is_generated THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" is %s, and has no result for %s',
                             namespace, properties ->> 'generator_type', described),
            HINT = 'Pair an integer, text or uuid column, not a generated one, with a generator that has such a result.';
    END IF;
    IF target.id_max < (properties ->> 'id_max')::numeric AND (properties -> 'is_plain_counter')::boolean THEN
        UPDATE id_gen.id_namespace n SET max_capacity = target.id_max WHERE n.namespace = namespace;
        IF (SELECT c.remaining FROM id_gen.capacity c WHERE c.namespace = namespace) = 0 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('namespace "%s" is already past what %s holds', namespace, described),
                HINT = 'Change its type to bigint first: a cap would stop the namespace for all its users.';
        END IF;
        RETURN true;
    ELSIF target.id_max < (properties ->> 'id_max')::numeric OR target.length_max < (properties ->> 'length_max')::numeric THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is too narrow for the IDs of namespace "%s"', described, namespace),
            HINT = 'Change its type to bigint or text first.';
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION id_gen._fit_namespace IS 'Internal: caps a namespace to what a column holds, or refuses the pair.';

CREATE FUNCTION id_gen._column_sequences(relation regclass, column_name name) RETURNS regclass[]
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN array_remove(ARRAY(
        SELECT pg_get_serial_sequence(member::text, column_name)::regclass FROM id_gen._family_columns(relation, column_name)
        UNION
        SELECT id_gen._default_sequences(member, column_name) FROM id_gen._family_columns(relation, column_name)), NULL);
END
$$;
COMMENT ON FUNCTION id_gen._column_sequences IS 'Internal: the sequences that a column owns or names, in partitions and children too.';

CREATE FUNCTION id_gen._retire_sequences(target id_gen._columns, sequences regclass[]) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    family regclass[] := ARRAY(SELECT c.member FROM id_gen._family_columns(target.relation, target.column_name) c);
    member regclass;
    sequence_max bigint;
BEGIN
    PERFORM id_gen._check_citus_adoption(target.relation, target.column_name, sequences <> '{}');
    sequence_max := (SELECT max(id_gen._retire_sequence(sequence)) FROM unnest(sequences) sequence);
    -- After id_gen.release, the DEFAULTs of children name the identity's sequence, and would keep it from being dropped.
    FOR member IN
        SELECT attrelid FROM pg_attribute
        WHERE attrelid = ANY (family) AND attname = target.column_name AND atthasdef AND target.is_identity
    LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', member, target.column_name);
    END LOOP;
    FOREACH member IN ARRAY family LOOP
        IF EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (member, target.column_name) AND attidentity <> '') THEN
            EXECUTE format('ALTER TABLE %s ALTER %I DROP IDENTITY', member, target.column_name);
        END IF;
    END LOOP;
    -- That of a Citus worker's sequence which has given nothing.
    RETURN CASE WHEN sequence_max % (1::bigint << 48) <> 0 OR NOT id_gen._is_distributed(target.relation) THEN sequence_max END;
END
$$;
COMMENT ON FUNCTION id_gen._retire_sequences IS 'Internal: takes a column off its sequences and its identity, and returns the most that they gave.';

CREATE FUNCTION id_gen.adopt(relation regclass, column_name name, namespace text) RETURNS boolean
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
#variable_conflict use_variable
DECLARE
    target id_gen._columns := id_gen._owned_column(relation, column_name);
    capped boolean := id_gen._fit_namespace(target, namespace);
    read_default text := 'SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = ($1, $2)';
    properties jsonb;
    narrow id_gen._columns;
    was_protected boolean;
    sequences regclass[];
    sequence_max bigint;
    old_default text;
    new_default text;
BEGIN
    PERFORM id_gen._lock_table(relation, true);
    IF (id_gen._reach(namespace) -> 'locks_row')::boolean THEN
        RETURN CASE WHEN EXISTS (SELECT FROM id_gen._bound_columns b
                                 WHERE (b.relation, b.column_name, b.namespace) = (relation, column_name, namespace) AND NOT is_adopted)
                    THEN false ELSE id_gen._bind_column(relation, column_name, namespace, NULL, NULL, NULL, true) END;
    ELSIF EXISTS (SELECT FROM id_gen._bound_columns b WHERE (b.relation, b.column_name) = (relation, column_name)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %I of table %s is bound to a GAPLESS namespace', column_name, relation),
            HINT = 'Call id_gen.release first.';
    END IF;
    -- Again, as the column may have changed during the wait.
    target := id_gen._owned_column(relation, column_name);
    capped := id_gen._fit_namespace(target, namespace) OR capped;
    properties := id_gen._reach(namespace);
    was_protected := (SELECT attidentity = 'a' FROM pg_attribute WHERE (attrelid, attnum) = (relation, target.attnum));
    EXECUTE read_default INTO old_default USING relation, target.attnum;
    sequences := id_gen._column_sequences(relation, column_name);
    sequence_max := id_gen._retire_sequences(target, sequences);
    EXECUTE format('ALTER TABLE %s ALTER %I SET DEFAULT %s.id_next_%s(%L)',
                   relation, column_name, '@extschema@', target.holds, namespace);
    EXECUTE read_default INTO new_default USING relation, target.attnum;

    -- A dated number or a snowflake is far above any sequence that did not itself imitate one.
    PERFORM id_gen._adopt_column(relation, column_name, namespace, target.holds = 'string',
                                 CASE WHEN sequence_max >= (properties ->> 'id_min')::bigint THEN sequence_max END);
    IF sequences <> '{}' AND (properties -> 'is_plain_counter')::boolean AND id_gen._is_distributed(relation) THEN
        PERFORM id_gen._pass_citus_sequences(namespace);
    END IF;

    FOR narrow IN
        SELECT c.* FROM id_gen._referring_columns(relation, target.attnum) r,
            LATERAL (SELECT * FROM id_gen._columns c WHERE (c.relation::oid, c.attnum) = (r.relid, r.place) LIMIT 1) c
        WHERE c.id_max < (properties ->> 'id_max')::numeric OR c.length_max < (properties ->> 'length_max')::numeric
    LOOP
        RAISE WARNING USING
            MESSAGE = format('column %I of table %s refers to this key, and is too narrow for the IDs of namespace "%s"',
                             narrow.column_name, narrow.relation, namespace),
            HINT = 'Change its type to bigint or text, or rows that refer to new IDs will be refused.';
    END LOOP;
    IF was_protected THEN
        RAISE WARNING USING
            MESSAGE = format('column %I of table %s is no longer GENERATED ALWAYS, so an INSERT or UPDATE may set it',
                             column_name, relation),
            HINT = 'To refuse updates, call id_gen.freeze_key. To refuse given values, grant INSERT on the other columns only.';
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
    'Makes a namespace the DEFAULT of a column, or binds it if GAPLESS, above its values and its sequence. Takes an ACCESS EXCLUSIVE lock.';
