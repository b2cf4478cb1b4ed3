//! The envelopes of REST and JSON-RPC, and the OpenAPI description.

use chorus_shared::catalog::CATALOG;

use crate::harness::*;

cases! {
    Anywhere: [
        rest_replies_have_their_envelopes,
        the_idempotency_header_stands_for_the_field,
        rpc_takes_batches_and_notifications,
        rpc_faults_have_their_standard_codes,
        openapi_describes_every_command,
    ],
    Local: [a_store_outage_asks_for_a_retry, a_body_far_past_the_limit_still_gets_its_answer],
}

async fn send(actor: &Actor, method: &str, path: &str, body: impl ToString) -> (u16, Value) {
    let request = actor.request(method, path).header("content-type", "application/json").body(body.to_string());
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

async fn rest_replies_have_their_envelopes(World { ann, .. }: &World) {
    let (status, health) = send(&ann.with_key(&json!("")), "GET", "/health", "").await;
    assert_eq!(
        (status, &health["data"]["status"], health["meta"]["request_id"].is_string()),
        (200, &json!("ok"), true)
    );
    for (method, path, body, status, code) in [
        ("GET", "/nowhere", "", 404, "ROUTE_NOT_FOUND"),
        ("DELETE", "/tasks", "", 405, "METHOD_NOT_ALLOWED"),
        ("POST", "/tasks", "{\"title\":", 400, "VALIDATION_MALFORMED_JSON"),
        ("POST", "/tasks", "[]", 400, "VALIDATION_MALFORMED_JSON"),
        ("POST", "/tasks", &"{\"a\":".repeat(9999), 400, "VALIDATION_MALFORMED_JSON"),
        ("PATCH", "/tasks/task:a", "{\"task_id\": \"task:b\"}", 400, "VALIDATION_ERROR"),
        ("GET", "/tasks/task%3Aa", "", 404, "TASK_NOT_FOUND"),
    ] {
        let (given, reply) = send(ann, method, path, body).await;
        assert_like!(json!([given, reply]), [status, {"error": {"code": code, "details": {}}}]);
        assert!(reply["error"]["request_id"].is_string() && reply["error"]["message"].is_string());
    }
}

async fn the_idempotency_header_stands_for_the_field(World { ann, .. }: &World) {
    let path = format!("/tasks/{}/claim", ann.create(json!({})).await.as_str().unwrap());
    let reply: Value =
        ann.request("POST", &path).header("Idempotency-Key", "k").send().await.unwrap().json().await.unwrap();
    let (_, replay) = send(ann, "POST", &path, json!({"transition_id": "k"})).await;
    assert_like!(replay["data"], {"run": {"id": reply["data"]["run"]["id"], "attempt_number": 1}});
}

async fn rpc_takes_batches_and_notifications(World { ann, .. }: &World) {
    let notification =
        json!({"jsonrpc": "2.0", "method": "tasks/create", "params": ann.in_ring(json!({"title": "t"}))});
    assert_eq!(send(ann, "POST", "/rpc", &notification).await, (204, Value::Null));
    let list = json!({"jsonrpc": "2.0", "id": "list", "method": "tasks.list", "params": ann.in_ring(json!({}))});
    let missing = json!({"jsonrpc": "2.0", "id": 7, "method": "tasks.get", "params": {"task_id": "task:a"}});
    assert_like!(send(ann, "POST", "/rpc", json!([notification, list, missing])).await.1, [
        {"jsonrpc": "2.0", "id": "list", "result": {"tasks": [{}, {}]}},
        {"id": 7, "error": {"code": -32001, "data": {"code": "TASK_NOT_FOUND", "status": 404}}},
    ]);
    assert_eq!(entries(&send(ann, "POST", "/rpc", json!(vec![&list; 50])).await.1).len(), 50);
    assert_like!(send(ann, "POST", "/rpc", json!(vec![&notification; 51])).await.1, {"error": {"code": -32600}});
    assert_eq!(ann.tasks(json!({})).await.len(), 2);
}

async fn rpc_faults_have_their_standard_codes(World { ann, .. }: &World) {
    for (body, code) in [
        ("{", -32700),
        ("[]", -32600),
        ("7", -32600),
        (r#"{"id": 1, "method": "identity.whoami"}"#, -32600),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "task.create"}"#, -32601),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "tasks.get", "params": ["task:a"]}"#, -32602),
    ] {
        assert_like!(send(ann, "POST", "/rpc", body).await.1, {"error": {"code": code}});
    }
}

async fn openapi_describes_every_command(World { ann, .. }: &World) {
    let (_, document) = send(&ann.with_key(&json!("")), "GET", "/openapi.json", "").await;
    for entry in CATALOG {
        let operation = &document["paths"][entry.spec.path][entry.spec.method.as_str().to_lowercase()];
        assert!(operation["summary"].as_str().is_some_and(|summary| !summary.is_empty()), "{}", entry.spec.name);
    }
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}

async fn a_store_outage_asks_for_a_retry(world: &World) {
    world.local().table.allow_commits(Some(0));
    let response =
        world.ann.request("POST", "/tasks").json(&world.ann.in_ring(json!({"title": "t"}))).send().await.unwrap();
    assert_eq!((response.status().as_u16(), response.headers().contains_key("retry-after")), (503, true));
    assert_like!(response.json().await.unwrap(), {"error": {"code": "STORE_BUSY"}});
}

async fn a_body_far_past_the_limit_still_gets_its_answer(World { ann, .. }: &World) {
    for path in ["/tasks", "/plans", "/rpc"] {
        assert_eq!(send(ann, "POST", path, " ".repeat(12 << 20)).await.0, 413);
    }
}
