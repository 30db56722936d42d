-- A dump's rows merge with those that are here. The triggers are ALWAYS, as a load may run with session_replication_role
-- set to replica. Their names sort first, so they see each row as it was dumped.

CREATE FUNCTION id_gen._merge_row() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_merge_row';
COMMENT ON FUNCTION id_gen._merge_row() IS 'Internal: merges a loaded row with the one that is here.';

-- An admin can supply neither an incarnation nor a stamp.
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_namespace FOR EACH ROW WHEN (NEW.incarnation IS NOT NULL)
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_namespace ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_worker FOR EACH ROW WHEN (NEW.stamp <> '')
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_worker ENABLE ALWAYS TRIGGER add_loaded_row;

CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_key FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_key ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_key_rotation FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_key_rotation ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_spare_key FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_spare_key ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_segment FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_segment ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_counter FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_counter ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_worker_history FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_worker_history ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_claim_record FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_claim_record ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_consumed_event FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_consumed_event ENABLE ALWAYS TRIGGER add_loaded_row;
CREATE TRIGGER add_loaded_row BEFORE INSERT ON id_gen.id_membership FOR EACH ROW
    EXECUTE FUNCTION id_gen._merge_row();
ALTER TABLE id_gen.id_membership ENABLE ALWAYS TRIGGER add_loaded_row;

-- Not raised for the row itself, since COPY would then quote the row, key and all, in the error's context.
CREATE FUNCTION id_gen._refuse_two_used_keys() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    names text := (SELECT string_agg(DISTINCT format('"%s"', namespace), ', ')
                   FROM id_gen._key_note declined JOIN id_gen._key_note used USING (namespace)
                   WHERE (declined.fact, used.fact) = ('key declined', 'use loaded'));
BEGIN
    IF names IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('namespace %s has one key here and another in the dump, and both were used', names),
            DETAIL = 'A rotation counts as another key once IDs above its boundary were granted without it.',
            HINT = 'If nothing needs the IDs issued here, disable the namespace, call id_gen.forget, and load the dump again.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION id_gen._refuse_two_used_keys() IS 'Internal: fails the statement that shows a dump''s key to be used too.';

CREATE TRIGGER refuse_two_used_keys AFTER INSERT ON id_gen.id_key WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._refuse_two_used_keys();
ALTER TABLE id_gen.id_key ENABLE ALWAYS TRIGGER refuse_two_used_keys;
CREATE TRIGGER refuse_two_used_keys AFTER INSERT ON id_gen.id_key_rotation WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._refuse_two_used_keys();
ALTER TABLE id_gen.id_key_rotation ENABLE ALWAYS TRIGGER refuse_two_used_keys;
CREATE TRIGGER refuse_two_used_keys AFTER INSERT ON id_gen.id_segment WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._refuse_two_used_keys();
ALTER TABLE id_gen.id_segment ENABLE ALWAYS TRIGGER refuse_two_used_keys;
CREATE TRIGGER refuse_two_used_keys AFTER INSERT ON id_gen.id_worker WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._refuse_two_used_keys();
ALTER TABLE id_gen.id_worker ENABLE ALWAYS TRIGGER refuse_two_used_keys;

CREATE FUNCTION id_gen._drop_key_notes() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    DELETE FROM id_gen._key_note WHERE namespace = OLD.namespace;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION id_gen._drop_key_notes() IS 'Internal: forgets what was known of a key that is gone.';

CREATE TRIGGER drop_notes AFTER DELETE ON id_gen.id_key FOR EACH ROW EXECUTE FUNCTION id_gen._drop_key_notes();
ALTER TABLE id_gen.id_key ENABLE ALWAYS TRIGGER drop_notes;

CREATE FUNCTION id_gen.put_back_key(namespace text, set_aside_at timestamptz DEFAULT NULL) RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_put_back_key';
COMMENT ON FUNCTION id_gen.put_back_key(text, timestamptz) IS
    'Swaps a namespace''s key with a spare one, by default the latest. For superusers.';

-- For test and staging databases. These are open to all, and check that their caller is an admin.

CREATE FUNCTION id_gen.reset() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_reset';
COMMENT ON FUNCTION id_gen.reset() IS
    'Starts every counter again, and forgets claims and events. Only where id_gen.disposable is on.';

CREATE FUNCTION id_gen.replace_keys() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_replace_keys';
COMMENT ON FUNCTION id_gen.replace_keys() IS
    'Gives every hidden namespace a new key, and destroys all others. Only where id_gen.disposable is on.';
