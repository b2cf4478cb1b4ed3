use super::*;

#[test]
fn only_a_person_or_an_admin_puts_a_task_below_its_rings_gate() {
    let ring = Ring { done_when: DoneWhen::Merged, ..ring() };
    let task =
        |(gate, expects): (&str, Option<&str>)| created("a", json!({"done_when": gate, "expects": expects})).task;
    let person = Identity { r#type: IdentityType::Human, ..agent(AUTHOR) };
    let admin = Identity { is_admin: true, ..agent(AUTHOR) };
    for (before, after, for_an_agent) in [
        (None, ("merged", None), "ok"),
        (None, ("approved", None), "FORBIDDEN"),
        (None, ("approved", Some("report")), "ok"),
        (None, ("delivered", Some("report")), "FORBIDDEN"),
        (Some(("merged", None)), ("approved", None), "FORBIDDEN"),
        (Some(("approved", Some("report"))), ("approved", None), "FORBIDDEN"),
        (Some(("approved", None)), ("delivered", None), "FORBIDDEN"),
        (Some(("delivered", None)), ("delivered", None), "ok"),
        (Some(("delivered", None)), ("approved", None), "ok"),
    ] {
        let check = |caller| outcome(task(after).require_rings_gate(before.map(task).as_ref(), &ring, caller));
        assert_eq!([&agent(AUTHOR), &person, &admin].map(check), [for_an_agent, "ok", "ok"], "{before:?} to {after:?}");
    }
}

#[test]
fn a_holders_cancel_is_a_hold_where_it_would_free_tasks_that_wait_for_a_review() {
    for (gate, dependents, state) in [
        ("delivered", 1, TaskState::Cancelled),
        ("approved", 0, TaskState::Cancelled),
        ("approved", 1, TaskState::Blocked),
        ("merged", 1, TaskState::Blocked),
    ] {
        let mut change = claimed(json!({"done_when": gate}));
        change.task.dependents = (0..dependents).map(TaskId::new).collect();
        change.terminate(&agent(AUTHOR), RunState::Cancelled, None, None, 0.0).unwrap();
        assert_eq!(change.task.state(), state, "{gate} with {dependents}");
    }
}
