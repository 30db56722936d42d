use crate::assert_refused;
use id_gen_core::SqlState;
use id_gen_core::layout::{Layout, Parts};

#[test]
fn a_refused_layout_names_its_cause() {
    for (text, cause) in [
        ("instagram", "no layout has that name"),
        ("", "no layout has that name"),
        ("time=41 sequence", "\"sequence\" is not of the form field=number"),
        ("time=41 tenant=5 sequence=12", "unknown field \"tenant\""),
        ("time=30 sequence=12 shard=17", "\"shard\" must be a whole number from 0 to 16"),
        ("time=30 sequence=12 shard=-1", "\"shard\" must be a whole number from 0 to 16"),
        ("time=41 shard=2 sequence=12 shard=2", "\"shard\" is repeated"),
        ("shard=4 time=41 sequence=12", "highest field"),
        ("time=41 sequence=12 shard=12", "65 bits"),
        ("time=41 shard=12", "needs the fields"),
        ("time=41 worker=5 worker=5 sequence=12", "\"worker\" is repeated"),
        ("time=41 sequence=0", "\"sequence\" must be a whole number from 1 to 31"),
        ("time=20 worker=32 sequence=1", "\"worker\" must be a whole number from 0 to 31"),
        ("time=4.5 sequence=12", "\"time\" must be a whole number"),
        ("tick=0 time=41 sequence=12", "\"tick\" must be a whole number from 1 to 1000"),
        ("epoch=-1 time=41 sequence=12", "\"epoch\" must be a whole number"),
        ("time=41 worker=5", "needs the fields"),
        ("worker=5 sequence=12", "needs the fields"),
        ("time=43 worker=10 sequence=12", "65 bits"),
        ("worker=5 time=41 sequence=12", "highest field"),
        ("time=1 datacenter=1 worker=31 sequence=31", "sign bit"),
        (&" ".repeat(4097), "too long"),
    ] {
        assert_refused(Layout::parse(text), SqlState::BAD_ARGUMENT, cause);
    }
}

#[test]
fn a_layout_covers_the_time_from_its_epoch_to_its_last_tick() {
    let layout = Layout::parse("epoch=1000 tick=10 time=4 sequence=2").unwrap();
    assert_eq!((layout.check_covers(1000), layout.check_covers(1159)), (Ok(()), Ok(())));
    assert_refused(layout.check_covers(999), SqlState::BAD_ARGUMENT, "epoch is in the future");
    assert_refused(layout.check_covers(1160), SqlState::BAD_ARGUMENT, "already used up");
    let instants = [i64::MIN, 999, 1009, 1010, 1159, 1160, i64::MAX];
    assert_eq!(instants.map(|ms| layout.least_id(ms)), [Some(0), Some(0), Some(0), Some(4), Some(60), None, None]);
    assert_eq!([999, 1000, 1019].map(|ms| layout.round_down(ms)), [990, 1000, 1010]);
}

#[test]
fn time_ends_at_the_sign_bit_of_a_64_bit_layout() {
    let discord = Layout::parse("discord").unwrap();
    assert_eq!(discord.end_ms() - discord.epoch_ms(), 1 << 41);
    let last = Parts { unix_ms: discord.end_ms() - 1, datacenter_code: 31, worker_id: 31, sequence: 4095 };
    assert_eq!(discord.parts(i64::MAX), Ok(last));
}

#[test]
fn js53_ids_are_exact_in_javascript() {
    let js53 = Layout::parse("js53").unwrap();
    assert_eq!(js53.parts((1 << 53) - 1).unwrap().unix_ms, js53.end_ms() - 1);
    for id in [1 << 53, -1] {
        assert_refused(js53.parts(id), SqlState::BAD_ARGUMENT, "is not a snowflake of layout");
    }
}

#[test]
fn a_datacenter_code_must_fit_its_field() {
    for (layout, greatest) in [("default", 31), ("js53", 0)] {
        let layout = Layout::parse(layout).unwrap();
        assert_eq!(layout.check_holds(greatest), Ok(()));
        assert_refused(layout.check_holds(greatest + 1), SqlState::BAD_ARGUMENT, "cannot hold datacenter code");
    }
}
