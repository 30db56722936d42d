//! Published test vectors, through SQL. FF1's samples use domains that no namespace has, so the core crate runs those.

use id_gen_tests::{Cluster, Session, literal, vectors};

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn published_vectors_hold() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let mut check = |file: &str, check_row: fn(&mut Session, &[&str])| {
        let table = vectors(file);
        let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
        rows.iter().for_each(|row| check_row(&mut session, row));
    };
    check("typeid_valid.tsv", valid_typeid);
    check("typeid_invalid.tsv", invalid_typeid);
    check("ksuid.tsv", ksuid);
    check("ulid.tsv", ulid);
    check("uuid_rfc9562.tsv", uuid);
    check("snowflake.tsv", snowflake);
    check("iso7064_mod37_36.tsv", check_character);
}

fn unix_ms(instant: &str) -> String {
    format!("(extract(epoch FROM {instant}) * 1000)::bigint")
}

fn valid_typeid(session: &mut Session, row: &[&str]) {
    let [_, typeid, prefix, uuid] = row else { panic!("{row:?}") };
    session.prints(
        &format!("SELECT id_typeid_valid('{typeid}'), id_to_uuid('{typeid}'), id_to_typeid('{uuid}', '{prefix}')"),
        &format!("t|{uuid}|{typeid}"),
    );
}

fn invalid_typeid(session: &mut Session, row: &[&str]) {
    let typeid: String = serde_json::from_str(row[1]).unwrap();
    session.prints(&format!("SELECT id_typeid_valid({})", literal(&typeid)), "f");
}

fn ksuid(session: &mut Session, row: &[&str]) {
    let [ksuid, seconds, _] = row else { panic!("{row:?}") };
    session
        .confirm(&format!("SELECT to_timestamp({seconds}) = ALL (ARRAY[id_time('{ksuid}'), id_time('op_{ksuid}')])"));
}

fn ulid(session: &mut Session, row: &[&str]) {
    let [ulid, ms, bits, valid, _] = row else { panic!("{row:?}") };
    if *valid == "false" {
        session.fails(&format!("SELECT id_to_uuid('{ulid}')"), "22P02");
        return;
    }
    let time = unix_ms(&format!("id_time('{ulid}')"));
    session.prints(
        &format!("SELECT id_to_uuid('{ulid}') = '{bits}', id_to_ulid('{bits}'), {time}"),
        &format!("t|{}|{ms}", ulid.to_uppercase()),
    );
}

fn uuid(session: &mut Session, row: &[&str]) {
    let [_, uuid, ms] = row else { panic!("{row:?}") };
    for sql_type in ["uuid", "text"] {
        session.prints(&format!("SELECT {}", unix_ms(&format!("id_time('{uuid}'::{sql_type})"))), ms);
    }
    session.prints(&format!("SELECT id_to_uuid(id_to_ulid('{uuid}'))"), uuid);
}

fn snowflake(session: &mut Session, row: &[&str]) {
    let [system, id, epoch, tick, fields, ms, node, sequence] = row else { panic!("{row:?}") };
    let fields = fields.replace("node", "worker").replace(':', "=").replace(',', " ");
    let time = unix_ms("issued_at");
    session.prints(
        &format!("SELECT {time}, worker_id, sequence FROM id_parts({id}, 'epoch={epoch} tick={tick} {fields}')"),
        &format!("{ms}|{node}|{sequence}"),
    );
    if ["twitter", "discord", "sonyflake"].contains(system) {
        session
            .prints(&format!("SELECT {time}, sequence FROM id_parts({id}, '{system}')"), &format!("{ms}|{sequence}"));
    }
}

/// No vector has an order number's shape, so each vouches for a reference that an order number is then held to.
fn check_character(session: &mut Session, row: &[&str]) {
    let [body, check] = row else { panic!("{row:?}") };
    assert_eq!(mod_37_36(body).to_string(), *check, "{body}");
    let id_part = format!("0{:0>12}", &body[..body.len().min(12)]);
    let (id, unchecked) = (i64::from_str_radix(&id_part, 36).unwrap(), format!("ORD20260429{id_part}"));
    let expected = format!("{unchecked}{}", mod_37_36(&unchecked));
    session.prints(&format!("SELECT order_no_format({id}, date '2026-04-29')"), &expected);
}

fn mod_37_36(body: &str) -> char {
    let product = body.chars().fold(36, |product, digit| match (product + digit.to_digit(36).unwrap()) % 36 {
        0 => 35,
        sum => sum * 2 % 37,
    });
    char::from_digit((37 - product) % 36, 36).unwrap().to_ascii_uppercase()
}
