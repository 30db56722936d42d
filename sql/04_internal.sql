-- What the rest of this script needs from the library. Functions whose names start with an
-- underscore are not for applications, and may change.

CREATE FUNCTION id_gen._check_namespace() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_check_namespace';
COMMENT ON FUNCTION id_gen._check_namespace() IS 'Internal: checks a registry row and fills in its defaults.';

CREATE FUNCTION id_gen._namespace_changed() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_namespace_changed';
COMMENT ON FUNCTION id_gen._namespace_changed() IS 'Internal: logs a registry change and tells every session.';

CREATE FUNCTION id_gen._restore_membership() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_restore_membership';
COMMENT ON FUNCTION id_gen._restore_membership() IS 'Internal: adds a dump''s names to this database''s own.';

CREATE FUNCTION id_gen._derive_column() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_derive_column';
COMMENT ON FUNCTION id_gen._derive_column() IS 'Internal: the trigger that id_gen.derive creates.';

CREATE FUNCTION id_gen._bound_column() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_bound_column';
COMMENT ON FUNCTION id_gen._bound_column() IS 'Internal: the triggers that id_gen.number_column creates.';

CREATE FUNCTION id_gen._is_own_write() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_is_own_write';
COMMENT ON FUNCTION id_gen._is_own_write() IS 'Internal: whether the library itself runs this statement.';

CREATE FUNCTION id_gen._reach(namespace text) RETURNS jsonb
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_namespace_reach';
COMMENT ON FUNCTION id_gen._reach(text) IS
    'Internal: what a namespace''s definition implies; fails if it is unknown.';

CREATE FUNCTION id_gen._differences(namespace text, columns json) RETURNS text
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_definition_differences';
COMMENT ON FUNCTION id_gen._differences(text, json) IS
    'Internal: how a registration differs from these frozen columns.';

CREATE FUNCTION id_gen._canonical_layout(layout text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_canonical_layout';
COMMENT ON FUNCTION id_gen._canonical_layout(text) IS 'Internal: the list that a layout''s leases are stored under.';

CREATE FUNCTION id_gen._worker_count(layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_worker_count';
COMMENT ON FUNCTION id_gen._worker_count(text) IS 'Internal: how many worker IDs a layout has in one datacenter.';

CREATE FUNCTION id_gen._log_admin(namespace text, change json) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_log_admin';
COMMENT ON FUNCTION id_gen._log_admin(text, json) IS 'Internal: writes an ADMIN row in this transaction.';

CREATE FUNCTION id_gen._adopt_column(relation oid, column_name text, namespace text, holds_text boolean, sequence_max bigint)
    RETURNS boolean LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_adopt_column';
COMMENT ON FUNCTION id_gen._adopt_column(oid, text, text, boolean, bigint) IS
    'Internal: advances a namespace past a column and its sequence, or fails and moves nothing.';

CREATE FUNCTION id_gen._lock_table(relation oid, is_exclusive boolean) RETURNS boolean
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_lock_table';
COMMENT ON FUNCTION id_gen._lock_table(oid, boolean) IS 'Internal: locks the caller''s table and its children, by OID.';

CREATE FUNCTION id_gen._named_namespaces(expression pg_node_tree, function oid, scope_place integer) RETURNS jsonb
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_named_namespaces';
COMMENT ON FUNCTION id_gen._named_namespaces(pg_node_tree, oid, integer) IS
    'Internal: the constant first arguments of an expression''s calls to a function, each with whether it names a scope and whether it is all that the expression does.';

CREATE FUNCTION id_gen._stats(registration json) RETURNS jsonb
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_namespace_stats';
COMMENT ON FUNCTION id_gen._stats(json) IS 'Internal: one row of id_gen.stats.';

CREATE FUNCTION id_gen._capacity(registration json) RETURNS jsonb
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_namespace_capacity';
COMMENT ON FUNCTION id_gen._capacity(json) IS 'Internal: one row of id_gen.capacity.';

CREATE FUNCTION id_gen._sorts_capitals_first(collation_oid oid) RETURNS boolean
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_sorts_capitals_first';
COMMENT ON FUNCTION id_gen._sorts_capitals_first(oid) IS 'Internal: whether a collation orders letters as their bytes are ordered.';

CREATE FUNCTION id_gen._namespace_metrics(rest text) RETURNS text
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_namespace_metrics';
COMMENT ON FUNCTION id_gen._namespace_metrics(text) IS 'Internal: the metrics that each namespace has, and then the rest.';

CREATE FUNCTION id_gen._findings() RETURNS jsonb
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_runtime_findings';
COMMENT ON FUNCTION id_gen._findings() IS 'Internal: the rows of id_gen.health that the library finds.';

CREATE FUNCTION id_gen._forget_holders(before timestamptz) RETURNS boolean
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_forget_holders';
COMMENT ON FUNCTION id_gen._forget_holders(timestamptz) IS 'Internal: takes servers that are no members for gone, with their segments.';

CREATE FUNCTION id_gen._serve(call bytea) RETURNS text
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_serve';
COMMENT ON FUNCTION id_gen._serve(bytea) IS 'Internal: grants segments and leases to a member, as JSON.';
