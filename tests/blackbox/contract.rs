//! What the published model fixes and other scenarios take from the catalog or pass by, written out.

use chorus_shared::catalog::{CATALOG, find};

use crate::harness::*;

cases! {
    Local: [
        routes_and_required_ids_are_as_published,
        numbers_and_texts_have_their_stated_bounds,
        a_queued_run_has_not_started,
        a_submitted_run_still_holds_its_task,
        a_wait_meets_a_pause_or_a_lost_membership,
        a_gate_needs_someone_else,
        a_lock_is_for_one_attempt_whoever_holds_it,
        a_new_identity_has_the_published_defaults,
        dependents_and_primaries_are_as_asked,
        a_reader_hears_a_ring_only_while_in_it,
        old_rows_keep_their_states_and_lose_their_junk,
        a_cleared_gate_is_the_default_for_its_kind_of_task,
    ],
}

async fn routes_and_required_ids_are_as_published(_: &World) {
    let routes = "signals.emit POST /emit, signals.ack POST /ack, signals.claim POST /claim, \
        signals.extend_claim POST /claim/extend, signals.cancel POST /claim/cancel, signals.list GET /signals/list, \
        signals.thread GET /thread/{signal_id}, signals.batch_emit POST /signals/batch, inbox.list GET /inbox, \
        workflow.create_handoff POST /handoffs, approvals.decide POST /approvals/{signal_id}, plans.apply POST /plans, \
        tasks.create POST /tasks, tasks.claim POST /tasks/{task_id}/claim, tasks.claim_next POST /tasks/claim-next, \
        runs.terminate POST /runs/{run_id}/terminate, events.list GET /events, identity.whoami GET /whoami";
    for route in routes.split(", ") {
        let spec = find(route.split(' ').next().unwrap()).unwrap().spec;
        assert_eq!([spec.name, spec.method.as_str(), spec.path].join(" "), route);
    }
    let needy = CATALOG.iter().filter(|entry| entry.spec.needs_transition_id).map(|entry| entry.spec.name);
    assert_eq!(
        Vec::from_iter(needy).join(" "),
        "tasks.claim tasks.claim_next tasks.heartbeat tasks.release tasks.cancel \
         runs.progress runs.heartbeat runs.submit runs.terminate tasks.ask"
    );
}

async fn numbers_and_texts_have_their_stated_bounds(world: &World) {
    let (ann, stage) = (&world.ann, world.stage_for(&world.ann));
    let (text, object) = (|bytes| json!("x".repeat(bytes)), |bytes: usize| json!({"a": "x".repeat(bytes - 8)}));
    for (command, field, at, past) in [
        ("tasks.claim", "lease_seconds", json!(86_400), json!(86_401)),
        ("tasks.claim", "lease_seconds", json!(1), json!(0)),
        ("tasks.claim_next", "wait_seconds", json!(20), json!(21)),
        ("tasks.list", "limit", json!(100), json!(101)),
        ("tasks.list", "limit", json!(1), json!(0)),
        ("signals.emit", "content", text(65_536), text(65_537)),
        ("signals.emit", "payload", object(32_768), object(32_769)),
        ("tasks.comment", "text", text(65_536), text(65_537)),
        ("runs.submit", "summary", text(65_536), text(65_537)),
    ] {
        let input = stage.input_for(command).await;
        assert_like!(ann.refused("VALIDATION_ERROR", command, with(input.clone(), json!({field: past}))).await, {
            "details": {"field": field}
        });
        ann.ok(command, with(input, json!({field: at}))).await;
    }
    let plan = |tasks| {
        let tasks = Vec::from_iter(
            (0..tasks).map(|key: u8| json!({"key": key.to_string(), "title": "t", "body": text(60_000)})),
        );
        ann.in_ring(json!({"name": "large", "tasks": tasks, "dry_run": true}))
    };
    assert_like!(ann.ok("plans.apply", plan(65)).await, {"created": 65});
    ann.refused("PAYLOAD_TOO_LARGE", "plans.apply", plan(75)).await;
}

async fn a_queued_run_has_not_started(World { ann, .. }: &World) {
    let asked = json!({"task_id": ann.create(json!({})).await, "queued": true, "executor_kind": "codex"});
    let claim = Claim::from(ann.ok("tasks.claim", asked).await);
    assert_like!(claim.reply, {"run": {"state": "queued", "executor_kind": "codex"}});
    ann.refused("RUN_INVALID_TRANSITION", "runs.submit", claim.by_run(json!({"summary": "s"}))).await;
    assert_like!(ann.end(&claim, "spawn_failed").await, {"task": {"failure_count": 1}});
}

async fn a_submitted_run_still_holds_its_task(World { ann, bob, .. }: &World) {
    let (claim, blocker) = (ann.start(json!({"done_when": "approved"})).await, ann.create(json!({})).await);
    ann.ok("runs.submit", claim.by_run(json!({"summary": "s"}))).await;
    bob.refused("TASK_ALREADY_CLAIMED", "tasks.claim", json!({"task_id": claim.task})).await;
    let edge = json!({"task_id": claim.task, "blocker_task_id": blocker});
    bob.refused("TASK_DEPENDENCY_ACTIVE_EXECUTION_CONFLICT", "tasks.dependencies.add", edge).await;
    assert_like!(ann.ok("runs.heartbeat", claim.by_run(json!({}))).await, {"run": {"claim_expires_at": null}});
    let run = ann.ok("runs.progress", claim.by_run(json!({"state": "running"}))).await["run"].take();
    assert_eq!(millis(&run["claim_expires_at"]) - millis(&run["heartbeat_at"]), 900_000);
}

async fn a_wait_meets_a_pause_or_a_lost_membership(World { admin, ann, ring, .. }: &World) {
    let pause = async {
        admin.ok("rings.update", json!({"name": ring, "paused": true})).await;
        admin.create(json!({})).await
    };
    assert!(join(ann.next(json!({"wait_seconds": 1})), pause).await.0.task.is_null());
    let wait = ann.refused("RING_NOT_FOUND", "tasks.claim_next", ann.in_ring(json!({"wait_seconds": 20})));
    join(wait, admin.ok("identities.update", json!({"name": ann.name, "rings": []}))).await;
}

async fn a_gate_needs_someone_else(World { admin, ann, .. }: &World) {
    let request = json!({"content": "May I?", "from_role": "operator"});
    let gate = admin.ok("signals.emit.approval_request", request.clone()).await;
    for decider in [admin, ann] {
        decider
            .refused("FORBIDDEN", "approvals.decide", json!({"signal_id": gate["id"], "decision": "approved"}))
            .await;
    }
    admin
        .refused("VALIDATION_ERROR", "signals.emit.approval_request", with(request, json!({"to_identity": "admin"})))
        .await;
}

async fn a_cleared_gate_is_the_default_for_its_kind_of_task(World { admin, ann, ring, .. }: &World) {
    admin.ok("rings.update", json!({"name": ring, "done_when": "merged"})).await;
    let task = admin.create(json!({"expects": "report", "done_when": "delivered"})).await;
    assert_like!(ann.ok("tasks.update", json!({
        "task_id": task, "clear": ["done_when"]
    })).await, {"done_when": "approved"});
}

async fn a_lock_is_for_one_attempt_whoever_holds_it(World { admin, ann, .. }: &World) {
    let zombie = ann.start(json!({})).await;
    let delivery = ann.deliver(&zombie, json!({"kind": "patch", "commits": ["c1"]})).await;
    admin.end(&zombie, "reclaimed").await;
    let live = ann.claim(&zombie.task).await;
    ann.refused("EXECUTION_LEASE_LOST", "tasks.ask", zombie.by_lock(json!({"question": "Why?"}))).await;
    ann.refused("EXECUTION_LEASE_LOST", "deliveries.update", json!({"delivery_id": delivery, "commits": ["c2"]})).await;
    ann.refused("EXECUTION_LEASE_LOST", "tasks.heartbeat", live.by_lock(json!({"claim_lock": "made up"}))).await;
    assert_like!(admin.ok("tasks.heartbeat", live.by_lock(json!({}))).await, {"run": {"attempt_number": 2}});
}

async fn a_new_identity_has_the_published_defaults(World { admin, .. }: &World) {
    let input = json!({"name": "cy", "transition_id": "once"});
    assert_like!(admin.ok("identities.create", input.clone()).await, {
        "identity": {"type": "agent", "roles": ["agent"], "rings": []}
    });
    assert_like!(admin.ok("identities.create", input).await, {"identity": {"name": "cy"}, "api_key": null});
    admin.refused("NAME_TAKEN", "identities.create", json!({"name": "system"})).await;
}

async fn dependents_and_primaries_are_as_asked(World { ann, .. }: &World) {
    let blocker = ann.create(json!({})).await;
    let dependent = ann.create(json!({"blocked_by": blocker})).await;
    assert_like!(ann.on("tasks.graph.get", &blocker).await, {"dependents": [dependent], "ready": true});
    let claim = ann.claim(&blocker).await;
    for more in [json!({"is_primary": false}), json!({})] {
        let report = claim.by_run(with(json!({"kind": "report", "summary": "s"}), more));
        assert_like!(ann.ok("deliveries.create", report).await, {"is_primary": false});
    }
}

async fn a_reader_hears_a_ring_only_while_in_it(World { admin, ann, bob, ring, .. }: &World) {
    let cursor = bob.ok("signals.poll", json!({})).await["cursor"].take();
    let leave_and_be_told = async {
        admin.ok("identities.update", json!({"name": bob.name, "rings": []})).await;
        crate::signals::emit(ann, json!({"to_ring": ring})).await;
        crate::signals::emit(ann, json!({"to_identity": bob.name})).await
    };
    let (heard, direct) =
        join(bob.ok("signals.poll", json!({"after": cursor, "wait_seconds": 20})), leave_and_be_told).await;
    assert_like!(heard, {"signals": [{"id": direct}]});
}

async fn old_rows_keep_their_states_and_lose_their_junk(World { admin, ann, .. }: &World) {
    let old = |state: &str, content| {
        json!({
            "id": state,
            "signal_type": "task",
            "content": content,
            "to_identity": ann.name,
            "delivery_state": state,
            "task_status": "blocked",
        })
    };
    admin
        .refused("VALIDATION_ERROR", "admin.import_legacy", ann.in_ring(json!({"signals": [old("pending", " ")]})))
        .await;
    let states = ["failed", "dead_letter", "acked"];
    let task = json!({"id": "a", "title": "t", "blocked_by": ["", "x".repeat(300)]});
    let rows = ann.in_ring(json!({"tasks": [task], "signals": states.map(|state| old(state, "old"))}));
    assert_like!(admin.ok("admin.import_legacy", rows).await, {
        "quarantined": [{"reason": "ambiguous"}, {"reason": "ambiguous"}]
    });

    let listed = ann.all("signals.list", json!({"signal_type": "task"})).await;
    assert_eq!(json!([pluck(&listed, "delivery_state"), listed[0]["task_status"]]), json!([states, "blocked"]));
    assert_like!(ann.ok("inbox.list", json!({})).await, {"signals": []});
    ann.refused("SIGNAL_INVALID_TRANSITION", "signals.ack", json!({"signal_id": "signal:failed"})).await;
}
