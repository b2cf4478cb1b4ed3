//! Every command, on every transport, as every kind of caller.

use chorus_shared::{catalog::CATALOG, transport::mcp::tool_name};

use crate::harness::*;

cases! { Local: [each_caller_gets_exactly_its_rights] }

const FOR_ADMINS: &str = "identities.create identities.update rings.create rings.update roles.create webhooks.create \
    webhooks.list webhooks.update webhooks.delete webhooks.rotate_secret webhooks.deliveries.list webhooks.replay \
    integrations.github.configure admin.export admin.import admin.import_legacy tasks.delete tasks.prune \
    tasks.comments.delete signals.delete";
/// They name nothing, and show only what is the caller's own or everyone's.
const FOR_ANY_IDENTITY: &str = "identity.whoami identities.list rings.list roles.list keys.list keys.create_login \
    inbox.list signals.list signals.poll";
const FOR_A_KEYS_OWNER: &str = "keys.create keys.revoke";
/// What the key of some other run of the ring may do.
const FOR_ANY_RUN: &str = "identity.whoami tasks.get tasks.list tasks.context tasks.explain tasks.comments.list \
    tasks.graph.get events.list runs.get runs.list deliveries.get deliveries.list deliveries.diff checkouts.get \
    tasks.create tasks.comment plans.apply signals.emit signals.batch_emit workflow.create_handoff";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    NoOne,
    RevokedKey,
    RunKey,
    Outsider,
    Member,
    Admin,
}

/// The HTTP status, or its like on the other transports.
fn expected(command: &str, who: Who) -> u16 {
    let base = if command.starts_with("signals.emit.") { "signals.emit" } else { command };
    let is_in = |names: &str| names.split(' ').any(|name| name == base);
    match who {
        Who::NoOne | Who::RevokedKey => 401,
        _ if command == "signals.emit.task" => 422,
        Who::Admin if ["admin.export", "admin.import"].contains(&command) => 409,
        Who::Admin => 200,
        _ if is_in(FOR_ADMINS) => 403,
        Who::RunKey if !is_in(FOR_ANY_RUN) => 403,
        Who::Outsider if is_in(FOR_A_KEYS_OWNER) => 403,
        Who::Outsider if !is_in(FOR_ANY_IDENTITY) => 404,
        Who::RunKey | Who::Outsider | Who::Member => 200,
    }
}

async fn status_over_mcp(actor: &Actor, command: &str, input: Value) -> u16 {
    let name = tool_name(chorus_shared::catalog::find(command).unwrap());
    let reply = crate::mcp::rpc(actor, "/mcp", "tools/call", json!({"name": name, "arguments": input})).await;
    let refusal = reply["result"]["content"][0]["text"].as_str().filter(|_| reply["result"]["isError"] == true);
    let code = reply["error"]["code"].as_str().or(refusal.and_then(|text| text.split(':').next()));
    assert!(code.is_some() || reply["result"].is_object(), "{command}: {reply}");
    code.map_or(200, |code| serde_json::from_value::<chorus_shared::domain::Code>(json!(code)).unwrap().status())
}

/// A target's own transport is REST or RPC. Those that use REST also walk MCP.
async fn each_caller_gets_exactly_its_rights(world: &World) {
    let (ann, root) = (&world.ann, world.member("root", json!({"is_admin": true})).await);
    let spare = ann.ok("keys.create", json!({})).await;
    ann.ok("keys.revoke", json!({"key_id": spare["id"]})).await;
    let run_key = ann.ok("runs.create_key", ann.start(json!({})).await.by_run(json!({}))).await;
    let callers = [
        (Who::NoOne, ann.with_key(&json!(""))),
        (Who::RevokedKey, ann.with_key(&spare["api_key"])),
        (Who::RunKey, ann.with_key(&run_key["api_key"])),
        (Who::Outsider, world.outsider().await),
        (Who::Member, ann.clone()),
        (Who::Admin, root.clone()),
    ];
    let (members_stage, admins_stage) = (world.stage_for(ann), world.stage_for(&root));
    let mut wrong = Vec::new();
    for uses_mcp in [false, true].into_iter().filter(|uses_mcp| !(*uses_mcp && ann.uses_rpc)) {
        for command in CATALOG.iter().map(|entry| entry.spec.name) {
            let mut input = members_stage.input_for(command).await;
            for (who, actor) in &callers {
                if *who == Who::Admin {
                    input = admins_stage.input_for(command).await;
                }
                let status = if uses_mcp {
                    status_over_mcp(actor, command, input.clone()).await
                } else {
                    actor
                        .call(command, input.clone())
                        .await
                        .map_or_else(|error| error["status"].as_u64().unwrap() as u16, |_| 200)
                };
                if status != expected(command, *who) {
                    wrong.push(format!("{command} as {who:?} gave {status}; over MCP: {uses_mcp}"));
                }
            }
        }
    }
    for (who, actor) in &callers {
        let status = actor.request("GET", "/signals/stream").send().await.unwrap().status();
        assert_eq!(status, expected("signals.poll", *who), "the stream, as {who:?}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
