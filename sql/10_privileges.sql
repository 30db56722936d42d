-- Who may do what. Rights are ordinary grants, so pg_dump carries them and DROP ROLE respects them.

CREATE FUNCTION id_gen._set_rights(role name, rights text, granted boolean) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grants text[] := CASE rights
        WHEN 'member' THEN ARRAY['EXECUTE ON FUNCTION id_gen._serve']
        ELSE ARRAY[
            'SELECT ON id_gen.id_namespace, id_gen.id_segment, id_gen.id_counter, id_gen.id_worker, id_gen.id_worker_history,
                       id_gen.id_issue_log, id_gen.id_membership, id_gen._columns, id_gen.stats, id_gen.capacity, id_gen.health',
            'INSERT (namespace, generator_type, prefix, options, expose_scope, id_type, start_value, step, max_capacity,
                     status, usage_role, audit, biz_domain, owner_team), UPDATE ON id_gen.id_namespace',
            -- So that an attempt meets the guard, whose hint names id_gen.forget.
            'DELETE ON id_gen.id_namespace',
            'INSERT (worker_id, datacenter_code, layout, status), UPDATE (status) ON id_gen.id_worker',
            'EXECUTE ON FUNCTION id_gen.advance, id_gen.adopt, id_gen.derive, id_gen.freeze_key, id_gen.repair, id_gen.forget,
                id_gen.switch_worker, id_gen.explain, id_gen.purge, id_gen.reset_stats, id_gen.metrics, id_gen.sync_namespaces,
                id_gen.detach, id_gen._reach, id_gen._differences, id_gen._log_admin, id_gen._owned_column,
                id_gen._add_trigger, id_gen._repair_column, id_gen._retire_sequence, id_gen._fit_namespace, id_gen._stats,
                id_gen._capacity, id_gen._findings']
    END;
    telltale regproc := CASE rights WHEN 'member' THEN 'id_gen._serve' ELSE 'id_gen.advance' END;
    role_oid oid := (SELECT oid FROM pg_roles WHERE rolname = role);
    had_rights boolean := EXISTS (SELECT FROM pg_proc, aclexplode(proacl) WHERE oid = telltale AND grantee = role_oid);
    what text;
BEGIN
    IF role_oid IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role %s does not exist', coalesce(to_json(role)::text, 'NULL')),
            HINT = 'Create it first, and give its name in its own letter case, without double quotes.';
    END IF;
    IF had_rights = granted THEN
        RETURN false;
    END IF;
    FOREACH what IN ARRAY grants LOOP
        EXECUTE format(CASE WHEN granted THEN 'GRANT %s TO %I' ELSE 'REVOKE %s FROM %I' END, what, role);
    END LOOP;
    RETURN id_gen._log_admin(NULL, json_build_object(
        'action', format('%s_%s', CASE WHEN granted THEN 'grant' ELSE 'revoke' END, rights), 'role', role));
END
$$;
COMMENT ON FUNCTION id_gen._set_rights IS 'Internal: grants or revokes the rights of an admin or a member.';

CREATE FUNCTION id_gen.grant_admin(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'admin', true);
COMMENT ON FUNCTION id_gen.grant_admin IS 'Lets a role register namespaces and call the DBA functions. For superusers.';

CREATE FUNCTION id_gen.revoke_admin(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'admin', false);
COMMENT ON FUNCTION id_gen.revoke_admin IS 'Undoes id_gen.grant_admin.';

CREATE FUNCTION id_gen.grant_member(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'member', true);
COMMENT ON FUNCTION id_gen.grant_member IS 'Lets a role claim segments and leases here, and receive the keys. For superusers.';

CREATE FUNCTION id_gen.revoke_member(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'member', false);
COMMENT ON FUNCTION id_gen.revoke_member IS 'Undoes id_gen.grant_member.';

-- Starts from nothing, since ALTER DEFAULT PRIVILEGES may have opened the new objects to anyone.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object.name,
                                          CASE WHEN acl.grantee = 0 THEN 'PUBLIC' ELSE acl.grantee::regrole::text END)
        FROM (SELECT tableoid, oid, relowner, 'TABLE ' || oid::regclass::text, relacl FROM pg_class
              UNION ALL
              SELECT tableoid, oid, proowner, 'FUNCTION ' || oid::regprocedure::text,
                     coalesce(proacl, acldefault('f', proowner))
              FROM pg_proc) object (catalog, oid, owner, name, acls)
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (object.catalog, object.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'id_gen'
        CROSS JOIN aclexplode(object.acls) acl
        WHERE acl.grantee <> object.owner
        UNION
        SELECT format('REVOKE CREATE ON SCHEMA id_gen FROM %s',
                                 CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'id_gen' AND grantee <> nspowner
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- What applications call is open to all.
DO $$
BEGIN
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', (
        SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
        WHERE probin = 'MODULE_PATHNAME' AND proname ~ '^(id|order_no)_'));
END
$$;

GRANT USAGE ON SCHEMA id_gen TO PUBLIC;
-- These run with their caller's rights. Owners need the triggers to add partitions.
GRANT EXECUTE ON FUNCTION
    id_gen.register, id_gen._is_own_write, id_gen._canonical_layout, id_gen._worker_count, id_gen._derive_column,
    id_gen._refuse_key_change
    TO PUBLIC;
GRANT SELECT ON id_gen.stats, id_gen.capacity, id_gen.health TO pg_monitor;
GRANT EXECUTE ON FUNCTION id_gen.metrics, id_gen._stats, id_gen._capacity, id_gen._findings TO pg_monitor;
