//! Random calls by an author and a reviewer, on one gated task.

use super::*;

const SEEDS: u64 = 2000;
const CALLS: usize = 25;

/// What an approval has to be for.
fn content(delivery: &Delivery) -> Value {
    match delivery.kind {
        DeliveryKind::Report => json!([delivery.summary, delivery.head()]),
        DeliveryKind::Patch | DeliveryKind::Pr => json!(delivery.head()),
    }
}

fn authors_call(change: &mut Change, rng: &mut fastrand::Rng) -> Result<()> {
    let word = format!("c{}", rng.u8(..3));
    match rng.u8(..9) {
        0 => change.claim_for_a_minute(),
        1 => change
            .deliver(rng.choice(["patch", "report"]).unwrap(), json!({"summary": "s", "commits": [word]}))
            .map(drop),
        2 => change.live_run().map(drop).and_then(|()| change.update(json!({"commits": [word]}))),
        3 => change.live_run().map(drop).and_then(|()| change.update(json!({"summary": word}))),
        4 => change.update(json!({"state": rng.choice(["approved", "merged", "checks_passed"])})),
        5 => change.update(json!({"checks": [{"name": "ci", "status": "passed"}]})),
        6 => change.review(json!({"decision": "approved", "revision": rng.u32(1..4)})),
        7 => change.terminate(&agent(AUTHOR), RunState::Completed, None, None, 0.0),
        _ => change.submit(None),
    }
}

#[test]
fn a_gated_task_is_done_only_with_content_that_a_reviewer_read_and_no_failed_check() {
    let mut completions = 0;
    for seed in 0..SEEDS {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut last = claimed(json!({"done_when": "approved"}));
        let (mut read, mut approved, mut failed) = (None, Vec::new(), Vec::new());
        for _ in 0..CALLS {
            let (attempt, is_authors_turn) = (last.task.attempts, rng.bool());
            let mut change = last.next_by(if is_authors_turn { AUTHOR } else { OTHER });
            let seen =
                read.clone().filter(|(of_attempt, _)| *of_attempt == attempt).map(|(_, seen): (u32, Delivery)| seen);
            let result = match seen.filter(|_| rng.u8(..3) > 0) {
                _ if is_authors_turn => authors_call(&mut change, rng),
                None => change.find_delivery(attempt, 1).map(|present| read = Some((attempt, present))),
                Some(seen) if rng.u8(..4) == 0 => change
                    .update(json!({"checks": [{"name": "ci", "status": "failed", "commit": seen.head()}]}))
                    .map(|()| failed.push((attempt, seen.head().cloned()))),
                Some(seen) => change
                    .review(json!({"decision": "approved", "revision": seen.revision()}))
                    .map(|()| approved.push((attempt, content(&seen)))),
            };
            if result.is_err() {
                continue;
            }
            assert_eq!(change.task.version, last.task.version + change.events.len() as u64, "seed {seed}");
            last = change;
            if last.task.stage == Stage::Done {
                let delivery = last.delivery();
                assert!(approved.contains(&(attempt, content(&delivery))), "seed {seed}");
                assert!(!failed.contains(&(attempt, delivery.head().cloned())), "seed {seed}");
                completions += 1;
                break;
            }
        }
    }
    assert!(completions > SEEDS / 20, "only {completions} histories got as far as a completion");
}
