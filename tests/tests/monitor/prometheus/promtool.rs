//! Prometheus's own checks, on the metrics and on the rules.

use super::{busy_cluster, example, promtool, read_metrics};
use id_gen_tests::run;
use std::fs::{self, File};
use std::process::Command;

#[test]
fn metrics_are_well_formed_and_hold_all_that_the_rules_use() {
    let cluster = busy_cluster();
    let metrics = read_metrics(&cluster);
    let file = cluster.directory().join("metrics.txt");
    fs::write(&file, &metrics).unwrap();
    run(Command::new(promtool()).args(["check", "metrics"]).stdin(File::open(file).unwrap()));

    let rules = fs::read_to_string(example("alerts.yml")).unwrap();
    let words = rules.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let names: Vec<&str> = words.filter(|word| word.starts_with("id_gen_")).collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(metrics.contains(&format!("\n{name}{{")), "the rules use {name}, which has no sample in:\n{metrics}");
    }
}

#[test]
fn rules_are_valid_and_pass_their_tests() {
    run(Command::new(promtool()).args(["check", "rules", "--lint-fatal"]).arg(example("alerts.yml")));
    run(Command::new(promtool()).args(["check", "config"]).arg(example("prometheus.yml")));
    run(Command::new(promtool()).args(["test", "rules"]).arg(example("alerts_test.yml")));
}
