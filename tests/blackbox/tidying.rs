//! Rows go once nothing needs them.

use crate::harness::*;

cases! {
    Local: [
        replaced_texts_go_once_no_receipt_can_show_them,
        a_plan_that_was_never_accepted_goes,
        a_pull_request_and_a_last_pulse_go_in_the_end,
    ],
}

const DAY: u32 = 86_400;

async fn replaced_texts_go_once_no_receipt_can_show_them(world: &World) {
    let (ann, long) = (&world.ann, |word: &str| format!("{word}. ").repeat(100));
    let creation = ann
        .in_ring(json!({"title": "t", "body": long("first"), "spawn_hint": long("quoted"), "transition_id": "made"}));
    let claim = ann.claim(&ann.ok("tasks.create", creation.clone()).await["id"]).await;
    ann.ok("tasks.comment", json!({"task_id": claim.task, "text": long("quoted")})).await;
    ann.ok("tasks.update", json!({"task_id": claim.task, "body": long("second"), "clear": ["spawn_hint"]})).await;
    for number in 0..13 {
        ann.ok("runs.heartbeat", claim.by_run(json!({"note": long(&format!("note {number}"))}))).await;
    }
    ann.end(&claim, "completed").await;

    world.pass(6 * DAY).await;
    world.reap().await;
    assert_like!(ann.ok("tasks.create", creation).await, {"body": long("first")});
    world.pass(2 * DAY).await;
    world.reap().await;
    let mut counts = Vec::new();
    for text in ["first. ", "second. ", "quoted. ", ". note "] {
        counts.push(world.rows_with(text).await.len());
    }
    assert_eq!(counts, [0, 1, 1, 10]);
}

async fn a_plan_that_was_never_accepted_goes(world: &World) {
    let tasks = (0..45).map(|key| json!({"key": key.to_string(), "title": "doomed", "body": "doomed ".repeat(50)}));
    world.local().table.allow_commits(Some(1));
    assert_like!(world.ann.plan("p", tasks).await.unwrap_err(), {"code": "STORE_BUSY"});
    world.local().table.allow_commits(None);
    assert_eq!(world.rows_with("doomed").await.len(), 47);
    world.pass(301).await;
    world.reap().await;
    assert_eq!([world.rows_with("doomed").await, world.rows_with("job:").await], [[], []]);
}

async fn a_pull_request_and_a_last_pulse_go_in_the_end(world: &World) {
    let ann = &world.ann;
    ann.ok("signals.emit.pulse", json!({"content": "alive", "from_role": "agent"})).await;
    let claim = ann.start(json!({"done_when": "approved"})).await;
    ann.deliver(&claim, json!({"kind": "pr", "pr": {"repo": "acme/shop", "number": 7}})).await;
    ann.ok("runs.submit", claim.by_run(json!({}))).await;
    let pulls_after_half_a_year = async || {
        for _ in 0..2 {
            world.pass(91 * DAY).await;
            world.reap().await;
        }
        world.rows_with("watchers").await.iter().filter(|row| row.key.sort == "pull").count()
    };
    assert_eq!(pulls_after_half_a_year().await, 1);
    ann.on("tasks.cancel", &claim.task).await;
    assert_eq!(pulls_after_half_a_year().await, 0);
    assert_eq!([world.rows_with("pulse_of").await, world.rows_with("finished_watchers").await], [[], []]);
}
