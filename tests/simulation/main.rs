//! Servers, workers and background work on one faulty store, in virtual time, checked against a model.
//!
//! A seed decides everything. `SEED=7` replays one and prints its history; `SEEDS=10000` runs that many.

mod actors;
mod background;
mod cluster;
mod dice;
mod github;
mod model;
mod request;
mod run;
mod store;
mod workers;

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use parking_lot::Mutex;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|number| number.parse().unwrap())
}

#[test]
fn every_promise_holds_under_faults() {
    if let Some(seed) = setting("SEED") {
        let outcome = run::simulate(seed);
        outcome.history.iter().for_each(|line| println!("{line}"));
        return assert_eq!(outcome.failure, None);
    }
    let (seeds, next, met) = (setting("SEEDS").unwrap_or(200), AtomicU64::new(0), Mutex::new(BTreeMap::new()));
    let work = || {
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < seeds
        {
            let outcome = run::simulate(seed);
            if let Some(failure) = outcome.failure {
                next.store(seeds, Ordering::Relaxed);
                panic!("{failure}\nReplay it with: SEED={seed} cargo test --test simulation");
            }
            for (what, count) in outcome.met {
                *met.lock().entry(what).or_insert(0) += count;
            }
        }
    };
    thread::scope(|scope| (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work))));

    // A simulation that met no trouble would pass too.
    let met = met.into_inner();
    println!("{seeds} seeds met {met:#?}");
    let faults = dice::HIGHEST_RATES.map(|(fault, _)| format!("{fault:?}"));
    let outcomes = [
        "torn read",
        "replay",
        "lease_expired",
        "task.unblocked",
        "task.reopened",
        "task.retried",
        "delivery.reviewed",
        "dependency.removed",
        "EXECUTION_LEASE_LOST",
        "TASK_DEPENDENCY_CYCLE",
        "TASK_ALREADY_CLAIMED",
        "DELIVERY_CHANGED",
        "REVIEW_TOO_LATE",
        "RESULT_DELETED",
        "AUTH_INVALID_KEY",
        "checkout reused",
        "deletion",
        "merge",
        "revocation",
    ];
    for what in faults.iter().map(String::as_str).chain(outcomes) {
        assert!(met.contains_key(what), "no seed met {what}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..4 {
        let history = run::simulate(seed).history;
        assert!(!history.is_empty());
        assert_eq!(history, run::simulate(seed).history, "seed {seed}");
    }
}
