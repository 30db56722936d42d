-- How the install script and every update script begin.

-- For the whole script, which runs as a superuser. Others may have put operators in the extension's
-- schema, and the views below would keep them for good.
SET LOCAL search_path = pg_catalog, pg_temp;
-- The script's own texts must not depend on its caller's settings either.
SET LOCAL standard_conforming_strings = on;
SET LOCAL quote_all_identifiers = off;

-- An update leaves the grants on these as they are.
SELECT set_config('id_gen_script.old_objects', coalesce(array_agg(classid || '/' || objid), '{}')::text, true)
FROM pg_depend JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
WHERE extname = 'id_gen' AND deptype = 'e';

