-- What ties users' columns to namespaces. The functions that change a table run as their caller.

CREATE VIEW id_gen._columns AS
    SELECT attrelid::regclass AS relation, attnum, attname AS column_name, attidentity <> '' AS is_identity,
           attgenerated <> '' AS is_generated,
           CASE WHEN base_type = ANY ('{int2,int4,int8,numeric}'::regtype[]) THEN 'int64'
                WHEN base_type = 'uuid'::regtype THEN 'uuid'
                WHEN t.typcategory = 'S' THEN 'string' END AS holds,
           CASE WHEN base_type = 'int2'::regtype THEN 32767
                WHEN base_type = 'int4'::regtype THEN 2147483647
                WHEN base_type = 'numeric'::regtype AND modifier >= 4
                    THEN 10::numeric ^ (((modifier - 4) >> 16) - ((((modifier - 4) & 2047) # 1024) - 1024)) - 1
           END AS id_max,
           CASE WHEN base_type = ANY ('{varchar,bpchar}'::regtype[]) AND modifier >= 4 THEN modifier - 4 END AS length_max
    FROM pg_attribute, LATERAL (
        WITH RECURSIVE typed (base_type, modifier) AS (
            SELECT atttypid, atttypmod
            UNION ALL
            SELECT typbasetype, typtypmod FROM typed JOIN pg_type ON oid = base_type AND typtype = 'd'
        )
        SELECT base_type, modifier, typcategory FROM typed JOIN pg_type ON oid = base_type AND typtype <> 'd'
        LIMIT 1) t
    WHERE attnum > 0 AND NOT attisdropped;
COMMENT ON VIEW id_gen._columns IS 'Internal: what each column can hold.';

CREATE VIEW id_gen._default_calls AS
    WITH callers AS (
        SELECT d.classid, d.objid, p.oid AS function, p.proname,
               coalesce(array_position(p.proargnames, 'scope'), 0) - 1 AS scope_place
        FROM pg_proc p
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, p.oid)
        WHERE p.probin = 'MODULE_PATHNAME' AND p.proargnames[1] = 'namespace'
    ), defaults (relid, attnum, expression, function, proname, scope_place) AS (
        SELECT a.adrelid, a.adnum, a.adbin, function, proname, scope_place
        FROM callers JOIN pg_attrdef a ON (a.tableoid, a.oid) = (classid, objid)
        UNION ALL
        SELECT a.attrelid, a.attnum, domain.typdefaultbin, function, proname, scope_place
        FROM callers JOIN pg_type domain ON (domain.tableoid, domain.oid) = (classid, objid)
        JOIN pg_attribute a ON a.atttypid = domain.oid AND NOT a.atthasdef
    )
    SELECT c.*, (call ->> 0) COLLATE "C" AS namespace, proname AS function_name,
           (call -> 1)::boolean AS is_scoped
    FROM defaults
    -- LIMIT makes this an index lookup for each default. As a join, its time can grow with the square of the tables.
    CROSS JOIN LATERAL (
        SELECT c.*, r.relhastriggers AS has_triggers FROM pg_class r, id_gen._columns c
        WHERE (r.oid, c.relation::oid, c.attnum) = (defaults.relid, defaults.relid, defaults.attnum)
          AND r.relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(r.relnamespace)
        LIMIT 1) c
    CROSS JOIN jsonb_array_elements(id_gen._named_namespaces(expression, function, scope_place)) AS call;
COMMENT ON VIEW id_gen._default_calls IS 'Internal: each call that names a namespace, in the DEFAULT of a column or of its domain.';

CREATE VIEW id_gen._issued_columns AS
    SELECT DISTINCT relation, column_name, id_max, length_max, namespace, holds_text,
           CASE WHEN holds_text THEN 'texts' WHEN holds = 'int64' THEN 'numbers' ELSE 'digits' END AS holds,
           attnum, is_generated, has_triggers, is_scoped
    FROM id_gen._default_calls, LATERAL (SELECT function_name IN ('id_next_string', 'id_next_dated')) AS text (holds_text)
    WHERE holds_text OR function_name IN ('id_next_int64', 'id_next_in_shard');
COMMENT ON VIEW id_gen._issued_columns IS 'Internal: the columns whose DEFAULT, or whose domain''s, issues from a namespace.';

-- A binding's triggers have four arguments: their purpose, a label that they share, the namespace, and a list of options.
-- The one that is for UPDATE OF names the columns.
CREATE VIEW id_gen._bound_columns AS
    WITH triggers AS MATERIALIZED (
        SELECT t.tgrelid, t.tgname, t.tgattr::int2[] AS places, t.tgenabled, t.tgparentid,
               string_to_array(encode(t.tgargs, 'escape'), chr(92) || '000') AS arguments
        FROM pg_depend d JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid)
        WHERE (d.refclassid, d.refobjid) = ('pg_proc'::regclass, 'id_gen._bound_column'::regproc) AND t.tgnargs = 4
    ), bindings AS MATERIALIZED (
        SELECT tgrelid, min(arguments[3]) COLLATE "C" AS namespace, min(arguments[4]) AS options, min(places) FILTER (WHERE cardinality(places) > 0) AS places,
               arguments[2] AS label, array_agg(tgname ORDER BY tgname) AS trigger_names, bool_or(tgparentid <> 0) AS is_clone,
               bool_or(tgenabled IN ('O', 'A')) AS is_enabled, count(*) FILTER (WHERE tgenabled IN ('O', 'A')) = 5 AS is_whole
        FROM triggers GROUP BY tgrelid, arguments[2]
    )
    SELECT tgrelid::regclass AS relation, a.attname AS column_name, a.attnum, namespace, label, trigger_names, is_clone, is_enabled, is_whole,
           options LIKE '%adopt%' AS is_adopted,
           (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (tgrelid, places[1]) AND options LIKE '%scope%') AS scope_column,
           coalesce((SELECT typcategory = 'S' FROM pg_type WHERE oid = a.atttypid), true) AS holds_text,
           NOT EXISTS (SELECT FROM pg_inherits JOIN pg_trigger ON tgrelid = inhparent
                       WHERE (inhrelid, tgname) = (b.tgrelid, b.trigger_names[1])) AS is_root
    FROM bindings b
    -- The label is the column's name at the time of binding.
    CROSS JOIN LATERAL (
        SELECT attname, attnum, atttypid FROM pg_attribute
        WHERE attrelid = tgrelid AND coalesce(attnum = places[0], attname = label) LIMIT 1) a
    -- Any role can make a temporary table with such triggers.
    WHERE (SELECT relpersistence <> 't' FROM pg_class WHERE oid = tgrelid);
COMMENT ON VIEW id_gen._bound_columns IS 'Internal: the columns that id_gen.number_column has bound, in partitions and children too.';

CREATE FUNCTION id_gen._referring_columns(relation oid, attnum smallint) RETURNS TABLE (relid oid, place smallint)
    LANGUAGE sql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE chain (relid, place) AS (
        SELECT $1, $2
        UNION
        SELECT k.conrelid, k.conkey[array_position(k.confkey, chain.place)]
        FROM chain
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, chain.relid, chain.place)
        JOIN pg_constraint k ON (k.tableoid, k.oid) = (d.classid, d.objid)
        WHERE k.confrelid = chain.relid AND chain.place = ANY (k.confkey) AND k.conparentid = 0)
    SELECT * FROM chain WHERE (relid, place) <> ($1, $2)
$$;
COMMENT ON FUNCTION id_gen._referring_columns IS 'Internal: the columns that get a column''s values through foreign keys.';

CREATE FUNCTION id_gen._owned_column(relation regclass, column_name name) RETURNS id_gen._columns
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    found_column id_gen._columns;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p')) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is not a table', relation), HINT = 'Name a plain or partitioned table.';
    END IF;
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', relation), HINT = 'Call this as the table''s owner.';
    END IF;
    SELECT * INTO found_column FROM id_gen._columns c WHERE (c.relation, c.column_name) = (relation, column_name);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has no column %s', relation, to_json(column_name)),
            HINT = format('Give the name in its own letter case, without double quotes. The columns are %s.',
                          (SELECT json_agg(c.column_name ORDER BY c.attnum) FROM id_gen._columns c WHERE c.relation = relation));
    END IF;
    RETURN found_column;
END
$$;
COMMENT ON FUNCTION id_gen._owned_column IS 'Internal: a column of a table that the caller owns, or an error.';
