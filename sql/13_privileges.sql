-- Who may do what. Rights are ordinary grants, so pg_dump carries them and DROP ROLE respects them.
--
-- A dump brings only the grants that its release knew, so these lists never grow. A later function is open to all, and
-- checks that its caller may execute id_gen.advance, or id_gen._serve.

CREATE FUNCTION id_gen._set_rights(role name, rights text, granted boolean) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    admin_reads regclass[] := '{id_gen.id_namespace, id_gen.id_segment, id_gen.id_counter, id_gen.id_worker,
        id_gen.id_worker_history, id_gen.id_issue_log, id_gen.id_membership, id_gen._columns, id_gen.stats, id_gen.capacity,
        id_gen.health}';
    backup_reads regclass[] := (SELECT extconfig FROM pg_extension WHERE extname = 'id_gen');
    reads regclass[] := CASE rights WHEN 'admin' THEN admin_reads WHEN 'backup' THEN backup_reads ELSE '{}' END;
    grants text[] := CASE rights
        WHEN 'member' THEN ARRAY['EXECUTE ON FUNCTION id_gen._serve']
        WHEN 'backup' THEN '{}'
        ELSE ARRAY[
            'INSERT (namespace, generator_type, prefix, options, expose_scope, id_type, start_value, step, max_capacity,
                     status, usage_role, audit, biz_domain, owner_team), UPDATE ON id_gen.id_namespace',
            -- So that an attempt meets the guard, whose hint names id_gen.forget.
            'DELETE ON id_gen.id_namespace',
            'INSERT (worker_id, datacenter_code, layout, status), UPDATE (status) ON id_gen.id_worker',
            'EXECUTE ON FUNCTION id_gen.advance, id_gen.adopt, id_gen.derive, id_gen.freeze_key, id_gen.repair(), id_gen.forget,
                id_gen.switch_worker, id_gen.explain, id_gen.purge, id_gen.reset_stats, id_gen.metrics, id_gen.sync_namespaces,
                id_gen.detach, id_gen._reach, id_gen._differences, id_gen._log_admin, id_gen._owned_column,
                id_gen._add_trigger, id_gen._repair_column, id_gen._retire_sequence, id_gen._fit_namespace, id_gen._stats,
                id_gen._capacity, id_gen._findings']
    END;
    role_oid oid := (SELECT oid FROM pg_roles WHERE rolname = role);
    executes regproc[] := ARRAY(SELECT oid FROM pg_proc, aclexplode(proacl)
                                WHERE oid = ANY ('{id_gen._serve, id_gen.advance}'::regproc[]) AND grantee = role_oid);
    selects regclass[] := ARRAY(SELECT oid FROM pg_class, aclexplode(relacl)
                                WHERE oid = ANY (backup_reads) AND grantee = role_oid AND privilege_type = 'SELECT');
    is_admin boolean := 'id_gen.advance'::regproc = ANY (executes);
    is_backup boolean := 'id_gen.id_key'::regclass = ANY (selects);
    had_rights boolean := CASE rights
        WHEN 'member' THEN 'id_gen._serve'::regproc = ANY (executes)
        WHEN 'admin' THEN is_admin
        -- A later release may dump more tables, which a second grant then adds.
        ELSE is_backup AND (NOT granted OR selects @> backup_reads) END;
    -- Admins and backups read some of the same tables.
    kept regclass[] := CASE
        WHEN NOT granted AND rights = 'admin' AND is_backup THEN backup_reads
        WHEN NOT granted AND rights = 'backup' AND is_admin THEN admin_reads
        ELSE '{}' END;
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
    grants := grants || ARRAY(SELECT 'SELECT ON ' || relation::text FROM unnest(reads) relation WHERE relation <> ALL (kept));
    FOREACH what IN ARRAY grants LOOP
        EXECUTE format(CASE WHEN granted THEN 'GRANT %s TO %I' ELSE 'REVOKE %s FROM %I' END, what, role);
    END LOOP;
    RETURN id_gen._log_admin(NULL, json_build_object(
        'action', format('%s_%s', CASE WHEN granted THEN 'grant' ELSE 'revoke' END, rights), 'role', role));
END
$$;
COMMENT ON FUNCTION id_gen._set_rights IS 'Internal: grants or revokes the rights of an admin, a member or a backup.';

CREATE FUNCTION id_gen.grant_admin(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'admin', true);
COMMENT ON FUNCTION id_gen.grant_admin IS 'Lets a role register namespaces and call the DBA functions. For superusers.';

CREATE FUNCTION id_gen.revoke_admin(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'admin', false);
COMMENT ON FUNCTION id_gen.revoke_admin IS 'Undoes id_gen.grant_admin.';

CREATE FUNCTION id_gen.grant_member(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'member', true);
COMMENT ON FUNCTION id_gen.grant_member IS 'Lets a role reserve segments and take leases here, and receive the keys. For superusers.';

CREATE FUNCTION id_gen.revoke_member(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'member', false);
COMMENT ON FUNCTION id_gen.revoke_member IS 'Undoes id_gen.grant_member.';

CREATE FUNCTION id_gen.grant_backup(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'backup', true);
COMMENT ON FUNCTION id_gen.grant_backup IS 'Lets a role read all that pg_dump takes of id_gen, the keys included. For superusers.';

CREATE FUNCTION id_gen.revoke_backup(role name) RETURNS boolean RETURN id_gen._set_rights(role, 'backup', false);
COMMENT ON FUNCTION id_gen.revoke_backup IS 'Undoes id_gen.grant_backup.';

DO $$
DECLARE
    -- These run with their caller's rights, or check them. Owners need the triggers to add partitions.
    for_all name[] := '{register, _is_own_write, _canonical_layout, _worker_count, _derive_column, _refuse_key_change,
                        _named_namespaces, _referring_columns, _lock_table, _adopt_column, _repair,
                        definitions, define, _define, release, _survey_column, _family_columns, _column_triggers,
                        _disown_sequences, _add_sequence, _number_column, reset, replace_keys, members, _require_monitor,
                        _is_distributed, _check_citus_trigger, _check_citus_adoption, _pass_citus_sequences,
                        _reserve, _identify, _sorts_capitals_first, rewind, rotate_key, unwrap_key, _sequence_max,
                        _default_sequences, _derive, _column_sequences, _retire_sequences, _bound_column, _bound_columns,
                        _number_inserted, _number_updated, _number_deleted, _adopt_series, _check_condition, _binding_triggers,
                        _check_binding, _prepare_binding, _bind_column, number_column, _series, series, set_aside_workers}';
    for_monitors name[] := '{stats, capacity, health, metrics, _stats, _capacity, _findings}';
    new record;
    grantee text;
BEGIN
    FOR new IN
        SELECT object.*
        FROM (SELECT tableoid, oid, relname, relowner, relacl, 'SELECT', 'TABLE ' || oid::regclass::text, false FROM pg_class
              UNION ALL
              SELECT tableoid, oid, proname, proowner, coalesce(proacl, acldefault('f', proowner)), 'EXECUTE',
                     'FUNCTION ' || oid::regprocedure::text,
                     proname ~ '^(id|order_no)_(?!lease)' OR oid = 'id_gen.repair(boolean)'::regprocedure
              FROM pg_proc) object (catalog, oid, name, owner, acls, privilege, described, is_public)
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (object.catalog, object.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'id_gen'
        WHERE d.classid || '/' || d.objid <> ALL (current_setting('id_gen_script.old_objects')::text[])
    LOOP
        -- Starts from nothing, since ALTER DEFAULT PRIVILEGES may have opened it to anyone.
        FOR grantee IN
            SELECT DISTINCT coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC') FROM aclexplode(new.acls) acl
            WHERE acl.grantee <> new.owner
        LOOP
            EXECUTE format('REVOKE ALL ON %s FROM %s', new.described, grantee);
        END LOOP;
        IF new.is_public OR new.name = ANY (for_all || for_monitors) THEN
            EXECUTE format('GRANT %s ON %s TO %s', new.privilege, new.described,
                           CASE WHEN new.name = ANY (for_monitors) THEN 'pg_monitor' ELSE 'PUBLIC' END);
        END IF;
    END LOOP;

    IF current_setting('id_gen_script.old_objects') = '{}' THEN
        FOR grantee IN
            SELECT DISTINCT coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC') FROM pg_namespace, aclexplode(nspacl) acl
            WHERE nspname = 'id_gen' AND acl.grantee <> nspowner
        LOOP
            EXECUTE format('REVOKE CREATE ON SCHEMA id_gen FROM %s', grantee);
        END LOOP;
        GRANT USAGE ON SCHEMA id_gen TO PUBLIC;
    END IF;
END
$$;
