//! Whole runs of the CLI against a local server.

use std::{fs, time::Instant};

use crate::support::Home;

pub async fn run() {
    let home = Home::new();
    let _server = home.serve("");
    fs::write(home.path().join("plan.json"), crate::graph::plan("p", 1000, 5000).to_string()).unwrap();
    let measure = |line: &str, times: usize| {
        let once = |_| {
            let started = Instant::now();
            home.ok(line);
            started.elapsed()
        };
        crate::report_median(&format!("chorus {line}"), (0..times).map(once).collect());
    };
    measure("tasks create t --ring dev", 50);
    measure("plans apply plan.json", 1);
    measure("tasks list --ring dev", 50);
    measure("status dev", 9);
    measure("tasks graph --ring dev", 9);
}
