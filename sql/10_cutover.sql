-- Moving an authority to another database. For superusers.

CREATE FUNCTION id_gen.hand_over(successor name DEFAULT NULL) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_hand_over';
COMMENT ON FUNCTION id_gen.hand_over(name) IS
    'Stops all issuing and granting here, so that a member can take over. It waits for transactions that hold numbers, claims or events.';

CREATE FUNCTION id_gen.take_over() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_take_over';
COMMENT ON FUNCTION id_gen.take_over() IS 'Merges in all that the coordinator has handed over, and takes its place.';

CREATE FUNCTION id_gen.resume() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_resume';
COMMENT ON FUNCTION id_gen.resume() IS 'Undoes id_gen.hand_over, unless a database has taken over.';

CREATE FUNCTION id_gen._restore_cutover() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_restore_cutover';
COMMENT ON FUNCTION id_gen._restore_cutover() IS 'Internal: adds a dump''s cutovers, and tells every session.';

CREATE TRIGGER restore_row BEFORE INSERT ON id_gen.id_cutover FOR EACH ROW WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._restore_cutover();
ALTER TABLE id_gen.id_cutover ENABLE ALWAYS TRIGGER restore_row;
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_cutover
    EXECUTE FUNCTION id_gen._refuse('To undo a hand-over, call id_gen.resume(). After a take-over, join the successor.');
