//! What tests of several servers share: a namespace of each kind that needs a grant, and clients for them.

use crate::checks::assert_distinct;
use crate::clients::Clients;
use crate::session::Session;

/// One namespace for each generator that needs a segment or a lease, named after it.
pub const GRANTED: [&str; 5] = ["segment", "code", "serial", "snowflake", "business"];

/// The errors of a server that is going down, coming up or short of a grant. The first is a broken connection.
pub const PASSING_STATES: [&str; 7] = ["", "40001", "55P03", "57P01", "57P02", "57P03", "58000"];

/// A value for `id_gen.coordinator` that finds the primary among these loopback ports.
pub fn coordinator_among(ports: &[u16]) -> String {
    let hosts = vec!["127.0.0.1"; ports.len()].join(",");
    let ports = ports.iter().map(u16::to_string).collect::<Vec<_>>().join(",");
    format!("host={hosts} port={ports} user=postgres target_session_attrs=read-write")
}

impl Session {
    /// Registers the namespaces of `GRANTED`. The SERIAL counts by year, so that midnight does not restart it.
    #[track_caller]
    pub fn register_granted(&mut self) -> &mut Self {
        self.run(
            r#"SELECT id_gen.register('segment', 'SEGMENT'), id_gen.register('code', 'CODE'),
                      id_gen.register('serial', 'SERIAL', options => '{"period": "year", "width": 12}'),
                      id_gen.register('snowflake', 'SNOWFLAKE'), id_gen.register('business', 'BUSINESS', prefix => 'ORD')"#,
        )
    }

    /// A batch of each namespace of `GRANTED`, after any errors that are worth a retry.
    #[track_caller]
    pub fn batch_of_each(&mut self, size: usize) -> Vec<(&'static str, i64)> {
        let mut issued = Vec::new();
        for namespace in GRANTED {
            issued.push((namespace, self.next_with_retries(namespace)));
            issued.extend(self.next_batch(namespace, size - 1).into_iter().map(|id| (namespace, id)));
        }
        issued
    }
}

/// A client for each namespace of `GRANTED` on each of some servers.
pub struct Traffic {
    streams: Vec<Stream>,
}

struct Stream {
    port: u16,
    namespace: &'static str,
    clients: Clients,
}

impl Traffic {
    pub fn on(ports: &[u16]) -> Self {
        let stream = |port, namespace| {
            // The pause leaves the servers enough of a small machine to recover on.
            let sql = format!("SELECT id_next_int64('{namespace}') FROM pg_sleep(0.01), generate_series(1, 100)");
            Stream { port, namespace, clients: Clients::on_port(port, 1, &sql) }
        };
        Self { streams: ports.iter().flat_map(|port| GRANTED.map(|namespace| stream(*port, namespace))).collect() }
    }

    /// Waits until each of these servers has issued `count` more IDs of every kind.
    #[track_caller]
    pub fn wait_for_more(&self, ports: &[u16], count: usize) {
        for stream in self.streams.iter().filter(|stream| ports.contains(&stream.port)) {
            stream.clients.wait_for_more(count);
        }
    }

    /// Stops the clients. No ID repeated, among theirs and `others`, and every failure had an allowed state.
    #[track_caller]
    pub fn assert_no_repeat(self, others: &[(&'static str, i64)], allowed_states: &[&str]) {
        let mut issued = others.to_vec();
        for Stream { port, namespace, clients } in self.streams {
            let seen = clients.finish();
            let surprise = seen.failures.iter().find(|failure| !allowed_states.contains(&failure.state.as_str()));
            assert!(surprise.is_none(), "{namespace} on port {port}: {surprise:?}");
            assert!(!seen.ids.is_empty(), "port {port} issued no {namespace}");
            issued.extend(seen.ids.iter().map(|id| (namespace, *id)));
        }
        assert_distinct(&issued, others.len() + 1);
    }
}
