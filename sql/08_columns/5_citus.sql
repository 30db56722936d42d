-- What adopt, derive and freeze_key must know of Citus's tables. These functions run as their caller.

CREATE FUNCTION id_gen._is_distributed(relation regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = relation);
END
$$;
COMMENT ON FUNCTION id_gen._is_distributed IS 'Internal: whether Citus has the table on its other nodes too.';

CREATE FUNCTION id_gen._check_citus_trigger(relation regclass) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT id_gen._is_distributed(relation) OR current_setting('citus.enable_unsafe_triggers', true) = 'on' THEN
        RETURN;
    END IF;
    -- Citus allows triggers on its local tables.
    IF EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = relation AND (partmethod <> 'n' OR colocationid <> 0)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('Citus does not allow a trigger on table %s', relation),
            HINT = 'Run SET citus.enable_unsafe_triggers = on first. These triggers touch only their own row, so they are safe.';
    END IF;
END
$$;
COMMENT ON FUNCTION id_gen._check_citus_trigger IS 'Internal: names the setting that a trigger on a Citus table needs.';

-- Citus alters neither a distribution column nor a sequence, so those are adopted node by node.
CREATE FUNCTION id_gen._check_citus_adoption(relation regclass, column_name name, has_sequence boolean) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT id_gen._is_distributed(relation) THEN
        RETURN;
    ELSIF current_setting('citus.enable_ddl_propagation', true) IS DISTINCT FROM 'off' THEN
        IF has_sequence OR (SELECT column_to_column_name(relation, partkey) = column_name
                            FROM pg_dist_partition WHERE logicalrelid = relation) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('Citus cannot change the DEFAULT of column %I of table %s on all nodes at once', column_name, relation),
                HINT = 'Run SET citus.enable_ddl_propagation = off, and call id_gen.adopt on the coordinator and then on each worker.';
        END IF;
    ELSIF (SELECT groupid > 0 FROM pg_dist_local_group) THEN
        -- Or the namespace would go on just where the coordinator's sequence does.
        IF NOT EXISTS (SELECT FROM run_command_on_coordinator(format(
            'SELECT bool_or(draws) FROM id_gen._family_columns(%1$L::regclass, %2$L) WHERE member = %1$L::regclass',
            relation, column_name)) WHERE success AND result = 't')
        THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('column %I of table %s is not known to be adopted on Citus''s coordinator', column_name, relation),
                HINT = 'Call id_gen.adopt there first, and commit.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION id_gen._check_citus_adoption IS 'Internal: names the setting and the order that adopting a Citus table needs.';

-- On the worker of group g, a sequence counts from g * 2^48 + 1, and goes on doing so until the column is adopted there.
CREATE FUNCTION id_gen._pass_citus_sequences(namespace text) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    ranges_end bigint := (SELECT (max(groupid) + 1)::bigint << 48 FROM pg_dist_node);
BEGIN
    IF (SELECT max_id >= 1::bigint << 48 FROM id_gen.id_segment s WHERE (s.namespace, s.period) = (namespace, 0)) THEN
        PERFORM id_gen.advance(namespace, ranges_end);
    END IF;
END
$$;
COMMENT ON FUNCTION id_gen._pass_citus_sequences IS 'Internal: moves a counter out of the ranges of the workers'' sequences.';
