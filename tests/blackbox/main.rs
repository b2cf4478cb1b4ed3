//! One suite of scenarios, each acting as a caller over HTTP, run on every store and transport.
//!
//! With `CHORUS_TEST_URL` and `CHORUS_TEST_KEY` set, it runs against that deployment instead.

#[macro_use]
mod harness;

mod access;
mod access_walk;
mod approvals;
mod backlog;
mod board;
mod checkouts;
mod claims;
mod contract;
mod crashes;
mod deletion;
mod deliveries;
mod endings;
mod evidence;
mod excuses;
mod github;
mod graph;
mod graph_limits;
mod graph_model;
mod idempotency;
mod inbox;
mod input;
mod landing;
mod leases;
mod legacy;
mod mcp;
mod plans;
mod retention;
mod reviews;
mod rings_and_runs;
mod room;
mod run_keys;
mod run_logs;
mod shortcuts;
mod signals;
mod staging;
mod status;
mod stored_formats;
mod stream;
mod supervision;
mod table;
mod tasks;
mod tidying;
mod transfer;
mod usage;
mod webhook_faults;
mod webhooks;
mod wire;

use harness::{Case, Target, World};
use libtest_mimic::{Arguments, Trial};

fn main() {
    let suites = [
        access::CASES,
        access_walk::CASES,
        approvals::CASES,
        backlog::CASES,
        board::CASES,
        checkouts::CASES,
        claims::CASES,
        contract::CASES,
        crashes::CASES,
        deletion::CASES,
        deliveries::CASES,
        endings::CASES,
        evidence::CASES,
        excuses::CASES,
        github::CASES,
        graph::CASES,
        graph_limits::CASES,
        graph_model::CASES,
        idempotency::CASES,
        inbox::CASES,
        input::CASES,
        landing::CASES,
        leases::CASES,
        legacy::CASES,
        mcp::CASES,
        plans::CASES,
        retention::CASES,
        reviews::CASES,
        rings_and_runs::CASES,
        room::CASES,
        run_keys::CASES,
        run_logs::CASES,
        shortcuts::CASES,
        signals::CASES,
        staging::CASES,
        status::CASES,
        stored_formats::CASES,
        stream::CASES,
        supervision::CASES,
        table::CASES,
        tasks::CASES,
        tidying::CASES,
        transfer::CASES,
        usage::CASES,
        webhook_faults::CASES,
        webhooks::CASES,
        wire::CASES,
    ];
    let mut trials = Vec::new();
    for target in Target::all() {
        trials.extend(suites.into_iter().flatten().filter(|case| target.can_run(case)).map(|case| trial(target, case)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trial(target: Target, case: &'static Case) -> Trial {
    Trial::test(format!("{}{}", target.name(), case.name.trim_start_matches(env!("CARGO_CRATE_NAME"))), move || {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        runtime.block_on(async { (case.run)(&World::start(target).await).await });
        Ok(())
    })
}
