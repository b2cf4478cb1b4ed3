//! A run's log.

use chorus_shared::domain::limits::{LOG_END_BYTES, LOG_SECONDS, LOG_START_BYTES, PROSE_BYTES};

use crate::harness::*;

cases! {
    Anywhere: [a_log_is_its_holders_to_write_and_outlives_its_run, a_key_is_masked_wherever_it_is_cut],
    Local: [a_long_log_keeps_its_start_and_its_end, a_log_is_kept_for_thirty_days],
}

/// The text after `cursor`, and the new cursor.
async fn read(reader: &Actor, claim: &Claim, mut cursor: Value) -> (String, Value) {
    let mut text = String::new();
    loop {
        let mut page = reader.ok("runs.logs.list", claim.by_run(json!({"after": cursor}))).await;
        text.extend(entries(&page["chunks"]).iter().filter_map(|chunk| chunk["text"].as_str()));
        cursor = page["cursor"].take();
        if page["has_more"] == false {
            return (text, cursor);
        }
    }
}

async fn append(holder: &Actor, claim: &Claim, text: &str) {
    holder.ok("runs.logs.append", claim.by_run(json!({"text": text}))).await;
}

async fn a_log_is_its_holders_to_write_and_outlives_its_run(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    for _a_retry in 0..2 {
        ann.ok("runs.logs.append", claim.by_run(json!({"text": "  one\n", "transition_id": "first"}))).await;
    }
    assert!(bob.call("runs.logs.append", claim.by_run(json!({"text": "forged"}))).await.is_err());
    let (first, cursor) = read(bob, &claim, Value::Null).await;
    ann.on("tasks.cancel", &claim.task).await;
    append(ann, &claim, "two").await;
    assert_eq!([first, read(bob, &claim, cursor).await.0], ["  one\n", "two"]);
    bob.refused("VALIDATION_ERROR", "runs.logs.list", claim.by_run(json!({"after": "nonsense"}))).await;
}

async fn a_key_is_masked_wherever_it_is_cut(World { ann, .. }: &World) {
    let (claim, key) = (ann.start(json!({})).await, ann.ok("keys.create", json!({})).await["api_key"].take());
    let key = key.as_str().unwrap();
    for cut in [2, 4, 20] {
        append(ann, &claim, &format!("KEY={}", &key[..cut])).await;
        append(ann, &claim, &format!("{}\n", &key[cut..])).await;
    }
    assert_eq!(read(ann, &claim, Value::Null).await.0, "KEY=cho_[masked]\n".repeat(3));
}

async fn a_long_log_keeps_its_start_and_its_end(World { ann, .. }: &World) {
    let (claim, most) = (ann.start(json!({})).await, LOG_START_BYTES + LOG_END_BYTES);
    append(ann, &claim, "the start").await;
    for _ in 0..most / PROSE_BYTES + 10 {
        append(ann, &claim, &"x".repeat(PROSE_BYTES)).await;
    }
    append(ann, &claim, "the end").await;
    let (text, _) = read(ann, &claim, Value::Null).await;
    assert!(text.starts_with("the start") && text.ends_with("the end") && text.contains("left out"));
    assert!(text.len().abs_diff(most) <= 2 * PROSE_BYTES, "{}", text.len());
}

async fn a_log_is_kept_for_thirty_days(world: &World) {
    let (ann, claim) = (&world.ann, world.ann.start(json!({})).await);
    append(ann, &claim, "text").await;
    world.pass(LOG_SECONDS - 60).await;
    assert_eq!(read(ann, &claim, Value::Null).await.0, "text");
    world.pass(120).await;
    assert_eq!(read(ann, &claim, Value::Null).await.0, "");
}
