-- For test and staging databases. These are open to all, and check that their caller is an admin.

CREATE FUNCTION id_gen.reset() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_reset';
COMMENT ON FUNCTION id_gen.reset() IS
    'Starts every counter again, and forgets claims and events. Only where id_gen.disposable is on.';

CREATE FUNCTION id_gen.replace_keys() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_replace_keys';
COMMENT ON FUNCTION id_gen.replace_keys() IS
    'Gives every hidden namespace a new key, and destroys all others. Only where id_gen.disposable is on.';
