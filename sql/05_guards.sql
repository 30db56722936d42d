-- Triggers that refuse whatever could lead to an ID being issued twice.

CREATE FUNCTION id_gen._refuse() RETURNS trigger
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_refuse';
COMMENT ON FUNCTION id_gen._refuse() IS 'Internal: refuses a change that is not the library''s, with its argument as the hint.';

-- ALWAYS, so that a logical subscriber's sessions hear of changes too.
CREATE TRIGGER check_row BEFORE INSERT OR UPDATE ON id_gen.id_namespace
    FOR EACH ROW EXECUTE FUNCTION id_gen._check_namespace();
CREATE TRIGGER announce_row AFTER INSERT OR UPDATE OR DELETE ON id_gen.id_namespace
    FOR EACH ROW EXECUTE FUNCTION id_gen._namespace_changed();
ALTER TABLE id_gen.id_namespace ENABLE ALWAYS TRIGGER check_row, ENABLE ALWAYS TRIGGER announce_row;

CREATE TRIGGER refuse_by_hand BEFORE DELETE OR TRUNCATE ON id_gen.id_namespace
    EXECUTE FUNCTION id_gen._refuse('Set status to DISABLED. To remove the namespace for good, then call id_gen.forget().');
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_key
    EXECUTE FUNCTION id_gen._refuse('Printed codes depend on their key. For a new key, call id_gen.rotate_key().');
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_key_rotation
    EXECUTE FUNCTION id_gen._refuse('Printed codes depend on their key. For a new key, call id_gen.rotate_key().');
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_segment
    EXECUTE FUNCTION id_gen._refuse('Raise a mark with id_gen.advance(). It cannot be lowered.');
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_counter
    EXECUTE FUNCTION id_gen._refuse('Raise a counter with id_gen.advance(), and take that back with id_gen.rewind().');
CREATE TRIGGER refuse_by_hand BEFORE UPDATE OR DELETE OR TRUNCATE ON id_gen.id_membership
    EXECUTE FUNCTION id_gen._refuse('To leave a coordinator, call id_gen.detach().');
CREATE TRIGGER refuse_by_hand BEFORE DELETE OR TRUNCATE ON id_gen.id_worker
    EXECUTE FUNCTION id_gen._refuse('Each row records time that is spent. To retire a worker ID, set its status to DISABLED.');
CREATE TRIGGER refuse_shorter_window BEFORE UPDATE ON id_gen.id_worker FOR EACH ROW
    WHEN (NOT id_gen._is_own_write()
          AND (NEW.lease_until < OLD.lease_until
               OR (NEW.layout, NEW.datacenter_code, NEW.worker_id) <> (OLD.layout, OLD.datacenter_code, OLD.worker_id)))
    EXECUTE FUNCTION id_gen._refuse('A lease cannot be shortened or moved. To end it, set its status to DISABLED.');

CREATE TRIGGER restore_row BEFORE INSERT ON id_gen.id_membership FOR EACH ROW WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._restore_membership();
ALTER TABLE id_gen.id_membership ENABLE ALWAYS TRIGGER restore_row;

-- Copies of one template have the same stamp, so that alone would not show a restore from one into another.
CREATE FUNCTION id_gen._clear_stamp() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.stamp := 'restored';
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION id_gen._clear_stamp() IS 'Internal: makes a restored mark or lease get its margin.';

CREATE TRIGGER clear_stamp BEFORE INSERT ON id_gen.id_segment FOR EACH ROW WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._clear_stamp();
ALTER TABLE id_gen.id_segment ENABLE ALWAYS TRIGGER clear_stamp;
CREATE TRIGGER clear_stamp BEFORE INSERT ON id_gen.id_worker FOR EACH ROW
    WHEN (NEW.status = 'ACTIVE' AND NOT id_gen._is_own_write()) EXECUTE FUNCTION id_gen._clear_stamp();
ALTER TABLE id_gen.id_worker ENABLE ALWAYS TRIGGER clear_stamp;

CREATE FUNCTION id_gen._clear_set_aside_stamp() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.set_aside_stamp := 'restored';
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION id_gen._clear_set_aside_stamp() IS 'Internal: makes clients wait for their leases after a restore.';

CREATE TRIGGER clear_set_aside_stamp BEFORE INSERT ON id_gen.id_worker FOR EACH ROW
    WHEN (NEW.set_aside_stamp IS NOT NULL AND NOT id_gen._is_own_write()) EXECUTE FUNCTION id_gen._clear_set_aside_stamp();
ALTER TABLE id_gen.id_worker ENABLE ALWAYS TRIGGER clear_set_aside_stamp;

CREATE FUNCTION id_gen._check_worker() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.layout := id_gen._canonical_layout(NEW.layout);
    NEW.status := upper(btrim(NEW.status));
    IF NEW.worker_id >= id_gen._worker_count(NEW.layout) OR NOT isfinite(NEW.lease_until) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid row for worker ID %s of layout "%s"', NEW.worker_id, NEW.layout),
            HINT = format('Give a worker ID below %s, and a finite lease_until.', id_gen._worker_count(NEW.layout));
    END IF;
    IF TG_OP = 'UPDATE' THEN
        PERFORM id_gen._log_admin(NULL, json_build_object('action', 'update worker',
            'old', to_jsonb(OLD) - 'lease_token', 'new', to_jsonb(NEW) - 'lease_token'));
    ELSIF NEW.generation = 0 AND NEW.stamp = '' THEN
        -- A restored row has a stamp, and its log comes with it.
        NEW.stamp := 'by hand';
        PERFORM id_gen._log_admin(NULL, json_build_object('action', 'insert worker', 'new', to_jsonb(NEW) - 'lease_token'));
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION id_gen._check_worker() IS 'Internal: checks and logs a change to id_worker by hand.';

CREATE TRIGGER check_row BEFORE INSERT OR UPDATE ON id_gen.id_worker FOR EACH ROW WHEN (NOT id_gen._is_own_write())
    EXECUTE FUNCTION id_gen._check_worker();
