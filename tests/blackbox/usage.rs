//! Tokens and dollars.

use crate::harness::*;

cases! { Anywhere: [usage_counts_once_and_adds_up, usage_that_cannot_be_right_is_refused] }

fn spent(tokens: u32, dollars: Option<f64>) -> Value {
    json!({
        "usage": {"input_tokens": tokens, "output_tokens": 1, "cost_usd": dollars, "model": dollars.map(|_| "large")}
    })
}

async fn usage_counts_once_and_adds_up(World { ann, .. }: &World) {
    let first = ann.start(json!({"base_repo": "shop"})).await;
    // The last of these was overtaken on its way.
    for (tokens, dollars) in [(100, 0.1), (100, 0.1), (300, 0.3), (200, 0.2)] {
        ann.ok("runs.heartbeat", first.by_run(spent(tokens, Some(dollars)))).await;
    }
    ann.ok("tasks.release", first.by_lock(spent(400, Some(0.4)))).await;
    ann.ok("runs.amend", first.by_run(spent(500, Some(0.5)))).await;
    let second = ann.claim(&first.task).await;
    ann.ok("runs.progress", second.by_run(with(spent(10, None), json!({"state": "running"})))).await;
    let submitted = ann.ok("runs.submit", second.by_run(with(spent(20, None), json!({"summary": "done"})))).await;

    let total = json!({"input_tokens": 520, "output_tokens": 2, "cost_usd": 0.5, "runs": 2, "runs_without_cost": 1});
    assert_like!(submitted, {"run": {"usage": {"input_tokens": 20, "cost_usd": null}}, "task": {"usage": total}});
    assert_like!(ann.ok("usage.get", ann.in_ring(json!({"by": "repo"}))).await, {
        "groups": [{"name": "shop", "usage": total}], "total": total
    });
    assert_like!(
        ann.ok("usage.get", ann.in_ring(json!({"by": "model"}))).await["groups"],
        [{"name": "large", "usage": {"cost_usd": 0.5}}, {"name": null, "usage": {"cost_usd": null}}]
    );
    assert_like!(ann.ok("usage.get", ann.in_ring(json!({"until": "2001-01-01T00:00:00Z"}))).await, {"groups": []});
}

async fn usage_that_cannot_be_right_is_refused(World { ann, bob, .. }: &World) {
    let claim = ann.start(json!({})).await;
    for usage in [json!({"cost_usd": -1}), json!({"cost_usd": 1e30}), json!({"input_tokens": -1}), json!({"tokens": 1})]
    {
        ann.refused("VALIDATION_ERROR", "runs.heartbeat", claim.by_run(json!({"usage": usage}))).await;
    }
    assert!(bob.call("runs.amend", claim.by_run(spent(1, None))).await.is_err());
    assert_like!(ann.ok("runs.get", claim.by_run(json!({}))).await, {"usage": null});
}
