-- For applications that hold IDs in reserve, or make snowflakes themselves.

CREATE FUNCTION id_gen.set_aside_workers(namespace text, workers integer) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_set_aside_workers';
COMMENT ON FUNCTION id_gen.set_aside_workers IS 'Gives clients the highest worker IDs of a namespace''s layout, for good.';

CREATE FUNCTION @extschema@.id_lease(namespace text, holder text, duration interval, INOUT token uuid DEFAULT NULL, OUT layout jsonb,
                         OUT datacenter_code integer, OUT worker_id integer, OUT valid_from timestamptz, OUT valid_until timestamptz)
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_lease';
COMMENT ON FUNCTION @extschema@.id_lease IS 'Grants or renews the sole use of a worker ID, for a window of ID times.';

CREATE FUNCTION @extschema@.id_lease_end(token uuid, last_used timestamptz) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_lease_end';
COMMENT ON FUNCTION @extschema@.id_lease_end IS 'Gives back the time of a lease after its last ID.';

CREATE FUNCTION @extschema@.id_reserve_bounds(namespace text, OUT epoch text, OUT floor bigint, OUT max_id bigint,
                                  OUT size_max bigint, OUT step bigint)
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_id_reserve_bounds';
COMMENT ON FUNCTION @extschema@.id_reserve_bounds IS 'Which of the IDs that a client holds may still be used, and how many more it may hold.';
