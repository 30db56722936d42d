//! Dumps carry rotated keys.

use crate::setup::copies::{dump, inserts, load, migrated, server};
use id_gen_tests::{Session, assert_distinct, run};

const ROTATE: &str = "SELECT id_gen.rotate_key('coupon')";
const TEXTS: &str = "SELECT id_encode('coupon', id) FROM generate_series(1, 100000, 97) id";

fn coupons(session: &mut Session) -> Vec<String> {
    session.all("SELECT unnest(id_next_batch_string('coupon', 2000))")
}

#[test]
fn a_full_restore_and_a_merge_print_as_the_original_does() {
    let cluster = server().start();
    let mut original = migrated(&cluster, "original");
    let mut issued = coupons(&mut original);
    for _ in 0..3 {
        issued.extend(coupons(original.run(ROTATE)));
    }
    original.run("SELECT id_next_string('order'), id_gen.rotate_key('order')");
    let archive = cluster.directory().join("all.dump");
    run(cluster.tool("pg_dump").args(["original", "-Fc", "-f"]).arg(&archive));
    let mut restored = cluster.new_database("restored", "");
    run(cluster.tool("pg_restore").args(["-e", "-j", "4", "-d", "restored"]).arg(&archive));

    let (mut merged, data) = (migrated(&cluster, "merged"), dump(&cluster, "original", &[]));
    merged.run(TEXTS);
    for _ in 0..2 {
        load(&cluster, "merged", &data, &[]).unwrap();
    }
    let keys = "SELECT namespace, boundary, id_gen.unwrap_key(key) FROM id_gen.id_key_rotation ORDER BY 1, 2";
    for copy in [&mut restored, &mut merged] {
        copy.prints(TEXTS, &original.text(TEXTS)).prints(keys, &original.text(keys));
        assert_distinct(&[issued.clone(), coupons(copy)].concat(), 10_000);
    }

    restored.run("SET id_gen.disposable = on; SELECT id_gen.replace_keys()").prints(keys, "");
}

#[test]
fn a_rotation_is_refused_where_ids_above_it_were_printed_without_it() {
    let cluster = server().start();
    let (mut original, mut fork) = (migrated(&cluster, "original"), migrated(&cluster, "fork"));
    coupons(&mut original);
    load(&cluster, "fork", &dump(&cluster, "original", &[]), &[]).unwrap();
    let printed = coupons(&mut fork);
    let key = original.run(ROTATE).text("SELECT encode(id_gen.unwrap_key(key), 'hex') FROM id_gen.id_key_rotation");
    let error = load(&cluster, "fork", &dump(&cluster, "original", &[]), &[]).unwrap_err();
    assert!(error.contains("55000") && error.contains("\"coupon\"") && !error.contains(&key), "{error}");
    // Nor after a load that goes on past its errors, and so brings the marks.
    let data = dump(&cluster, "original", &[]);
    (0..2).for_each(|_| load(&cluster, "fork", &data, &["-v", "ON_ERROR_STOP=0"]).unwrap());
    fork.confirm(&format!("SELECT id_encode('coupon', id_decode('coupon', '{0}')) = '{0}'", printed[0]));
    fork.prints("SELECT count(*) FROM id_gen.id_key_rotation", "0");
}

#[test]
fn a_dump_that_has_passed_a_boundary_without_its_key_loads_with_a_warning() {
    let cluster = server().start();
    let (mut original, mut fork) = (migrated(&cluster, "original"), migrated(&cluster, "fork"));
    coupons(&mut original);
    load(&cluster, "fork", &dump(&cluster, "original", &[]), &[]).unwrap();
    fork.run(ROTATE);
    original.run("SELECT id_gen.advance('coupon', 5000000000)");
    fork.run(&inserts(&cluster, "original", &["id_segment"])).was_warned(&["coupon", "no rotation"]);
    assert!(fork.next("coupon") > 5_000_000_000);
}
