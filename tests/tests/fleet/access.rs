//! Who may claim from a coordinator, and how the member proves it.

use crate::setup::members::{SETTING, SYNC, authority, impatient, issue_until_refused, member};
use id_gen_tests::{Cluster, assert_next_code, eventually, run, server_command};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

pub const PASSWORD: &str = "tangerine-7391";

/// A coordinator whose role `shard` logs in by SCRAM, over `host` or `hostssl` connections.
pub fn guarded_coordinator(connection_type: &str) -> Cluster {
    let coordinator = authority(Cluster::builder());
    coordinator
        .session()
        .run(&format!("CREATE ROLE shard LOGIN PASSWORD '{PASSWORD}'; SELECT id_gen.grant_member('shard')"));
    let rules =
        format!("host all postgres 127.0.0.1/32 trust\n{connection_type} all shard 127.0.0.1/32 scram-sha-256\n");
    fs::write(coordinator.data().join("pg_hba.conf"), rules).unwrap();
    coordinator
}

pub fn as_shard(coordinator: &Cluster, more: &str) -> String {
    format!("host=127.0.0.1 port={} user=shard {more}", coordinator.port())
}

#[test]
fn only_member_roles_get_grants_and_keys() {
    let coordinator = authority(Cluster::builder());
    let mut central = coordinator.session();
    central.run("CREATE ROLE shard LOGIN; SELECT id_gen.grant_admin('shard')");
    let shard = Cluster::builder().set(SETTING, &as_shard(&coordinator, "")).start();
    let mut local = impatient(&shard);
    local.run("SELECT id_gen.register('segment', 'SEGMENT')");

    let (ids, refusal) = issue_until_refused(&mut local, "segment", "grant_member");
    assert_eq!((ids.len(), refusal.state.as_str()), (0, "42501"));
    shard.session().fails(SYNC, "42501").says("grant_member");
    assert_eq!(local.text("SELECT count(*) FROM id_gen.id_key"), "0");
    coordinator.session_as("shard", "postgres").postgres_refuses("SELECT id_gen.grant_member('shard')", "42501");

    central.run("SELECT id_gen.revoke_admin('shard')");
    central.confirm("SELECT id_gen.grant_member('shard')").confirm("SELECT NOT id_gen.grant_member('shard')");
    shard.session().confirm(SYNC);
    let mut first = None;
    eventually("the grant takes effect", || {
        first = local.try_next("segment").ok();
        first.is_some()
    });
    assert_eq!(first, Some(1));
    shard.session().batch_of_each(2);
    let mut member_role = coordinator.session_as("shard", "postgres");
    member_role.postgres_refuses("SELECT id_gen.advance('segment', 5000)", "42501");
    member_role.postgres_refuses("SELECT id_gen.register('more', 'SEGMENT')", "42501");

    // The member's connection stays open, and is refused all the same.
    central.confirm("SELECT id_gen.revoke_member('shard')").confirm("SELECT NOT id_gen.revoke_member('shard')");
    let granted = central.mark("segment");
    let (buffered, _) = issue_until_refused(&mut local, "segment", "grant_member");
    assert_eq!((buffered.last(), central.mark("segment")), (Some(&granted), granted));
}

#[test]
fn scram_takes_a_password_from_the_setting_or_a_passfile() {
    let coordinator = guarded_coordinator("host");
    coordinator.restart();
    let shard = member(Cluster::builder(), &as_shard(&coordinator, &format!("password={PASSWORD}")));
    assert_eq!(shard.session().next("segment"), 1);

    let passfile = shard.directory().join("passfile");
    shard.configure(SETTING, &as_shard(&coordinator, &format!("passfile={}", passfile.display())));
    let (ids, refusal) = issue_until_refused(&mut impatient(&shard), "code", "password");
    assert_eq!((ids.len(), refusal.state.as_str()), (0, "55P03"));

    fs::write(&passfile, format!("127.0.0.1:{}:*:shard:{PASSWORD}\n", coordinator.port())).unwrap();
    fs::set_permissions(&passfile, fs::Permissions::from_mode(0o600)).unwrap();
    std::os::unix::fs::chown(&passfile, Some(shard.data().metadata().unwrap().uid()), None).unwrap();
    assert_next_code(shard.session().next_with_retries("code"), 1);
}

#[test]
fn tls_verifies_the_coordinators_certificate() {
    let coordinator = guarded_coordinator("hostssl");
    for name in ["server", "impostor"] {
        run(server_command("openssl")
            .current_dir(coordinator.data())
            .args("req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(' '))
            .args(["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"])
            .args(["-keyout", &format!("{name}.key"), "-out", &format!("{name}.crt")]));
    }
    coordinator.append_settings(&["ssl = on"]);
    coordinator.restart();
    let trusting = |certificate: &str| {
        let root = coordinator.data().join(certificate);
        as_shard(&coordinator, &format!("password={PASSWORD} sslmode=verify-full sslrootcert={}", root.display()))
    };

    let shard = member(Cluster::builder(), &trusting("server.crt"));
    assert_eq!(shard.session().next("segment"), 1);
    coordinator
        .session()
        .confirm("SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'shard'");

    shard.configure(SETTING, &trusting("impostor.crt"));
    let (ids, refusal) = issue_until_refused(&mut impatient(&shard), "code", "certificate");
    assert_eq!((ids.len(), refusal.state.as_str()), (0, "55P03"));
}
