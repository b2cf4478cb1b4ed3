//! `cargo bench` prints every figure of docs/performance.md; `cargo bench -- NAME…` only those named.
#![expect(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod aws;
mod backlog;
mod board;
mod claims;
mod cold_start;
mod commands;
mod crowded;
mod cycles;
mod fleet;
mod graph;
mod landing;
mod program;
mod runner;
mod signals;
#[path = "../../tests/support/mod.rs"]
mod support;
mod webhooks;

use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let benchmarks: [(&str, futures_util::future::LocalBoxFuture<'_, ()>); _] = [
        ("cycles", Box::pin(cycles::run())),
        ("crowded", Box::pin(crowded::run())),
        ("backlog", Box::pin(backlog::run())),
        ("waiting", Box::pin(claims::waiting())),
        ("aws", Box::pin(aws::run())),
        ("racing", Box::pin(claims::racing())),
        ("cold-start", Box::pin(cold_start::run())),
        ("graph", Box::pin(graph::embedded())),
        ("largest-plan", Box::pin(graph::largest_plan_on_dynamodb())),
        ("webhooks", Box::pin(webhooks::run())),
        ("inbox", Box::pin(signals::inbox())),
        ("stream", Box::pin(signals::stream())),
        ("board", Box::pin(board::run())),
        ("cli", Box::pin(program::run())),
        ("runner", Box::pin(runner::run())),
        ("landing", Box::pin(landing::run())),
        ("commands", Box::pin(commands::run())),
    ];
    for (name, benchmark) in benchmarks {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            benchmark.await;
        }
    }
}

fn report(what: &str, figure: impl std::fmt::Display) {
    println!("{what:<72} {figure}");
}

/// In milliseconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}

fn report_median(what: &str, mut times: Vec<Duration>) {
    report(what, format!("{:.2} ms, median of {}", percentile(&mut times, 50), times.len()));
}
