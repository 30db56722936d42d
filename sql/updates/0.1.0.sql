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

-- Not dumped: each member makes itself known again.
CREATE TABLE id_gen._member (
    instance_id     text COLLATE "C" PRIMARY KEY,
    version         text NOT NULL,
    datacenter_code integer,
    region_code     text,
    follows         boolean NOT NULL DEFAULT false,
    own_namespaces  text[] COLLATE "C" NOT NULL DEFAULT '{}',
    last_seen_at    timestamptz NOT NULL DEFAULT clock_timestamp()
);
COMMENT ON TABLE id_gen._member IS 'Internal: the last heartbeat of each member.';

-- Not dumped, as transaction IDs are one cluster's. It has no unique index, for the same reason as _key_note.
CREATE TABLE id_gen._change (
    namespace text COLLATE "C" NOT NULL,
    period    integer,
    past      bigint,
    xid       xid8 NOT NULL DEFAULT pg_current_xact_id()
);
ALTER TABLE id_gen._change REPLICA IDENTITY FULL;
CREATE INDEX ON id_gen._change (namespace);
CREATE INDEX ON id_gen._change (xid);
COMMENT ON TABLE id_gen._change IS 'Internal: for followers, the last change of each namespace, and the greatest advance of each period.';

-- A Citus worker that has joined nobody goes on granting for the namespaces that it has. A DEFAULT fires no trigger.
DO $$
DECLARE
    is_worker boolean;
BEGIN
    IF to_regclass('pg_catalog.pg_dist_local_group') IS NOT NULL THEN
        is_worker := (SELECT groupid > 0 FROM pg_dist_local_group);
    END IF;
    IF is_worker AND NOT EXISTS (SELECT FROM id_gen.id_membership WHERE role = 'member') THEN
        ALTER TABLE id_gen.id_namespace ADD mirroring text DEFAULT 'OWN';
        ALTER TABLE id_gen.id_namespace ALTER mirroring DROP DEFAULT;
    ELSE
        ALTER TABLE id_gen.id_namespace ADD mirroring text;
    END IF;
END
$$;
COMMENT ON COLUMN id_gen.id_namespace.mirroring IS 'What following a coordinator has made of it; otherwise NULL.';

ALTER TABLE id_gen.id_namespace ADD cache bigint NOT NULL DEFAULT 1;
COMMENT ON COLUMN id_gen.id_namespace.cache IS 'How many IDs each session takes at a time.';

-- Not dumped, so that all that a restore brings counts as issued. It has no unique index, for the same reason as _key_note.
CREATE TABLE id_gen._counter_advance (
    namespace   text COLLATE "C" NOT NULL,
    period      integer NOT NULL,
    scope_hash  bytea NOT NULL,
    advanced_to bigint NOT NULL,
    issued_max  bigint NOT NULL,
    stamp       text NOT NULL,
    incarnation bigint NOT NULL
);
ALTER TABLE id_gen._counter_advance REPLICA IDENTITY FULL;
CREATE INDEX ON id_gen._counter_advance (namespace, period, scope_hash);
COMMENT ON TABLE id_gen._counter_advance IS 'Internal: for id_gen.rewind, the last number issued before a counter was advanced.';
