# Queries for postgres_exporter. A metric is named after its section, then its column, which gives
# the same names and labels as id_gen.metrics(). A member of pg_monitor can run them all.

id_gen:
  query: |
    SELECT namespace, issued AS issued_total, failed AS failed_total, waits AS waits_total,
           segment_claims AS segment_claims_total, prefetch_failures AS prefetch_failures_total,
           clock_rollbacks AS clock_rollbacks_total, clock_wait_ms / 1000::float8 AS clock_wait_seconds_total,
           sequence_overflows AS sequence_overflows_total,
           date_part('epoch', stats_since) AS stats_since_timestamp_seconds,
           used_ratio AS capacity_used_ratio, remaining AS capacity_remaining, per_second AS issue_rate,
           date_part('epoch', exhausted_at) AS capacity_exhausted_timestamp_seconds
    FROM id_gen.stats JOIN id_gen.capacity USING (namespace)
  metrics:
    - namespace: { usage: LABEL }
    - issued_total: { usage: COUNTER, description: IDs issued. }
    - failed_total: { usage: COUNTER, description: Calls that failed. }
    - waits_total: { usage: COUNTER, description: Waits for a segment or a lease. }
    - segment_claims_total: { usage: COUNTER, description: Segments reserved. }
    - prefetch_failures_total: { usage: COUNTER, description: Attempts to reserve a segment that failed. }
    - clock_rollbacks_total: { usage: COUNTER, description: Times that the clock was found behind the last ID. }
    - clock_wait_seconds_total: { usage: COUNTER, description: Time spent waiting for the clock to catch up. }
    - sequence_overflows_total: { usage: COUNTER, description: Waits for the next tick of a snowflake. }
    - stats_since_timestamp_seconds: { usage: GAUGE, description: When the counters last started from zero. }
    - capacity_used_ratio: { usage: GAUGE, description: The share of the namespace that is used. }
    - capacity_remaining: { usage: GAUGE, description: IDs left. }
    - issue_rate: { usage: GAUGE, description: "IDs a second, lately." }
    - capacity_exhausted_timestamp_seconds: { usage: GAUGE, description: When the namespace ends at that rate. }

id_gen_health:
  query: |
    SELECT check_name AS check, namespace, max(array_position('{ok,warning,critical}', status) - 1) AS status
    FROM id_gen.health GROUP BY check_name, namespace
  metrics:
    - check: { usage: LABEL }
    - namespace: { usage: LABEL }
    - status: { usage: GAUGE, description: "0 for ok, 1 for warning, 2 for critical." }

# No view that pg_monitor reads has the horizons, the worker IDs or the buckets, so these take them from metrics().
id_gen_horizon_lag:
  query: |
    SELECT split_part(sample, '"', 2) AS namespace,
           max(split_part(sample, ' ', 2)::float8) FILTER (WHERE sample LIKE '%_seconds{%') AS seconds,
           max(split_part(sample, ' ', 2)::float8) FILTER (WHERE sample LIKE '%_ids{%') AS ids
    FROM string_to_table(id_gen.metrics(), E'\n') AS sample
    WHERE starts_with(sample, 'id_gen_horizon_lag_')
    GROUP BY namespace
  metrics:
    - namespace: { usage: LABEL }
    - seconds: { usage: GAUGE, description: How long a transaction has held back a horizon that is polled. }
    - ids: { usage: GAUGE, description: How far that horizon is below the last ID. }

id_gen_client:
  query: |
    SELECT line[1] AS layout, line[2] AS datacenter, line[3]::float8 AS leases
    FROM string_to_table(id_gen.metrics(), E'\n') AS sample,
         regexp_matches(sample, '^id_gen_client_leases\{layout="([^"]+)",datacenter="(\d+)"\} (\d+)$') AS line
    WHERE starts_with(sample, 'id_gen_client_leases')
  metrics:
    - layout: { usage: LABEL }
    - datacenter: { usage: LABEL }
    - leases: { usage: GAUGE, description: "Worker IDs under a client's live lease." }

id_gen_workers:
  query: |
    SELECT line[2] AS layout, line[3] AS datacenter,
           max(line[4]::float8) FILTER (WHERE line[1] = 'registered') AS registered,
           max(line[4]::float8) FILTER (WHERE line[1] = 'alive') AS alive
    FROM string_to_table(id_gen.metrics(), E'\n') AS sample,
         regexp_matches(sample, '^id_gen_workers_(\w+)\{layout="([^"]+)",datacenter="(\d+)"\} (\d+)$') AS line
    WHERE starts_with(sample, 'id_gen_workers_')
    GROUP BY layout, datacenter
  metrics:
    - layout: { usage: LABEL }
    - datacenter: { usage: LABEL }
    - registered: { usage: GAUGE, description: Worker IDs that were ever leased or disabled. }
    - alive: { usage: GAUGE, description: Worker IDs under a live lease. }

id_gen_member:
  query: |
    SELECT instance_id AS member, version, coalesce(datacenter_code::text, '') AS datacenter, follows::text AS follows,
           extract(epoch FROM last_seen_at)::float8 AS last_seen_timestamp_seconds, is_silent::integer AS silent
    FROM id_gen.members
  metrics:
    - member: { usage: LABEL }
    - version: { usage: LABEL }
    - datacenter: { usage: LABEL }
    - follows: { usage: LABEL }
    - last_seen_timestamp_seconds: { usage: GAUGE, description: When a member last called. }
    - silent: { usage: GAUGE, description: 1 for a member that has sent no heartbeat for a minute. }

id_gen_call:
  query: |
    SELECT namespace,
           array_agg(bound ORDER BY bound) FILTER (WHERE bound < 'Infinity') AS duration_seconds,
           array_agg(value::bigint ORDER BY bound) FILTER (WHERE bound < 'Infinity') AS duration_seconds_bucket,
           max(value) FILTER (WHERE sample LIKE '%_sum{%') AS duration_seconds_sum,
           max(value::bigint) FILTER (WHERE sample LIKE '%_count{%') AS duration_seconds_count
    FROM string_to_table(id_gen.metrics(), E'\n') AS sample,
         LATERAL (SELECT split_part(sample, '"', 2) AS namespace,
                         nullif(split_part(sample, '"', 4), '')::float8 AS bound,
                         split_part(sample, ' ', 2)::float8 AS value) AS fields
    WHERE starts_with(sample, 'id_gen_call_duration_seconds_')
    GROUP BY namespace
  metrics:
    - namespace: { usage: LABEL }
    - duration_seconds: { usage: HISTOGRAM, description: "How long calls take, from a sample." }
