//! The table of results, printed as they come.

pub struct Report {
    pub title: String,
    /// Of the suite that is running.
    pub clients: u64,
    /// What the chart shows: a label, nanoseconds a row, and whether it is id_gen's.
    pub bars: Vec<(String, f64, bool)>,
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// One side of a comparison.
pub struct Figure {
    value: f64,
    unit: &'static str,
    is_cost: bool,
}

/// Less is better.
pub fn cost(value: f64, unit: &'static str) -> Figure {
    Figure { value, unit, is_cost: true }
}

pub fn amount(value: f64, unit: &'static str) -> Figure {
    Figure { value, unit, is_cost: false }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.*} {}", usize::from(self.value < 100.0), self.value, self.unit)
    }
}

impl Report {
    pub fn start(server_version: &str, scale: u64) -> Self {
        let cores = std::thread::available_parallelism().unwrap();
        let title = format!("PostgreSQL {}, {cores} cores", server_version.split(' ').next().unwrap());
        println!(
            "{title}, scale {scale}\n\n| Work | Clients | id_gen | Peer | Its figure | Ratio | Target |\n|---|---|---|---|---|---|---|"
        );
        Self { title, clients: 1, bars: Vec::new() }
    }

    /// For costs, the ratio is that of the rates; for amounts, ours over the peer's.
    pub fn compare(&self, work: &str, ours: Figure, peer: &str, theirs: f64, target: Target) {
        let ratio = if ours.is_cost { theirs / ours.value } else { ours.value / theirs };
        let verdict = |is_met| if is_met { "" } else { ", **missed**" };
        let target = match target {
            Target::AtLeast(least) => format!("≥ {least}{}", verdict(ratio >= least)),
            Target::AtMost(most) => format!("≤ {most}{}", verdict(ratio <= most)),
            Target::None => String::new(),
        };
        let theirs = Figure { value: theirs, ..ours };
        println!("| {work} | {} | {ours} | {peer} | {theirs} | {ratio:.2} | {target} |", self.clients);
    }
}
