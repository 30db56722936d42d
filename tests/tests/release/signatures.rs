//! What a release's scripts, dumps and callers name is still there.

use super::fixture::Fixture;
use super::update::GRANTS;
use id_gen_tests::{Builder, Cluster, Release};
use std::fs;

/// The extension's functions that anyone but their owner may call.
const GRANTED: &str = "
    FROM pg_proc p JOIN pg_depend d ON (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
    JOIN pg_extension e ON e.oid = refobjid AND extname = 'id_gen'
    WHERE EXISTS (SELECT FROM aclexplode(coalesce(proacl, acldefault('f', proowner))) WHERE grantee <> proowner)";

#[test]
fn every_granted_signature_stays_and_no_call_becomes_ambiguous() {
    // With each number of arguments that it takes, both typed and untyped.
    let calls = format!(
        "SELECT format('SELECT %s.%I(%s)', pronamespace::regnamespace, proname, (
                    SELECT string_agg('NULL' || CASE WHEN is_typed THEN '::' || type::regtype ELSE '' END, ', ' ORDER BY place)
                    FROM unnest(proargtypes::oid[]) WITH ORDINALITY a (declared, place),
                         coalesce(CASE WHEN place = pronargs THEN nullif(provariadic, 0) END, declared) type
                    WHERE place <= given))
         FROM (SELECT p.* {GRANTED}) p, generate_series(pronargs - pronargdefaults, pronargs::int) given,
              unnest(ARRAY[true, false]) is_typed"
    );
    let signatures = format!("SELECT p.oid::regprocedure::text {GRANTED}");

    for release in Release::all() {
        let (host, current) = (release.start(Builder::start), Cluster::start());
        let [mut old, mut new] = [&host.cluster, &current].map(Cluster::session);
        old.run("CREATE ROLE admin; CREATE ROLE member").run(GRANTS);

        let granted: Vec<String> = old.all(&signatures);
        assert!(granted.len() >= 50 && granted.contains(&"id_gen._serve(bytea)".into()), "{granted:?}");
        for signature in granted {
            new.prints(&format!("SELECT to_regprocedure('{signature}')"), &signature);
        }

        let mut calls: Vec<String> = old.all(&calls);
        calls.retain(|call| old.client.prepare(call).is_ok());
        assert!(calls.len() >= 100, "{calls:?}");
        for call in calls {
            new.client.prepare(&call).unwrap_or_else(|error| panic!("{call}: {error:?}"));
        }
    }
}

#[test]
fn the_library_exports_every_symbol_that_a_release_names() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    // PostgreSQL looks the symbol up when it creates the function.
    let bind =
        |symbol: &str| format!("CREATE OR REPLACE FUNCTION probe() RETURNS void LANGUAGE c AS 'id_gen', '{symbol}'");
    session.postgres_refuses(&bind("id_gen_absent"), "42883");

    for fixture in Fixture::all() {
        let script = fs::read_to_string(fixture.install_script()).unwrap();
        let symbols: Vec<&str> =
            script.split("AS 'MODULE_PATHNAME',").skip(1).map(|rest| rest.split('\'').nth(1).unwrap()).collect();
        assert!(symbols.len() >= 40, "{symbols:?}");
        assert_eq!(symbols.len(), script.matches("LANGUAGE c ").count());
        symbols.iter().for_each(|symbol| _ = session.run(&bind(symbol)));
    }
}
