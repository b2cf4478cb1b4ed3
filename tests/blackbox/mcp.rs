//! `/mcp`, as a model's client sees it.

use chorus_shared::catalog::CATALOG;

use crate::harness::*;

cases! {
    Anywhere: [
        the_default_tools_are_few_small_and_portable,
        a_model_works_a_task_with_loose_arguments,
        a_refusal_is_a_tool_error_that_says_what_to_do,
        a_web_page_or_a_stranger_is_turned_away,
    ],
}

pub async fn rpc(actor: &Actor, path: &str, method: &str, params: Value) -> Value {
    let request = actor
        .request("POST", path)
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2025-11-25");
    request
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap()
}

async fn tool(actor: &Actor, name: &str, arguments: Value) -> Result<Value, String> {
    let result = rpc(actor, "/mcp", "tools/call", json!({"name": name, "arguments": arguments})).await["result"].take();
    let text = result["content"][0]["text"].as_str().unwrap();
    if result["isError"] == true { Err(text.into()) } else { Ok(serde_json::from_str(text).unwrap()) }
}

fn assert_portable(schema: &Value) {
    const KEYWORDS: [&str; 7] = ["type", "description", "properties", "required", "items", "enum", "maximum"];
    assert!(
        schema.as_object().unwrap().keys().all(|keyword| KEYWORDS.contains(&&**keyword)) && schema["type"].is_string(),
        "{schema}"
    );
    assert_eq!(schema["type"] == "array", schema["items"].is_object(), "{schema}");
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.values())
        .chain(schema.get("items"))
        .for_each(assert_portable);
}

async fn the_default_tools_are_few_small_and_portable(World { ann, .. }: &World) {
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let instructions = rpc(ann, "/mcp", "initialize", hello).await["result"]["instructions"].take();
    let (few, all) =
        (rpc(ann, "/mcp", "tools/list", json!({})).await, rpc(ann, "/mcp?tools=all", "tools/list", json!({})).await);
    assert!(few.to_string().len() <= 10_000, "{}", few.to_string().len());
    assert_eq!([&few, &all].map(|list| entries(&list["result"]["tools"]).len()), [17, CATALOG.len()]);
    let hints = |name: &str| {
        json!(entries(&all["result"]["tools"]).iter().find(|tool| tool["name"] == name).unwrap()["annotations"])
    };
    assert_like!(hints("chorus_run_submit"), {"destructiveHint": false, "openWorldHint": false});
    assert_like!(hints("chorus_task_delete"), {"destructiveHint": true, "openWorldHint": false});
    assert_like!(hints("chorus_webhook_create"), {"destructiveHint": false, "openWorldHint": true});
    assert_like!(hints("chorus_task_get"), {"readOnlyHint": true});
    entries(&few["result"]["tools"])
        .iter()
        .chain(entries(&all["result"]["tools"]))
        .for_each(|tool| assert_portable(&tool["inputSchema"]));

    let words = instructions.as_str().unwrap().split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words
        .filter(|word| word.starts_with("chorus_"))
        .for_each(|name| assert_mentions(&pluck(entries(&few["result"]["tools"]), "name"), name));
    let names: std::collections::HashSet<_> =
        entries(&all["result"]["tools"]).iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert!(
        names.len() == CATALOG.len()
            && ["chorus_claim_task", "chorus_extend_claim", "chorus_cancel_task"]
                .iter()
                .all(|name| names.contains(name))
    );
}

async fn a_model_works_a_task_with_loose_arguments(World { ann, .. }: &World) {
    let loose = json!({
        "title": "[\"a\"]",
        "body": "b".repeat(5000),
        "priority": "5",
        "capabilities": "[]",
        "assignee": "",
        "base_repo": null,
        "metadata": {"n": null},
    });
    tool(ann, "chorus_task_create", loose).await.unwrap();
    let claim = Claim::from(tool(ann, "chorus_task_claim_next", json!({"transition_id": ""})).await.unwrap());
    assert_like!(claim.reply["task"], {
        "title": "[\"a\"]", "priority": 5, "body": "b".repeat(5000), "metadata": {"n": null}
    });
    assert!(tool(ann, "chorus_task_heartbeat", claim.by_lock(json!({}))).await.unwrap().to_string().len() < 1200);
    assert_like!(tool(ann, "chorus_run_submit", claim.by_run(json!({"summary": "s"}))).await.unwrap(), {
        "task": {"state": "done"}
    });
    assert_like!(tool(ann, "chorus_task_claim_next", json!({})).await.unwrap(), {"task": null});
}

async fn a_refusal_is_a_tool_error_that_says_what_to_do(World { ann, .. }: &World) {
    let claim = ann.start(json!({})).await;
    let refusal = tool(ann, "chorus_run_submit", claim.by_run(json!({}))).await.unwrap_err();
    assert!(
        refusal.starts_with("RUN_COMPLETION_NOT_READY") && refusal.contains("`chorus_delivery_create`"),
        "{refusal}"
    );
    assert!(tool(ann, "chorus_signal_emit_task", json!({})).await.unwrap_err().starts_with("LEGACY_TASK_EMIT_REMOVED"));
    assert_mentions(
        &rpc(ann, "/mcp", "tools/call", json!({"name": "chorus_task_creat"})).await["error"],
        "`chorus_task_create`",
    );
}

async fn a_web_page_or_a_stranger_is_turned_away(World { ann, .. }: &World) {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    assert_eq!(ann.with_key(&json!("")).request("POST", "/mcp").json(&ping).send().await.unwrap().status(), 401);
    assert_eq!(
        ann.request("POST", "/mcp").header("origin", "https://example.com").json(&ping).send().await.unwrap().status(),
        403
    );
    assert_eq!(ann.request("GET", "/mcp").send().await.unwrap().status(), 405);
}
