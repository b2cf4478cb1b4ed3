//! The steps of export and import, and the pause that they rest on.

use crate::{
    harness::{
        support::{Manner, Receiver},
        *,
    },
    webhook_faults::send_what_is_due,
};

cases! {
    Local: [
        an_export_is_of_one_instant_and_lapses_if_abandoned,
        an_export_costs_no_lease_and_no_call,
        a_cut_off_import_serves_nothing_until_it_is_run_again,
    ],
}

async fn step(world: &World, command: &str, session: &Value, input: Value) -> Value {
    world.admin.ok(command, with(json!({"session": session["session"]}), input)).await
}

async fn begin(world: &World, command: &str, input: Value) -> Value {
    let begun = world.admin.ok(command, with(json!({"step": "begin"}), input)).await;
    world.pass(begun["wait_seconds"].as_u64().unwrap() as u32).await;
    begun
}

async fn an_export_is_of_one_instant_and_lapses_if_abandoned(world: &World) {
    let World { admin, ann, .. } = world;
    let task = ann.create(json!({})).await;
    let export = begin(world, "admin.export", json!({})).await;
    for _ in 0..3 {
        world.pass(30).await;
        let other_server = world.elsewhere(ann).await;
        let comment = other_server.call("tasks.comment", json!({"task_id": task, "text": "too late"})).await;
        assert_eq!(comment.is_err_and(|refusal| refusal["code"] == "STORE_BUSY"), world.local().dynamo.is_some());
        let rows = step(world, "admin.export", &export, json!({"step": "rows"})).await["rows"].to_string();
        assert!(rows.contains("a task") && !rows.contains("too late"));
    }

    world.pass(60).await;
    world.reap().await;
    ann.claim(&task).await;
    admin
        .refused("TRANSFER_INTERRUPTED", "admin.export", json!({"step": "finish", "session": export["session"]}))
        .await;
}

async fn an_export_costs_no_lease_and_no_call(world: &World) {
    let ann = &world.ann;
    let (kept, dead) =
        (ann.claim_for(&ann.create(json!({})).await, 25).await, ann.claim_for(&ann.create(json!({})).await, 25).await);
    let (export, client) =
        (begin(world, "admin.export", json!({})).await, chorus::client::Client::new(&ann.url, &ann.key).unwrap());
    for _ in 0..3 {
        world.pass(10).await;
        step(world, "admin.export", &export, json!({"step": "rows"})).await;
        // On DynamoDB it is refused.
        let _ = ann.call("runs.heartbeat", kept.by_run(json!({}))).await;
        world.reap().await;
    }
    let finish = async {
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        step(world, "admin.export", &export, json!({"step": "finish"})).await;
    };
    join(client.call_by_name("tasks.create", ann.in_ring(json!({"title": "t"}))), finish).await.0.unwrap();

    world.pass(20).await;
    world.reap().await;
    ann.ok("runs.heartbeat", kept.by_run(json!({}))).await;
    world.pass(10).await;
    ann.refused("EXECUTION_LEASE_LOST", "runs.heartbeat", dead.by_run(json!({}))).await;
}

async fn a_cut_off_import_serves_nothing_until_it_is_run_again(source: &World) {
    let receiver = Receiver::start(Manner::Answers(200)).await;
    crate::webhooks::subscribe(source, &receiver, json!({})).await;
    let claim = source.ann.start(json!({"transition_id": "made once"})).await;
    send_what_is_due(source).await;
    assert_eq!(receiver.take().len(), 2);
    source.ann.ok("tasks.comment", json!({"task_id": claim.task, "text": "not relayed yet"})).await;
    let export = begin(source, "admin.export", json!({})).await;
    let rows = step(source, "admin.export", &export, json!({"step": "rows"})).await["rows"].take();
    step(source, "admin.export", &export, json!({"step": "finish"})).await;
    let header = json!({"rows": export["rows"]});
    source.admin.refused("INSTANCE_NOT_EMPTY", "admin.import", with(json!({"step": "begin"}), header.clone())).await;

    let target = &source.fresh_twin().await;
    let mut import = Value::Null;
    for sent in [&entries(&rows)[3..], entries(&rows)] {
        import = begin(target, "admin.import", header.clone()).await;
        while step(target, "admin.import", &import, json!({"step": "clear"})).await["more"] == true {}
        step(target, "admin.import", &import, json!({"step": "rows", "rows": sent})).await;
        target.pass(100).await;
        assert_mentions(&target.admin.refused("STORE_BUSY", "rings.list", json!({})).await, "chorus import");
    }
    step(target, "admin.import", &import, json!({"step": "finish"})).await;
    target
        .admin
        .refused(
            "TRANSFER_INTERRUPTED",
            "admin.import",
            json!({"step": "rows", "session": import["session"], "rows": rows}),
        )
        .await;

    let ann = Actor { url: target.admin.url.clone(), ..source.ann.clone() };
    assert_eq!(ann.create(json!({"transition_id": "made once"})).await, claim.task);
    send_what_is_due(target).await;
    assert_eq!(
        pluck(&Vec::from_iter(receiver.take().iter().map(|webhook| webhook.json())), "type"),
        json!(["task.commented"])
    );
    ann.end(&claim, "completed").await;
}
