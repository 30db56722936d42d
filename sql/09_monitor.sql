-- What the person on call reads.

CREATE VIEW id_gen.stats AS
    SELECT n.namespace, s.issued, s.failed, s.waits, s.segment_claims, s.prefetch_failures, s.clock_rollbacks,
           s.clock_wait_ms, s.sequence_overflows, s.p99_us, s.p999_us, to_timestamp(s.since) AS stats_since
    FROM id_gen.id_namespace n, jsonb_to_record(id_gen._stats(to_json(n))) AS s (
        issued bigint, failed bigint, waits bigint, segment_claims bigint, prefetch_failures bigint, clock_rollbacks bigint,
        clock_wait_ms bigint, sequence_overflows bigint, p99_us float8, p999_us float8, since float8);
COMMENT ON VIEW id_gen.stats IS 'What each namespace has done on this server since stats_since.';

CREATE VIEW id_gen.capacity AS
    SELECT n.namespace, c.used_ratio, c.remaining, c.per_second, to_timestamp(c.exhausted_at) AS exhausted_at
    FROM id_gen.id_namespace n, jsonb_to_record(id_gen._capacity(to_json(n))) AS c (
        used_ratio float8, remaining bigint, per_second float8, exhausted_at float8);
COMMENT ON VIEW id_gen.capacity IS 'How much of each namespace is left, and when it ends at the recent rate.';

CREATE FUNCTION id_gen._require_monitor() RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT has_function_privilege('id_gen._findings()', 'EXECUTE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied for view members',
            HINT = 'A superuser can allow it with id_gen.grant_admin, or by granting pg_monitor.';
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION id_gen._require_monitor IS 'Internal: fails unless its caller may read id_gen.health.';

CREATE VIEW id_gen.members WITH (security_barrier) AS
    SELECT instance_id, version, datacenter_code, region_code, follows, last_seen_at,
           last_seen_at < clock_timestamp() - interval '1 minute' AS is_silent
    FROM id_gen._member
    WHERE id_gen._require_monitor()
      -- A promoted standby was once a member of this database.
      AND instance_id IS DISTINCT FROM current_setting('id_gen.instance_id', true) || '/' || current_database() COLLATE "C";
COMMENT ON VIEW id_gen.members IS 'Each database that takes its grants from this one, and when it was last seen.';

CREATE VIEW id_gen.health AS
    WITH rings AS (
        SELECT layout, datacenter_code, workers,
               workers - count(*) FILTER (WHERE worker_id < workers AND (status = 'DISABLED' OR lease_until > clock_timestamp())) AS free
        FROM (SELECT *, coalesce(min(worker_id) FILTER (WHERE set_aside_stamp IS NOT NULL) OVER (PARTITION BY layout),
                                 id_gen._worker_count(layout)) AS workers FROM id_gen.id_worker) servers
        GROUP BY layout, datacenter_code, workers
    ), issued AS MATERIALIZED (
        TABLE id_gen._issued_columns
    ), bound AS MATERIALIZED (
        TABLE id_gen._bound_columns
    ), holders AS (
        SELECT namespace, holds_text, relation, column_name, id_max, length_max FROM issued
        UNION
        SELECT b.namespace, b.holds_text, c.relation, c.column_name, c.id_max, c.length_max
        FROM bound b, LATERAL (SELECT * FROM id_gen._columns c WHERE (c.relation::oid, c.attnum) = (b.relation::oid, b.attnum) LIMIT 1) c
        UNION
        SELECT i.namespace, i.holds_text, c.relation, c.column_name, c.id_max, c.length_max
        -- Only a table with triggers can be the target of a foreign key.
        FROM (SELECT * FROM issued WHERE has_triggers) i, id_gen._referring_columns(i.relation, i.attnum) r,
            LATERAL (SELECT * FROM id_gen._columns c WHERE (c.relation::oid, c.attnum) = (r.relid, r.place) LIMIT 1) c
    ), uses (relation, column_name, namespace, is_issuing, result) AS (
        SELECT relation, column_name, namespace, function_name !~ '(code|describe)$',
               substring(function_name FROM '^id_next_(int64|string|uuid|in_shard)$')
        FROM id_gen._default_calls WHERE NOT is_generated
        UNION
        SELECT relation, column_name, namespace, true, 'int64' FROM bound WHERE is_root AND is_enabled
        UNION
        SELECT tgrelid::regclass, convert_from(substr(tgargs, 1, first_end - 1), getdatabaseencoding())::name,
               convert_from(substr(rest, 1, position('\x00' IN rest) - 1), getdatabaseencoding()), false, 'int64'
        FROM pg_trigger, position('\x00' IN tgargs) AS first_end, substr(tgargs, first_end + 1) AS rest
        WHERE tgfoid = 'id_gen._derive_column'::regproc AND tgenabled <> 'D' AND tgnargs = 3
    ), findings (check_name, namespace, status, detail, hint) AS (
        SELECT * FROM jsonb_to_recordset(id_gen._findings())
            AS f (check_name text, namespace text, status text, detail text, hint text)
        UNION ALL
        SELECT 'free_workers', NULL, CASE WHEN free = 0 THEN 'critical' ELSE 'warning' END,
               format('%s of %s worker IDs are free in datacenter %s of layout "%s".', free, workers, datacenter_code, layout),
               'Set DISABLED rows of id_gen.id_worker to EXPIRED, or spread the servers over more datacenter codes.'
        FROM rings WHERE free * 4 <= workers
        UNION ALL
        SELECT 'column_width', namespace,
               CASE WHEN (properties -> 'is_plain_counter')::boolean AND NOT c.holds_text THEN 'warning' ELSE 'critical' END,
               format('Column %I of table %s cannot hold all of its IDs.', c.column_name, c.relation),
               'Widen the column, or set max_capacity to the most that it holds.'
        -- An index lookup for each narrow column. A join can take time that grows with the square of the tables.
        FROM holders c, LATERAL (
            SELECT id_gen._capacity(to_json(n)) AS properties FROM id_gen.id_namespace n
            WHERE n.namespace = c.namespace AND n.status <> 'DISABLED' LIMIT 1) n
        WHERE (c.id_max IS NOT NULL OR c.length_max IS NOT NULL)
          AND (c.id_max < (properties ->> 'id_max')::bigint
               OR c.holds_text AND c.length_max < (properties ->> 'length_max')::integer)
        UNION ALL
        SELECT 'bound_column', namespace, 'critical',
               format('A trigger of bound column %I of table %s is missing or disabled.', column_name, relation),
               'Enable it, or call id_gen.number_column again.'
        FROM bound WHERE NOT is_whole
        UNION ALL
        SELECT 'bound_column', namespace, 'critical',
               format('Table %s is unlogged, so a crash loses the numbers of column %I.', relation, column_name),
               format('Run ALTER TABLE %s SET LOGGED;', relation)
        FROM bound WHERE (SELECT relpersistence = 'u' FROM pg_class WHERE oid = relation)
        UNION ALL
        SELECT 'gapless_default', i.namespace, 'warning',
               format('The DEFAULT of column %I of table %s spends numbers on rows that are not stored.', i.column_name, i.relation),
               format('Run SELECT id_gen.number_column(%L, %L, %L);', i.relation, i.column_name, i.namespace) COLLATE "default"
                   || CASE WHEN is_scoped THEN ' with the column that holds the scope as scope_column.' ELSE '' END
        FROM issued i
        WHERE (SELECT true FROM id_gen.id_namespace n
               WHERE n.namespace = i.namespace AND n.generator_type = 'GAPLESS' AND n.status <> 'DISABLED')
          AND NOT (SELECT relispartition FROM pg_class WHERE oid = i.relation)
        UNION ALL
        SELECT 'column_collation', i.namespace, 'warning',
               format('Column %I of table %s %s.', i.column_name, i.relation, fault),
               'Give it the type text and the collation "C".'
        FROM issued i
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.relation::oid, i.attnum) AND a.attcollation <> 0
        CROSS JOIN LATERAL (
            SELECT id_gen._capacity(to_json(n)) AS properties FROM id_gen.id_namespace n
            WHERE n.namespace = i.namespace AND n.status <> 'DISABLED' LIMIT 1) n
        CROSS JOIN LATERAL (SELECT CASE
            WHEN (properties -> 'relies_on_case')::boolean
                 AND (NOT (SELECT collisdeterministic FROM pg_collation WHERE oid = a.attcollation)
                      OR (SELECT proname = 'citextout' FROM pg_type t JOIN pg_proc p ON p.oid = typoutput WHERE t.oid = a.atttypid))
                THEN 'can take two of its IDs for one'
            WHEN (properties -> 'relies_on_byte_order')::boolean AND NOT id_gen._sorts_capitals_first(a.attcollation)
                THEN 'does not sort its IDs by time' END) AS found (fault)
        WHERE i.holds_text AND fault IS NOT NULL
        UNION ALL
        SELECT 'column_default', u.namespace, 'critical',
               format('Column %I of table %s is filled from it, and it %s.', u.column_name, u.relation, fault),
               'Register or enable the namespace, or change the column''s DEFAULT or trigger.'
        FROM uses u LEFT JOIN LATERAL (
            SELECT status, id_gen._capacity(to_json(n)) AS properties FROM id_gen.id_namespace n
            WHERE n.namespace = u.namespace LIMIT 1) n ON true,
            LATERAL (SELECT CASE WHEN n.status IS NULL THEN 'does not exist'
                                 WHEN n.status = 'DISABLED' AND is_issuing THEN 'is DISABLED'
                                 WHEN result IS NULL OR properties -> 'results' ? result THEN NULL
                                 WHEN NOT is_issuing AND (properties -> 'has_int64')::boolean THEN NULL
                                 WHEN properties -> 'results' ? 'in_shard' THEN 'needs a shard key for each ID'
                                 WHEN result = 'in_shard' THEN 'has no shard field'
                                 ELSE format('has no %s result', result) END) AS found (fault)
        WHERE fault IS NOT NULL
    )
    SELECT check_name, f.namespace, coalesce(f.status, 'ok') AS status, f.detail, f.hint
    FROM unnest(ARRAY['bound_column', 'capacity', 'clock', 'column_ahead', 'column_collation', 'column_default', 'column_width',
                      'coordinator', 'disposable', 'following', 'free_workers', 'gapless_default', 'horizon', 'keeper', 'key',
                      'layout_end', 'lease', 'mark', 'namespace_slots', 'own_namespace', 'prefetch', 'prefix', 'usage_role']) AS check_name
    LEFT JOIN findings f USING (check_name);
COMMENT ON VIEW id_gen.health IS 'One row for each problem, and one ok row for each check that finds none.';

CREATE FUNCTION id_gen._label(value text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
    RETURN replace(replace(replace(value, chr(92), repeat(chr(92), 2)), '"', chr(92) || '"'), chr(10), chr(92) || 'n');
COMMENT ON FUNCTION id_gen._label IS 'Internal: any text as the value of a Prometheus label.';

-- Layouts and checks have no character that a label would have to escape. A DEFAULT may name anything. In PL/pgSQL, as a
-- function in SQL would copy its long result again.
CREATE FUNCTION id_gen.metrics() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '64MB'
    SET extra_float_digits = 1 SET quote_all_identifiers = off AS $$
DECLARE
    rest text;
BEGIN
    WITH families (place, name, help) AS (VALUES
        (1, 'health_status', '0 for ok, 1 for warning, 2 for critical.'),
        (2, 'workers_registered', 'Worker IDs that were ever leased or disabled.'),
        (3, 'workers_alive', 'Worker IDs under a live lease.'),
        (6, 'client_leases', 'Worker IDs under a client''s live lease.'),
        (4, 'member_last_seen_timestamp_seconds', 'When a member last called.'),
        (5, 'member_silent', '1 for a member that has sent no heartbeat for a minute.')
    ), rings AS (
        SELECT format('{layout="%s",datacenter="%s"}', layout, datacenter_code) AS labels, count(*) AS registered,
               count(*) FILTER (WHERE status = 'ACTIVE' AND lease_until > clock_timestamp())  AS alive,
               count(*) FILTER (WHERE status = 'ACTIVE' AND lease_until > clock_timestamp() AND region_code LIKE 'client of %') AS clients
        FROM id_gen.id_worker GROUP BY layout, datacenter_code
    ), members AS (
        SELECT format('{member="%s",version="%s",datacenter="%s",follows="%s"}', id_gen._label(instance_id), id_gen._label(version),
                      datacenter_code, follows::text) AS labels, extract(epoch FROM last_seen_at) AS seen, is_silent::integer AS silent
        FROM id_gen.members ORDER BY instance_id
    ), checks AS (
        SELECT format('{check="%s",namespace="%s"}', check_name, id_gen._label(namespace)) AS labels,
               max(array_position('{ok,warning,critical}', status) - 1) AS level
        FROM id_gen.health GROUP BY check_name, namespace
    )
    SELECT string_agg(format(E'# HELP id_gen_%s %s\n# TYPE id_gen_%1$s gauge\n%3$s', name, help, CASE name
        WHEN 'health_status' THEN (SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, level), '' ORDER BY labels) FROM checks)
        WHEN 'workers_registered' THEN (SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, registered), '') FROM rings)
        WHEN 'workers_alive' THEN (SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, alive), '') FROM rings)
        WHEN 'client_leases' THEN (SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, clients), '') FROM rings)
        WHEN 'member_last_seen_timestamp_seconds' THEN (SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, seen), '') FROM members)
        WHEN 'member_silent' THEN (
            SELECT string_agg(format(E'id_gen_%s%s %s\n', name, labels, silent), '')  FROM members)
    END), '' ORDER BY place)
    INTO rest FROM families;
    RETURN id_gen._namespace_metrics(rest);
END
$$;
COMMENT ON FUNCTION id_gen.metrics IS 'The stats, capacity, health, workers and members in the Prometheus text format.';
