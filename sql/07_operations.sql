-- What a DBA calls. A plan that is kept could date from when its table was empty, hence force_custom_plan.

CREATE FUNCTION id_gen.advance(namespace text, past bigint, scope text DEFAULT NULL) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_advance';
COMMENT ON FUNCTION id_gen.advance(text, bigint, text) IS
    'Makes every later ID exceed past. It does not roll back, and never lowers.';

CREATE FUNCTION id_gen.rewind(namespace text, to_value bigint, scope text DEFAULT '') RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_rewind';
COMMENT ON FUNCTION id_gen.rewind(text, bigint, text) IS
    'Takes back an advance of a counter without gaps, unless a number above to_value was issued.';

CREATE FUNCTION id_gen.rotate_key(namespace text) RETURNS bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_rotate_key';
COMMENT ON FUNCTION id_gen.rotate_key(text) IS
    'Hides the IDs above the boundary that it returns under a new key too. It does not roll back.';

CREATE FUNCTION id_gen.switch_worker() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_switch_worker';
COMMENT ON FUNCTION id_gen.switch_worker() IS 'Takes another worker ID now, for each layout in the registry.';

CREATE FUNCTION id_gen.reset_stats() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_reset_stats';
COMMENT ON FUNCTION id_gen.reset_stats() IS 'Sets this database''s rows of id_gen.stats to zero.';

CREATE FUNCTION id_gen.sync_namespaces() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_sync_namespaces';
COMMENT ON FUNCTION id_gen.sync_namespaces() IS
    'Copies the coordinator''s namespaces and keys here. It never overwrites.';

CREATE FUNCTION id_gen.detach() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_detach';
COMMENT ON FUNCTION id_gen.detach() IS
    'Lets a former member grant for itself, after a margin. Its IDs may then collide with the other members''.';

CREATE FUNCTION id_gen.explain(namespace text, id bigint)
    RETURNS TABLE (issued_at timestamptz, datacenter_code integer, worker_id integer, sequence integer,
                   instance_id text, held_from timestamptz, held_until timestamptz)
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    properties jsonb := id_gen._reach(namespace);
    its_layout text := properties ->> 'layout';
BEGIN
    IF its_layout IS NULL AND NOT (properties -> 'has_segments')::boolean THEN
        RAISE wrong_object_type USING
            MESSAGE = format('namespace "%s" is %s, which needs no segment or lease', namespace, properties ->> 'generator_type'),
            HINT = 'Read the time of a ULID, UUIDv7, TypeID or KSUID with id_time.';
    END IF;

    -- A namespace that changed from segments to leases has IDs of both kinds.
    RETURN QUERY
        SELECT NULL::timestamptz, NULL::integer, NULL::integer, NULL::integer, l.instance_id, l.created_at, NULL::timestamptz
        FROM id_gen.id_issue_log l
        WHERE l.issue_type = 'SEGMENT_ALLOCATED' AND l.namespace = explain.namespace AND id BETWEEN l.first_id AND l.last_id
          AND NOT EXISTS (SELECT FROM id_gen.id_issue_log r
                          WHERE r.issue_type = 'SEGMENT_RETURNED' AND r.namespace = explain.namespace
                            AND id BETWEEN r.first_id AND r.last_id
                            AND r.instance_id = l.instance_id AND r.last_id >= l.last_id AND r.created_at >= l.created_at)
        ORDER BY l.created_at;
    IF FOUND OR its_layout IS NULL THEN
        RETURN;
    END IF;

    RETURN QUERY
        SELECT p.issued_at, p.datacenter_code, p.worker_id, p.sequence, held.instance_id, held.held_from, held.held_until
        FROM @extschema@.id_parts(id, its_layout) p
        JOIN (SELECT h.layout, h.datacenter_code, h.worker_id, h.instance_id, h.held_from, h.held_until
              FROM id_gen.id_worker_history h
              UNION ALL
              SELECT w.layout, w.datacenter_code, w.worker_id, w.instance_id, w.lease_from, w.lease_until
              FROM id_gen.id_worker w) held
          ON (held.layout, held.datacenter_code, held.worker_id) = (its_layout, p.datacenter_code, p.worker_id)
         AND p.issued_at >= held.held_from AND p.issued_at < held.held_until
        -- A lease that has just ended stands in both tables.
        GROUP BY 1, 2, 3, 4, 5, 6, 7
        ORDER BY 6;
END
$$;
COMMENT ON FUNCTION id_gen.explain IS 'Every server that held the worker ID or the segment of an ID when it was issued.';

CREATE FUNCTION id_gen.purge(what text, older_than interval) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    cutoff timestamptz := clock_timestamp() - older_than;
    purged bigint;
BEGIN
    IF older_than IS NULL OR older_than < interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid age %L', older_than), HINT = 'Pass an interval of zero or more, such as ''30 days''.';
    END IF;
    CASE lower(btrim(what))
        WHEN 'log' THEN DELETE FROM id_gen.id_issue_log WHERE created_at < cutoff;
        WHEN 'claims' THEN DELETE FROM id_gen.id_claim_record WHERE created_at < cutoff;
        WHEN 'events' THEN DELETE FROM id_gen.id_consumed_event WHERE created_at < cutoff;
        WHEN 'leases' THEN DELETE FROM id_gen.id_worker_history WHERE held_until < cutoff;
        WHEN 'members' THEN DELETE FROM id_gen._member WHERE last_seen_at < cutoff;
        ELSE RAISE invalid_parameter_value USING
            MESSAGE = format('cannot purge %s', coalesce(to_json(left(what, 100))::text, 'NULL')),
            HINT = 'Use one of: log, claims, events, leases, members.';
    END CASE;
    GET DIAGNOSTICS purged = ROW_COUNT;
    IF lower(btrim(what)) = 'members' THEN
        PERFORM id_gen._forget_holders(cutoff);
    END IF;
    PERFORM id_gen._log_admin(NULL, json_build_object('action', 'purge', 'what', what, 'before', cutoff, 'rows', purged));
    RETURN purged;
END
$$;
COMMENT ON FUNCTION id_gen.purge IS 'Deletes old rows of the log, claims, events, leases or members, and returns their count.';
