//! `id_next_uuid` for a given time.

use super::*;

#[test]
fn it_sorts_by_its_time_and_leaves_live_ids_alone() {
    let (_cluster, mut session) = with_outbox(builder());
    session.run("SELECT id_gen.register(lower(kind), kind) FROM unnest('{UUIDV7, ULID, TYPEID, UUIDV4}'::text[]) kind");
    for name in ["uuidv7", "ulid", "typeid"] {
        session.prints(
            &format!(
                "SELECT count(DISTINCT id), array_agg(at ORDER BY id) = array_agg(at ORDER BY at),
                        bool_and(id_time(id) = date_trunc('milliseconds', at) AND id::text ~ '^.{{14}}7.{{4}}[89ab]')
                 FROM (SELECT at, id_next_uuid('{name}', at) AS id FROM generate_series(1, 20000) n,
                           LATERAL (SELECT '2019-05-01 12:00+00'::timestamptz + n / 4 * interval '1 microsecond') old (at)) old"
            ),
            "20000|t|t",
        );
        session.run(&format!(
            "SELECT id_next_uuid('{name}', '1970-01-01 00:00+00'), id_next_uuid('{name}', '10889-01-01')"
        ));
        session.confirm(&format!("SELECT id_time(id_next_uuid('{name}')) <= clock_timestamp()"));
        for at in ["'1969-12-31 23:59:59.999999+00'", "'10890-01-01'", "'infinity'", "'-infinity'", "NULL"] {
            session.fails(&format!("SELECT id_next_uuid('{name}', {at})"), "22023");
        }
    }
    for name in ["uuidv4", "outbox"] {
        session.fails(&format!("SELECT id_next_uuid('{name}', now())"), "42809");
    }
}
