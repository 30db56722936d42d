-- What changes in the tables of 0.1.0. scripts/build-sql adds the functions, views, triggers and grants.

-- Not dumped, so that it names another database only in a copy of that one's files.
CREATE TABLE id_gen._home (database oid PRIMARY KEY, system bigint NOT NULL);
INSERT INTO id_gen._home SELECT oid, system_identifier FROM pg_database, pg_control_system() WHERE datname = current_database();
COMMENT ON TABLE id_gen._home IS 'Internal: the database that the names in id_membership were given to.';

COMMENT ON COLUMN id_gen.id_segment.step IS 'The size of the last segment.';
COMMENT ON COLUMN id_gen.id_segment.period IS 'The period''s digits; 0 for a namespace without periods.';
COMMENT ON COLUMN id_gen.id_segment.skip_through IS 'With periods, the last one that began before the stamp changed.';
COMMENT ON TABLE id_gen.id_counter IS 'The counters that a caller''s own transaction locks and raises.';

CREATE TABLE id_gen.id_cutover (
    hand_over_id text COLLATE "C" PRIMARY KEY,
    state        text NOT NULL CHECK (state IN ('HANDED_OVER', 'TOOK_OVER')),
    successor    text,
    taken_by     text,
    since        timestamptz NOT NULL DEFAULT clock_timestamp(),
    setting_hash text
);
COMMENT ON COLUMN id_gen.id_cutover.setting_hash IS 'Of id_gen.coordinator at the take-over, without its secrets.';
COMMENT ON TABLE id_gen.id_cutover IS 'The hand-over that stops this database, and each one that it has taken over.';
SELECT pg_extension_config_dump('id_gen.id_cutover', '');

CREATE TABLE id_gen.id_spare_key (
    namespace    text COLLATE "C" NOT NULL,
    key          bytea NOT NULL,
    set_aside_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (namespace, set_aside_at)
);
COMMENT ON TABLE id_gen.id_spare_key IS 'The secret keys that lost to another when a dump was merged.';
SELECT pg_extension_config_dump('id_gen.id_spare_key', '');

-- Not dumped. It has no unique index, as a logical subscriber holds its publisher's rows beside its own.
CREATE TABLE id_gen._key_note (
    namespace text COLLATE "C" NOT NULL,
    fact      text NOT NULL,
    noted_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
ALTER TABLE id_gen._key_note REPLICA IDENTITY FULL;
CREATE INDEX ON id_gen._key_note (namespace);
COMMENT ON TABLE id_gen._key_note IS 'Internal: what the tables of a dump, which load in any order, have shown about a key.';
