-- One line for each thing that users' programs may rely on.
WITH members AS (
    SELECT classid, objid FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
    WHERE e.extname = 'id_gen' AND d.deptype = 'e'
), lines (section, name, place, line) AS (
    SELECT 1, p.oid::regprocedure::text, 0,
           format('function %s%s(%s) returns %s, %s, %s, parallel %s',
                  nullif(pronamespace::regnamespace::text, 'public') || '.', proname,
                  pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
                  CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
                  CASE WHEN proisstrict THEN 'strict' ELSE 'called on null' END,
                  CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' ELSE 'unsafe' END)
    FROM pg_proc p JOIN members ON (classid, objid) = (p.tableoid, p.oid)
    WHERE NOT starts_with(proname, '_')
    UNION ALL
    SELECT 2, relname, attnum,
           format('%s %s: %s %s%s', CASE relkind WHEN 'v' THEN 'view' ELSE 'table' END, c.oid::regclass, attname,
                  format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN ' not null' END)
    FROM pg_class c JOIN members ON (classid, objid) = (c.tableoid, c.oid)
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    WHERE NOT starts_with(relname, '_')
    UNION ALL
    SELECT 3, name, 0,
           concat_ws(', ', format('setting %s: %s', name, vartype), 'in ' || unit, 'from ' || min_val || ' to ' || max_val,
                     'one of ' || array_to_string(enumvals, ' '),
                     CASE name WHEN 'id_gen.instance_id' THEN 'default from the host' ELSE format('default %L', boot_val) END,
                     'context ' || context)
    FROM pg_settings WHERE starts_with(name, 'id_gen.')
    UNION ALL
    SELECT 4, family[1], 0, format('metric %s: %s', family[1], family[2])
    FROM regexp_matches(id_gen.metrics(), '^# TYPE (\S+) (\S+)$', 'gn') AS family
    UNION
    SELECT 5, check_name, 0, 'health check ' || check_name FROM id_gen.health
)
SELECT line FROM lines ORDER BY section, name COLLATE "C", place;
