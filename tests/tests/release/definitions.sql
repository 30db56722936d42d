-- The whole definition of everything in the extension or its schema, with no OID in it.
WITH extension AS (
    SELECT * FROM pg_extension WHERE extname = 'id_gen'
), members AS (
    SELECT classid, objid FROM pg_depend, extension WHERE refobjid = extension.oid AND deptype = 'e'
), relations AS (
    SELECT tableoid, oid, oid::regclass AS name, relkind, relpersistence, relreplident, relrowsecurity, reloptions,
           coalesce(relacl, acldefault('r', relowner)) AS acl
    FROM pg_class WHERE relnamespace = 'id_gen'::regnamespace OR (tableoid, oid) IN (TABLE members)
), functions AS (
    SELECT oid, oid::regprocedure AS name, coalesce(proacl, acldefault('f', proowner)) AS acl
    FROM pg_proc WHERE pronamespace = 'id_gen'::regnamespace OR (tableoid, oid) IN (TABLE members)
), columns AS (
    SELECT a.*, r.name || '.' || attname AS name, row_number() OVER (PARTITION BY attrelid ORDER BY attnum) AS place
    FROM relations r JOIN pg_attribute a ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
    WHERE relkind <> 'i'
), rights (object, acl) AS (
    SELECT name::text, acl FROM relations WHERE relkind <> 'i'
    UNION ALL SELECT name::text, acl FROM functions
    UNION ALL SELECT name, attacl FROM columns
    UNION ALL SELECT 'schema id_gen', nspacl FROM pg_namespace WHERE nspname = 'id_gen'
    -- pg_dump leaves these out, so an administrator's rights must never be among them.
    -- An owner has its own rights whether or not they are listed.
    UNION ALL SELECT pg_describe_object(classoid, objoid, objsubid) || ' at first', ARRAY[item]
              FROM pg_init_privs, unnest(initprivs) item
              WHERE (classoid, objoid) IN (TABLE members)
                AND EXISTS (SELECT FROM aclexplode(ARRAY[item]) WHERE grantee <> grantor)
)
SELECT 'version ' || extversion FROM extension
UNION ALL
SELECT 'member ' || pg_describe_object(classid, objid, 0) FROM members
UNION ALL
SELECT format('dumped %s %s', relation::regclass, condition)
FROM extension, unnest(extconfig, extcondition) AS dumped (relation, condition)
UNION ALL
SELECT format('relation %s %s', name, (relkind, relpersistence, relreplident, relrowsecurity, reloptions)) FROM relations
UNION ALL
SELECT format('column %s %s', name, (place, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
                                     attidentity, attgenerated, pg_get_expr(adbin, adrelid)))
FROM columns LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL
SELECT format('constraint %s on %s %s', conname, r.name, pg_get_constraintdef(c.oid))
FROM relations r JOIN pg_constraint c ON conrelid = r.oid
UNION ALL
SELECT 'index ' || pg_get_indexdef(oid) FROM relations WHERE relkind = 'i'
UNION ALL
SELECT format('trigger %s, enabled %s', pg_get_triggerdef(t.oid), tgenabled)
FROM relations r JOIN pg_trigger t ON tgrelid = r.oid AND NOT tgisinternal
UNION ALL
SELECT format('view %s %s', name, pg_get_viewdef(oid)) FROM relations WHERE relkind = 'v'
UNION ALL
SELECT format('function %s %s', name, pg_get_functiondef(oid)) FROM functions
UNION ALL
SELECT format('grant %s on %s to %s%s', privilege_type, object, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
              CASE WHEN is_grantable THEN ' with grant option' END)
FROM rights, aclexplode(acl)
UNION ALL
SELECT format('comment on %s: %s', pg_describe_object(classoid, objoid, objsubid), description)
FROM pg_description WHERE (classoid, objoid) IN (TABLE members);
