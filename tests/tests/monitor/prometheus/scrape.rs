//! From the server, through the exporter and Prometheus, to an alert.

use super::stack::{Labels, Stack};
use super::{busy_cluster, read_metrics};
use id_gen_tests::eventually;
use std::collections::BTreeMap;

/// These change while nothing is issued, so two readings differ.
const MOVING: [&str; 4] = [
    "id_gen_issue_rate",
    "id_gen_capacity_exhausted_timestamp_seconds",
    "id_gen_capacity_remaining",
    "id_gen_capacity_used_ratio",
];

#[test]
fn a_scrape_agrees_with_metrics_and_an_alert_fires_and_clears() {
    let cluster = busy_cluster();
    let stack = Stack::start(&cluster);
    eventually("the first scrape is in", || stack.values("id_gen_issued_total{namespace='sku'}") == [2500.0]);

    assert_eq!(stack.values("pg_exporter_last_scrape_error"), [0.0]);
    assert_eq!(stack.values("id_gen_issued_total{namespace='event'}"), [7.0]);
    assert_eq!(stack.values("id_gen_failed_total{namespace='event'}"), [1.0]);
    assert_eq!(stack.values("id_gen_capacity_remaining{namespace='sku'}"), [7500.0]);
    assert_eq!(stack.values("id_gen_capacity_used_ratio{namespace='sku'}"), [0.25]);
    assert_eq!(stack.values("id_gen_workers_alive"), [1.0]);
    assert_eq!(stack.values("id_gen_health_status{check='capacity'}"), [0.0]);
    assert!(stack.values("id_gen_call_duration_seconds_count{namespace='sku'}")[0] > 0.0);

    let own = parse_exposition(&read_metrics(&cluster));
    assert!(own.iter().any(|(labels, _)| labels["__name__"] == "id_gen_horizon_lag_ids"));
    let scraped = stack.query("{__name__=~'id_gen_.+'}");
    for (labels, _) in &own {
        let name = &labels["__name__"];
        assert!(scraped.iter().any(|(labels, _)| &labels["__name__"] == name), "the exporter lacks {name}");
    }
    let (own, scraped) = (comparable(own), comparable(scraped));
    assert_eq!(own.keys().collect::<Vec<_>>(), scraped.keys().collect::<Vec<_>>());
    for (labels, value) in own {
        assert!((scraped[&labels] - value).abs() < 1e-5, "{labels:?} is {value}, and scraped as {}", scraped[&labels]);
    }

    let firing = "ALERTS{alertname='IdGenCritical', alertstate='firing', check='capacity', namespace='sku'}";
    assert_eq!(stack.values(firing), [] as [f64; 0]);
    cluster.session().run("SELECT id_next_batch_int64('sku', 7200)");
    eventually("the alert fires", || stack.values(firing) == [1.0]);
    cluster.session().run("SELECT id_gen.register('sku', 'SEGMENT', max_capacity => 1000000)");
    eventually("the alert clears", || stack.values(&format!("absent({firing})")) == [1.0]);
}

fn parse_exposition(text: &str) -> Vec<(Labels, f64)> {
    let parse = |line: &str| {
        let (name, rest) = line.split_once('{').unwrap();
        let (labels, value) = rest.split_once("\"} ").unwrap();
        let pairs = labels.split("\",").map(|pair| pair.split_once("=\"").unwrap()).chain([("__name__", name)]);
        (pairs.map(|(label, value)| (label.into(), value.into())).collect(), value.parse().unwrap())
    };
    text.lines().filter(|line| !line.starts_with('#')).map(parse).collect()
}

/// Leaves out what Prometheus adds or drops, and what depends on the instant of the reading.
fn comparable(samples: Vec<(Labels, f64)>) -> BTreeMap<Labels, f64> {
    let tidy = |(mut labels, value): (Labels, f64)| {
        labels.retain(|label, value| !value.is_empty() && !["job", "instance", "server"].contains(&label.as_str()));
        labels.entry("le".into()).and_modify(|bound| *bound = bound.parse::<f64>().unwrap().to_string());
        (labels, value)
    };
    let is_steady = |(labels, value): &(Labels, f64)| !value.is_nan() && !MOVING.contains(&labels["__name__"].as_str());
    samples.into_iter().filter(is_steady).map(tidy).collect()
}
