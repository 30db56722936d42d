-- The stored format. There are no foreign keys, as a parallel restore loads tables in any order,
-- and no sequences, which would change the caller's lastval().

DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension
                   WHERE extname = 'id_gen' AND extnamespace = to_regnamespace('id_gen')) THEN
        CREATE SCHEMA id_gen;
    ELSIF NOT (SELECT rolsuper FROM pg_roles r JOIN pg_namespace n ON n.nspowner = r.oid
               WHERE nspname = 'id_gen') THEN
        -- Its owner could plant functions that this script's own would call as a superuser.
        RAISE insufficient_privilege USING
            MESSAGE = 'schema id_gen must belong to a superuser', HINT = 'Run ALTER SCHEMA id_gen OWNER TO CURRENT_USER.';
    END IF;
END
$$;

CREATE TABLE id_gen.id_namespace (
    namespace      text COLLATE "C" PRIMARY KEY,
    generator_type text NOT NULL,
    prefix         text COLLATE "C" UNIQUE,
    options        jsonb NOT NULL DEFAULT '{}',
    expose_scope   text NOT NULL,
    id_type        text NOT NULL,
    start_value    bigint NOT NULL DEFAULT 1,
    step           bigint NOT NULL DEFAULT 1000,
    max_capacity   bigint,
    status         text NOT NULL DEFAULT 'ENABLED',
    usage_role     text,
    audit          boolean NOT NULL DEFAULT false,
    biz_domain     text NOT NULL,
    owner_team     text NOT NULL,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    incarnation    bigint NOT NULL,
    mirroring      text,
    cache          bigint NOT NULL DEFAULT 1
);
COMMENT ON TABLE id_gen.id_namespace IS 'The registry: one row for each kind of ID.';
COMMENT ON COLUMN id_gen.id_namespace.incarnation IS
    'Tells this registration from earlier ones of its name. Only a restore supplies it.';
COMMENT ON COLUMN id_gen.id_namespace.mirroring IS 'What following a coordinator has made of it; otherwise NULL.';
COMMENT ON COLUMN id_gen.id_namespace.cache IS 'How many IDs each session takes at a time.';

-- Any table can be published, so the tables hold each secret key wrapped under one key of this database. That one lies in a
-- materialized view, which no publication takes in, and logical decoding skips its row. As the view counts as not
-- populated, no query reads it. Standbys and copies of the files have it, and a restore makes its own.
CREATE FUNCTION id_gen._refuse_refresh() RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RAISE restrict_violation USING
        MESSAGE = 'refreshing id_gen._wrapping_key would destroy every secret key', HINT = 'Leave schema id_gen out.';
END
$$;
COMMENT ON FUNCTION id_gen._refuse_refresh() IS 'Internal: keeps id_gen._wrapping_key as it is.';

CREATE MATERIALIZED VIEW id_gen._wrapping_key (key) USING heap AS SELECT id_gen._refuse_refresh() WITH NO DATA;
ALTER MATERIALIZED VIEW id_gen._wrapping_key ALTER key SET STATISTICS 0;
COMMENT ON MATERIALIZED VIEW id_gen._wrapping_key IS 'Internal: the key that the stored keys are wrapped under. Never refresh it.';

CREATE FUNCTION id_gen._create_wrapping_key() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_create_wrapping_key';
COMMENT ON FUNCTION id_gen._create_wrapping_key() IS 'Internal: fills id_gen._wrapping_key, if it is empty.';
SELECT id_gen._create_wrapping_key();

-- The type itself wraps what it is given, since a load can turn triggers off.
CREATE TYPE id_gen.wrapped_key;
CREATE FUNCTION id_gen._wrapped_key_in(cstring) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrapped_key_in';
COMMENT ON FUNCTION id_gen._wrapped_key_in IS 'Internal: reads a key from text, and wraps it.';
CREATE FUNCTION id_gen._wrapped_key_receive(internal) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrapped_key_receive';
COMMENT ON FUNCTION id_gen._wrapped_key_receive IS 'Internal: reads a key in binary form, and wraps it.';
CREATE FUNCTION id_gen._wrapped_key_out(id_gen.wrapped_key) RETURNS cstring
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteaout';
COMMENT ON FUNCTION id_gen._wrapped_key_out IS 'Internal: writes a key as text, still wrapped.';
CREATE FUNCTION id_gen._wrapped_key_send(id_gen.wrapped_key) RETURNS bytea
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
COMMENT ON FUNCTION id_gen._wrapped_key_send IS 'Internal: writes a key in binary form, still wrapped.';
CREATE TYPE id_gen.wrapped_key (
    INPUT = id_gen._wrapped_key_in, OUTPUT = id_gen._wrapped_key_out,
    RECEIVE = id_gen._wrapped_key_receive, SEND = id_gen._wrapped_key_send, LIKE = bytea
);
COMMENT ON TYPE id_gen.wrapped_key IS 'A secret key in a form that only this database can use.';

CREATE FUNCTION id_gen._wrap_key(key bytea) RETURNS id_gen.wrapped_key
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'id_gen_wrap_key';
COMMENT ON FUNCTION id_gen._wrap_key IS 'Internal: the cast that wraps a key.';
CREATE CAST (bytea AS id_gen.wrapped_key) WITH FUNCTION id_gen._wrap_key AS ASSIGNMENT;
CREATE CAST (id_gen.wrapped_key AS bytea) WITHOUT FUNCTION AS IMPLICIT;

CREATE FUNCTION id_gen.unwrap_key(key id_gen.wrapped_key) RETURNS bytea
    LANGUAGE c STABLE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'id_gen_unwrap_key';
COMMENT ON FUNCTION id_gen.unwrap_key IS 'The secret key itself, as a dump has it. For roles that may read id_gen.id_key.';

CREATE TABLE id_gen.id_key (
    namespace text COLLATE "C" PRIMARY KEY,
    key       id_gen.wrapped_key NOT NULL
);
COMMENT ON TABLE id_gen.id_key IS 'The secret key of each hidden namespace.';

CREATE TABLE id_gen.id_segment (
    namespace    text COLLATE "C" NOT NULL,
    max_id       bigint NOT NULL,
    step         bigint NOT NULL DEFAULT 0,
    version      bigint NOT NULL DEFAULT 0,
    updated_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    period       integer NOT NULL DEFAULT 0,
    stamp        text NOT NULL DEFAULT '',
    skip_through integer NOT NULL DEFAULT 0,
    pace         text,
    awaits_standbys boolean NOT NULL DEFAULT false,
    holders      jsonb,
    PRIMARY KEY (namespace, period)
);
COMMENT ON TABLE id_gen.id_segment IS 'The marks: no ID above max_id has been granted.';
COMMENT ON COLUMN id_gen.id_segment.step IS 'The size of the last segment.';
COMMENT ON COLUMN id_gen.id_segment.period IS 'The period''s digits; 0 for a namespace without periods.';
COMMENT ON COLUMN id_gen.id_segment.stamp IS 'The history that last wrote the mark: system, timeline, table, copy and crash.';
COMMENT ON COLUMN id_gen.id_segment.pace IS 'How fast it has granted, to estimate what a restore or a failover has lost.';
COMMENT ON COLUMN id_gen.id_segment.awaits_standbys IS 'The next grant waits until the connected standbys have the mark.';
COMMENT ON COLUMN id_gen.id_segment.holders IS 'The other servers that may hold a segment, as keys.';
COMMENT ON COLUMN id_gen.id_segment.skip_through IS 'With periods, the last one that began before the stamp changed.';

-- Scopes, keys and events are indexed by SHA-256, since 4 kB of text does not fit an index.
CREATE TABLE id_gen.id_counter (
    namespace  text COLLATE "C" NOT NULL,
    scope      text NOT NULL,
    period     integer NOT NULL,
    last_value bigint NOT NULL,
    scope_hash bytea NOT NULL,
    PRIMARY KEY (namespace, period, scope_hash)
);
COMMENT ON TABLE id_gen.id_counter IS 'The counters that a caller''s own transaction locks and raises.';

CREATE TABLE id_gen.id_worker (
    worker_id       integer NOT NULL CHECK (worker_id >= 0),
    region_code     text NOT NULL DEFAULT '',
    datacenter_code integer NOT NULL DEFAULT 0 CHECK (datacenter_code >= 0),
    instance_id     text NOT NULL DEFAULT '',
    lease_token     text,
    lease_until     timestamptz NOT NULL DEFAULT 'epoch',
    heartbeat_at    timestamptz,
    status          text NOT NULL CHECK (status IN ('ACTIVE', 'EXPIRED', 'DISABLED')),
    layout          text COLLATE "C" NOT NULL DEFAULT 'default',
    lease_from      timestamptz NOT NULL DEFAULT 'epoch',
    last_used_at    timestamptz NOT NULL DEFAULT 'epoch',
    generation      bigint NOT NULL DEFAULT 0,
    stamp           text NOT NULL DEFAULT '',
    set_aside_stamp text,
    clients_wait_until timestamptz,
    PRIMARY KEY (layout, datacenter_code, worker_id)
);
COMMENT ON COLUMN id_gen.id_worker.set_aside_stamp IS 'If set, this worker ID and all higher ones of its layout are for clients.';
COMMENT ON COLUMN id_gen.id_worker.clients_wait_until IS 'Until then, a client''s lease may be missing here.';
CREATE INDEX ON id_gen.id_worker (layout, worker_id) WHERE set_aside_stamp IS NOT NULL;
COMMENT ON TABLE id_gen.id_worker IS 'The latest lease of each worker ID: ID times from lease_from up to lease_until.';

CREATE TABLE id_gen.id_worker_history (
    worker_id       integer NOT NULL,
    region_code     text NOT NULL,
    datacenter_code integer NOT NULL,
    instance_id     text NOT NULL,
    held_from       timestamptz NOT NULL,
    held_until      timestamptz NOT NULL,
    layout          text COLLATE "C" NOT NULL,
    generation      bigint NOT NULL,
    PRIMARY KEY (layout, datacenter_code, worker_id, generation, held_from)
);
COMMENT ON TABLE id_gen.id_worker_history IS 'The leases that have ended.';

CREATE TABLE id_gen.id_issue_log (
    request_id    text,
    namespace     text COLLATE "C",
    caller        text NOT NULL,
    issue_type    text NOT NULL,
    issued_value  text,
    error_message text,
    created_at    timestamptz NOT NULL,
    occurrences   bigint NOT NULL DEFAULT 1,
    instance_id   text,
    first_id      bigint,
    last_id       bigint
);
ALTER TABLE id_gen.id_issue_log REPLICA IDENTITY FULL;
CREATE INDEX ON id_gen.id_issue_log (created_at);
COMMENT ON TABLE id_gen.id_issue_log IS 'Grants, failures, audited IDs and what administrators did.';

CREATE TABLE id_gen.id_claim_record (
    namespace    text COLLATE "C" NOT NULL,
    key          text NOT NULL,
    request_hash text,
    id           bigint,
    value        text,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    key_hash     bytea NOT NULL,
    PRIMARY KEY (namespace, key_hash)
);
COMMENT ON TABLE id_gen.id_claim_record IS 'The keys that id_claim has seen.';

CREATE TABLE id_gen.id_consumed_event (
    consumer_group text NOT NULL,
    event_id       text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    event_hash     bytea PRIMARY KEY
);
COMMENT ON TABLE id_gen.id_consumed_event IS 'The events that id_consume_once has seen.';

CREATE TABLE id_gen.id_membership (
    role         text NOT NULL CHECK (role IN ('authority', 'member')),
    authority_id text NOT NULL,
    since        timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (role, authority_id)
);
INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('authority', gen_random_uuid());
COMMENT ON TABLE id_gen.id_membership IS 'The names that this database grants under, and the authority that it has joined.';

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

-- Not dumped, so that it names another database only in a copy of that one's files.
CREATE TABLE id_gen._home (database oid PRIMARY KEY, system bigint NOT NULL);
INSERT INTO id_gen._home SELECT oid, system_identifier FROM pg_database, pg_control_system() WHERE datname = current_database();
COMMENT ON TABLE id_gen._home IS 'Internal: the database that the names in id_membership were given to.';

SELECT pg_extension_config_dump('id_gen.id_namespace', '');
-- pg_dump puts the condition after its own SELECT, so it gets the keys unwrapped.
SELECT pg_extension_config_dump('id_gen.id_key',
    'WHERE false UNION ALL SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_key');
SELECT pg_extension_config_dump('id_gen.id_segment', '');
SELECT pg_extension_config_dump('id_gen.id_counter', '');
SELECT pg_extension_config_dump('id_gen.id_worker', '');
SELECT pg_extension_config_dump('id_gen.id_worker_history', '');
SELECT pg_extension_config_dump('id_gen.id_issue_log', '');
SELECT pg_extension_config_dump('id_gen.id_claim_record', '');
SELECT pg_extension_config_dump('id_gen.id_consumed_event', '');
SELECT pg_extension_config_dump('id_gen.id_membership', '');
SELECT pg_extension_config_dump('id_gen.id_cutover', '');

CREATE TABLE id_gen.id_spare_key (
    namespace    text COLLATE "C" NOT NULL,
    key          id_gen.wrapped_key NOT NULL,
    set_aside_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (namespace, set_aside_at)
);
COMMENT ON TABLE id_gen.id_spare_key IS 'The secret keys that lost to another when a dump was merged.';
SELECT pg_extension_config_dump('id_gen.id_spare_key',
    'WHERE false UNION ALL SELECT namespace, id_gen.unwrap_key(key), set_aside_at FROM id_gen.id_spare_key');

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

CREATE TABLE id_gen.id_key_rotation (
    namespace  text COLLATE "C" NOT NULL,
    boundary   bigint NOT NULL,
    key        id_gen.wrapped_key NOT NULL,
    rotated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (namespace, boundary)
);
COMMENT ON TABLE id_gen.id_key_rotation IS 'The further secret keys of a namespace, each for the IDs above its boundary.';
SELECT pg_extension_config_dump('id_gen.id_key_rotation',
    'WHERE false UNION ALL SELECT namespace, boundary, id_gen.unwrap_key(key), rotated_at FROM id_gen.id_key_rotation');
