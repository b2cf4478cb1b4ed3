//! Input as models and people send it.

use crate::harness::*;

cases! {
    Anywhere: [
        loosely_typed_input_means_the_same_as_typed,
        text_and_json_come_back_unchanged,
        each_limit_is_met_at_its_value_and_refused_past_it,
        a_mistake_is_named_with_its_likely_fix,
    ],
    Local: [no_odd_value_in_any_field_is_a_server_error],
}

async fn loosely_typed_input_means_the_same_as_typed(World { ann, ring, .. }: &World) {
    let loose = json!({"ring": ring.to_uppercase(), "title": "[\"a\"]", "body": "5", "priority": "5",
        "capabilities": "[\"A\"]",
        "metadata": "{\"k\": 1}", "assignee": "", "not_before": "", "base_repo": null, "max_failures": 2.0});
    assert_like!(ann.ok("tasks.create", loose).await, {"ring": ring, "title": "[\"a\"]", "body": "5", "priority": 5,
        "capabilities": ["a"], "metadata": {"k": 1}, "assignee": null, "not_before": null, "max_failures": 2});
}

async fn text_and_json_come_back_unchanged(World { ann, .. }: &World) {
    let text = " \u{feff}a\r\n\t\0 <b>\"$(x)\" \\ 😀 e\u{301} ";
    let json =
        r#"{"z":123456789012345678901234567890,"a":1.10,"huge":1e+400,"low":-9223372036854775809,"":{"n":null}}"#;
    for copies in [1, 100] {
        let metadata = with(serde_json::from_str(json).unwrap(), json!({"text": text.repeat(copies)}));
        let fields = json!({
            "title": text, "body": text.repeat(copies), "metadata": metadata, "transition_id": format!("{copies}")
        });
        let task = ann.task(&ann.create(fields.clone()).await).await;
        assert_like!(task, {"title": text, "body": fields["body"]});
        assert_eq!(task["metadata"].to_string(), metadata.to_string());
    }
}

async fn each_limit_is_met_at_its_value_and_refused_past_it(World { ann, .. }: &World) {
    type Making = fn(usize) -> Value;
    let limits: [(&str, usize, Making); 5] = [
        ("title", 500, |size| json!("é".repeat(size))),
        ("body", 65_536, |size| json!("\u{1}".repeat(size))),
        ("metadata", 32_768, |size| json!({"k": "x".repeat(size - 8)})),
        ("metadata", 32, |depth| (0..depth).fold(json!(1), |inner, _| json!({"k": inner}))),
        ("transition_id", 128, |size| json!("😀".repeat(size))),
    ];
    for (field, limit, make) in limits {
        ann.create(json!({field: make(limit)})).await;
        let refusal = ann
            .refused(
                "VALIDATION_ERROR",
                "tasks.create",
                ann.in_ring(with(json!({"title": "t"}), json!({field: make(limit + 1)}))),
            )
            .await;
        assert_like!(refusal, {"status": 400, "details": {"field": field}});
        assert_mentions(&refusal["message"], &limit.to_string());
    }
    let huge = ann.in_ring(json!({"title": "t", "body": "x".repeat(1 << 20)}));
    assert_like!(ann.refused("PAYLOAD_TOO_LARGE", "tasks.create", huge).await, {"status": 413});
    assert_eq!(ann.tasks(json!({})).await.len(), limits.len());
}

async fn a_mistake_is_named_with_its_likely_fix(World { ann, bob, ring, .. }: &World) {
    for (code, mistake, words) in [
        ("VALIDATION_ERROR", json!({"priorty": 1}), "did you mean `priority`"),
        ("VALIDATION_ERROR", json!({"depends_on": []}), "did you mean `blocked_by`"),
        ("VALIDATION_ERROR", json!({"title": " "}), "`title` must not be blank"),
        ("VALIDATION_ERROR", json!({"priority": "high"}), "`priority` must be a whole number"),
        ("VALIDATION_ERROR", json!({"not_before": "tomorrow"}), "RFC 3339"),
        ("VALIDATION_ERROR", json!({"expects": "essay"}), "pr, patch, report"),
        ("IDENTITY_NOT_FOUND", json!({"assignee": format!("{}x", bob.name)}), &format!("did you mean `{}`", bob.name)),
        ("RING_NOT_FOUND", json!({"ring": format!("{ring}x")}), &format!("did you mean `{ring}`")),
    ] {
        assert_mentions(
            &ann.refused(code, "tasks.create", with(ann.in_ring(json!({"title": "t"})), mistake)).await["message"],
            words,
        );
    }
}

async fn no_odd_value_in_any_field_is_a_server_error(world: &World) {
    let odd = [
        json!("\0 ~#/%é"),
        json!("😀".repeat(128)),
        json!("task:.0"),
        json!("rings"),
        json!(-1),
        json!(u64::MAX),
        json!([[]]),
        json!({"a": {}}),
    ];
    world.admin.ok("rings.create", json!({"name": "task"})).await;
    let stage = world.stage_for(&world.ann);
    for entry in chorus_shared::catalog::CATALOG.iter().filter(|entry| entry.spec.preset().is_none()) {
        let sample = stage.input_for(entry.spec.name).await;
        for (field, value) in
            entry.shape().fields().iter().flat_map(|field| odd.iter().map(move |value| (&field.name, value)))
        {
            if let Err(error) = world.admin.call(entry.spec.name, with(sample.clone(), json!({field: value}))).await {
                assert!(error["status"].as_u64().unwrap() < 500, "{} {field}={value}: {error}", entry.spec.name);
            }
        }
    }
}
