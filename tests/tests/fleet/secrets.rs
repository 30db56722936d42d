//! The coordinator's password shows nowhere.

use crate::fleet::access::{PASSWORD, as_shard, guarded_coordinator};
use crate::setup::members::{SETTING, SYNC, impatient, member};
use id_gen_tests::{Cluster, free_port};

#[test]
fn no_password_reaches_a_log_view_or_error() {
    let coordinator = guarded_coordinator("host");
    coordinator.append_settings(&["log_statement = all", "log_connections = on"]);
    coordinator.restart();
    let port = coordinator.port();
    let shard = member(
        Cluster::builder().set("log_min_messages", "debug2"),
        &as_shard(&coordinator, &format!("password={PASSWORD}")),
    );
    shard.session().batch_of_each(2);
    let mut session = impatient(&shard);

    let settings = [
        (true, format!("postgresql://shard:{PASSWORD}@127.0.0.1:{port}")),
        (true, format!("postgresql://127.0.0.1:{port}?user=shard&password={PASSWORD}")),
        (true, as_shard(&coordinator, &format!("password = '{PASSWORD}' sslpassword={PASSWORD}"))),
        (false, as_shard(&coordinator, &format!("password='wrong {PASSWORD}'"))),
        (false, format!("host=127.0.0.1 port={} user=shard password={PASSWORD}", free_port())),
        // libpq quotes what it cannot parse.
        (false, as_shard(&coordinator, &format!("password=forgot {PASSWORD}"))),
        (false, format!("postgresql://shard:{PASSWORD}%zz@127.0.0.1:{port}")),
    ];
    let mut shown = Vec::new();
    for (number, (is_right, setting)) in settings.into_iter().enumerate() {
        // Through the file, as PostgreSQL logs a failed ALTER SYSTEM statement whole.
        shard.append_settings(&[format!("{SETTING} = '{}'", setting.replace('\'', "''"))]);
        shard.configure("application_name", "reloaded");
        let register = format!("SELECT id_gen.register('try{number}', 'SEGMENT')");
        coordinator.session().run(&register);
        session.run(&register);
        if is_right {
            assert_eq!(session.next_with_retries(&format!("try{number}")), 1, "{setting}");
        } else {
            shown.push(format!("{:?}", session.try_next(&format!("try{number}")).expect_err(&setting)));
            shown.push(format!("{:?}", shard.session().try_run(SYNC).expect_err(&setting)));
        }
        for query in [
            "SHOW ALL",
            "SELECT * FROM pg_settings WHERE name LIKE 'id_gen.%'",
            "SELECT * FROM id_gen.health",
            "SELECT id_gen.metrics()",
        ] {
            shown.push(session.text(query));
        }
    }

    session.poll("SELECT count(*) > 0 FROM id_gen.id_issue_log WHERE issue_type = 'FAILED'");
    for server in [&shard, &coordinator] {
        let mut session = server.session();
        for table in ["id_gen.id_issue_log", "id_gen.id_worker", "id_gen.id_membership", "pg_stat_activity"] {
            shown.push(session.text(&format!("TABLE {table}")));
        }
        shown.push(server.log());
    }
    shown.extend(session.take_notices());
    assert!(shard.log().contains(SETTING) && coordinator.log().contains("authentication failed"));
    let leaks: Vec<&str> = shown.iter().flat_map(|text| text.lines()).filter(|line| line.contains(PASSWORD)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn superusers_alone_see_the_setting() {
    let port = free_port().to_string();
    let shard = Cluster::builder().set(SETTING, &format!("host=127.0.0.1 port={port} password={PASSWORD}")).start();
    let mut superuser = shard.session();
    superuser.run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor; CREATE ROLE app LOGIN");
    superuser.run("CREATE ROLE admin LOGIN; SELECT id_gen.grant_admin('admin')");
    let shown = superuser.text(&format!("SHOW {SETTING}"));
    assert!(shown.contains(&port) && !shown.contains(PASSWORD), "{shown}");

    for role in ["watcher", "admin", "app"] {
        let mut session = shard.session_as(role, "postgres");
        let shown = format!(
            "{:?} {}",
            session.try_one::<String>(&format!("SELECT current_setting('{SETTING}')")),
            session.text(&format!("SELECT * FROM pg_settings WHERE name = '{SETTING}'"))
        );
        assert!(!shown.contains(&port) && !shown.contains(PASSWORD), "{role} sees {shown}");
    }
}
