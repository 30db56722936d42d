-- Taking a column off id_gen. These functions run as their caller.

CREATE FUNCTION id_gen._survey_column(relation oid, column_name text, namespaces json) RETURNS jsonb
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_survey_column';
COMMENT ON FUNCTION id_gen._survey_column IS
    'Internal: the greatest number that a column holds or these namespaces have reserved, and whether it holds a NULL.';

CREATE FUNCTION id_gen._family_columns(relation regclass, column_name name)
    RETURNS TABLE (member regclass, place smallint, has_default boolean, draws boolean, namespace text, drawing_domain regtype)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE tree (relid) AS (
        SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relid
    ), callers AS (
        SELECT d.classid, d.objid
        FROM pg_proc p JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, p.oid)
        WHERE p.probin = 'MODULE_PATHNAME' AND p.proargnames[1] = 'namespace'
    )
    SELECT c.attrelid::regclass, c.attnum, c.atthasdef OR c.attidentity <> '',
           CASE WHEN c.atthasdef THEN (a.tableoid, a.oid) IN (TABLE callers) ELSE domain.oid IS NOT NULL END,
           -- Only of a DEFAULT that is this one call, with at most a cast.
           (SELECT call ->> 0
            FROM pg_proc p, jsonb_array_elements(id_gen._named_namespaces(coalesce(a.adbin, domain.typdefaultbin), p.oid, 1)) call
            WHERE (p.proname, p.probin) = ('id_next_int64', 'MODULE_PATHNAME') AND (call -> 2)::boolean AND NOT (call -> 1)::boolean),
           domain.oid::regtype
    FROM tree
    JOIN pg_attribute c ON (c.attrelid, c.attname) = (relid, $2)
    LEFT JOIN pg_attrdef a ON (a.adrelid, a.adnum) = (c.attrelid, c.attnum)
    LEFT JOIN pg_type domain ON domain.oid = c.atttypid AND (domain.tableoid, domain.oid) IN (TABLE callers)
$$;
COMMENT ON FUNCTION id_gen._family_columns IS
    'Internal: a column in a table and in each of its descendants, and whether its DEFAULT draws on a namespace.';

CREATE FUNCTION id_gen._column_triggers(relation regclass, column_name name)
    RETURNS TABLE (member regclass, trigger_name name, is_clone boolean)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT c.member, t.tgname, t.tgparentid <> 0
    FROM id_gen._family_columns($1, $2) c JOIN pg_trigger t ON t.tgrelid = c.member
    WHERE CASE t.tgfoid
        WHEN 'id_gen._derive_column'::regproc
            THEN position(convert_to($2, getdatabaseencoding()) || decode('00', 'hex') IN t.tgargs) = 1
        -- By its condition, which follows a renamed column as its argument does not.
        WHEN 'id_gen._refuse_key_change'::regproc THEN EXISTS (
            SELECT FROM pg_depend d
            WHERE (d.classid, d.objid, d.refclassid, d.refobjid, d.refobjsubid)
                = (t.tableoid, t.oid, 'pg_class'::regclass, c.member, c.place))
        WHEN 'id_gen._bound_column'::regproc
            THEN (c.member, t.tgname) IN (SELECT b.relation, unnest(b.trigger_names) FROM id_gen._bound_columns b WHERE b.column_name = $2)
    END
$$;
COMMENT ON FUNCTION id_gen._column_triggers IS 'Internal: the triggers of derive, freeze_key and number_column on a column, in descendants too.';

CREATE FUNCTION id_gen._disown_sequences(relation regclass, column_name name) RETURNS bigint
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owned record;
    greatest_used bigint;
BEGIN
    FOR owned IN
        SELECT s.seqrelid::regclass AS sequence,
               s.seqmin = s.seqmax - 1 AND pg_sequence_last_value(s.seqrelid) = s.seqmax AS is_retired
        FROM id_gen._family_columns(relation, column_name) c
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid, d.deptype) = ('pg_class'::regclass, c.member, c.place, 'a')
        JOIN pg_sequence s ON (d.classid, d.objid) = ('pg_class'::regclass, s.seqrelid)
        WHERE c.draws
    LOOP
        -- Or pg_get_serial_sequence could name it in place of the new one.
        EXECUTE format('ALTER SEQUENCE %s OWNED BY NONE', owned.sequence);
        IF owned.is_retired IS NOT TRUE THEN
            greatest_used := greatest(greatest_used, id_gen._sequence_max(owned.sequence, pg_sequence_last_value(owned.sequence)));
        ELSIF NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, owned.sequence, 'n')) THEN
            EXECUTE format('DROP SEQUENCE %s', owned.sequence);
        END IF;
    END LOOP;
    RETURN greatest_used;
END
$$;
COMMENT ON FUNCTION id_gen._disown_sequences IS
    'Internal: parts a column from its old sequences, drops those that adopt retired, and returns the most that the others gave.';

CREATE FUNCTION id_gen._add_sequence(relation regclass, column_name name, first_id bigint, id_max bigint) RETURNS regclass
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class pg_class := (SELECT c FROM pg_class c WHERE oid = relation);
    stem text := class.relname || '_' || column_name;
    sequence text;
    attempt integer := 0;
BEGIN
    WHILE octet_length(stem) > 50 LOOP
        stem := left(stem, -1);
    END LOOP;
    LOOP
        sequence := format('%s.%I', class.relnamespace::regnamespace, concat(stem, '_seq', nullif(attempt, 0)));
        EXIT WHEN to_regclass(sequence) IS NULL;
        attempt := attempt + 1;
    END LOOP;
    EXECUTE format('CREATE SEQUENCE %s START %s MAXVALUE %s', sequence, first_id, id_max);
    EXECUTE format('ALTER SEQUENCE %s OWNER TO %s', sequence, class.relowner::regrole);
    EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', sequence, relation, column_name);
    RETURN sequence::regclass;
END
$$;
COMMENT ON FUNCTION id_gen._add_sequence IS 'Internal: creates a sequence that a column owns, as serial does.';

CREATE FUNCTION id_gen._number_column(relation regclass, column_name name) RETURNS bigint
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    target id_gen._columns := id_gen._owned_column(relation, column_name);
    id_max bigint := least(floor(target.id_max), 9223372036854775807);
    described text := format('column %I of table %s', column_name, relation);
    shares_identity boolean := current_setting('server_version_num')::integer >= 170000
                               AND (SELECT relkind = 'p' FROM pg_class WHERE oid = relation);
    drawing regclass[];
    namespaces text[];
    has_other_default boolean;
    survey jsonb;
    passed bigint;
    sequence regclass;
    member regclass;
    inserter text;
BEGIN
    SELECT array_agg(c.member) FILTER (WHERE c.draws), array_agg(DISTINCT c.namespace) FILTER (WHERE c.draws),
           bool_or(c.has_default AND NOT c.draws)
    INTO drawing, namespaces, has_other_default FROM id_gen._family_columns(relation, column_name) c;
    IF array_position(namespaces, NULL) IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot tell which numbers the DEFAULT of %s has given', described),
            DETAIL = 'It is more than a call of id_next_int64 with a constant name.',
            HINT = 'Replace the DEFAULT with ALTER TABLE, and call id_gen.release again for any triggers.';
    END IF;
    survey := id_gen._survey_column(relation, column_name, to_json(namespaces));
    passed := greatest((survey ->> 'greatest')::bigint, id_gen._disown_sequences(relation, column_name));
    IF passed >= id_max THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('%s has no room above %s', described, passed),
            DETAIL = 'That is the greatest number that it holds, or that its namespace has reserved.',
            HINT = 'Change its type to bigint first, or correct a stray value.';
    END IF;

    FOREACH member IN ARRAY drawing LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', member, column_name);
    END LOOP;
    -- What PostgreSQL asks of an identity.
    IF relation = ANY (drawing) AND NOT (survey -> 'has_nulls')::boolean AND NOT (shares_identity AND has_other_default)
       AND (SELECT atttypid = ANY ('{int2,int4,int8}'::regtype[]) AND NOT relispartition
            FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE (attrelid, attnum) = (relation, target.attnum))
    THEN
        IF NOT (SELECT attnotnull FROM pg_attribute WHERE (attrelid, attnum) = (relation, target.attnum)) THEN
            EXECUTE format('ALTER TABLE %s ALTER %I SET NOT NULL', relation, column_name);
            RAISE WARNING USING
                MESSAGE = format('%s is now NOT NULL, as an identity must be', described),
                HINT = 'If it is to hold NULLs, replace the identity with a sequence.';
        END IF;
        EXECUTE format('ALTER TABLE %s ALTER %I ADD GENERATED BY DEFAULT AS IDENTITY (START %s)', relation, column_name, passed + 1);
        sequence := pg_get_serial_sequence(relation::text, column_name);
        drawing := CASE WHEN shares_identity THEN '{}' ELSE array_remove(drawing, relation) END;
    ELSE
        sequence := id_gen._add_sequence(relation, column_name, passed + 1, id_max);
    END IF;

    FOREACH member IN ARRAY drawing LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT nextval(%L)', member, column_name, sequence);
    END LOOP;
    -- Unlike an identity or a namespace, nextval in a DEFAULT needs a grant.
    FOR inserter IN
        SELECT DISTINCT coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC')
        FROM (SELECT coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = ANY (drawing)
              UNION ALL
              SELECT attacl FROM pg_attribute WHERE attrelid = ANY (drawing)) granted (acls), aclexplode(acls) acl
        WHERE acl.privilege_type = 'INSERT'
    LOOP
        EXECUTE format('GRANT USAGE ON SEQUENCE %s TO %s', sequence, inserter);
    END LOOP;
    RETURN passed + 1;
END
$$;
COMMENT ON FUNCTION id_gen._number_column IS
    'Internal: replaces a namespace with an identity, or else a sequence, and returns its first number.';

CREATE FUNCTION id_gen.release(relation regclass, column_name name) RETURNS boolean
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
#variable_conflict use_variable
DECLARE
    target id_gen._columns;
    described text;
    parent regclass;
    part record;
    triggers name[] := '{}';
    draws boolean;
    namespace text;
    drawing_domain regtype;
    first_id bigint;
BEGIN
    IF NOT has_function_privilege('id_gen.advance(text, bigint, text)', 'EXECUTE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied for function release', HINT = 'A superuser can allow it with id_gen.grant_admin.';
    END IF;
    PERFORM id_gen._owned_column(relation, column_name);
    PERFORM id_gen._lock_table(relation, true);
    -- Again, as the column may have changed during the wait.
    target := id_gen._owned_column(relation, column_name);
    described := format('column %I of table %s', column_name, relation);

    -- Its own numbers would meet those of the rest of the family.
    SELECT inhparent INTO parent FROM pg_inherits
    WHERE inhrelid = relation
      AND (EXISTS (SELECT FROM id_gen._family_columns(inhparent, column_name) c WHERE c.member = inhparent AND c.draws)
           OR EXISTS (SELECT FROM id_gen._column_triggers(relation, column_name) t WHERE t.member = relation AND t.is_clone)
           OR EXISTS (SELECT FROM id_gen._bound_columns b WHERE (b.relation, b.column_name) = (relation, column_name) AND NOT is_root));
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot release %s apart from its parent', described),
            HINT = format('Release it in table %s, which covers partitions and children.', parent);
    END IF;

    -- What adopt has bound goes the way of what it gave a DEFAULT.
    FOR part IN SELECT * FROM id_gen._bound_columns b WHERE (b.relation, b.column_name) = (relation, column_name) AND is_adopted LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET DEFAULT %s.id_next_%s(%L)', relation, column_name, '@extschema@', target.holds, part.namespace);
    END LOOP;
    FOR part IN SELECT * FROM id_gen._column_triggers(relation, column_name) t WHERE NOT t.is_clone ORDER BY t.trigger_name LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', part.trigger_name, part.member);
        triggers := triggers || part.trigger_name;
    END LOOP;

    SELECT count(*) > 0, min(c.namespace), min(c.drawing_domain::oid) INTO draws, namespace, drawing_domain
    FROM id_gen._family_columns(relation, column_name) c WHERE c.draws;
    IF draws AND target.holds = 'int64' THEN
        first_id := id_gen._number_column(relation, column_name);
    ELSIF draws THEN
        FOR part IN SELECT * FROM id_gen._family_columns(relation, column_name) c WHERE c.draws LOOP
            -- Only a DEFAULT of its own keeps a column from taking its domain's.
            EXECUTE format('ALTER TABLE ONLY %s ALTER %I %s', part.member, column_name,
                           CASE WHEN drawing_domain IS NULL THEN 'DROP DEFAULT' ELSE 'SET DEFAULT NULL' END);
        END LOOP;
        RAISE WARNING USING
            MESSAGE = format('%s has no DEFAULT now', described),
            HINT = 'Give it another, such as gen_random_uuid(), or have the application fill it.';
    ELSIF triggers = '{}' THEN
        RETURN false;
    END IF;
    IF drawing_domain IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('the DEFAULT of domain %s still draws on a namespace', drawing_domain),
            HINT = format('Once all its columns are released, run ALTER DOMAIN %s DROP DEFAULT.', drawing_domain);
    END IF;
    RETURN id_gen._log_admin(namespace, json_build_object(
        'action', 'release', 'relation', relation::text, 'column', column_name, 'triggers', triggers, 'first_id', first_id));
END
$$;
COMMENT ON FUNCTION id_gen.release IS
    'Undoes adopt, number_column, derive and freeze_key. An adopted integer column gets an identity above the namespace. Takes an ACCESS EXCLUSIVE lock.';
