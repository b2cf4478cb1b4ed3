use super::*;

#[test]
fn an_edge_follows_its_blocker_and_losing_one_that_was_awaited_holds_the_task() {
    use BlockerProgress::*;
    for (progress, must_succeed, is_satisfied, is_dead_end) in [
        (Unfinished, false, false, false),
        (Unfinished, true, false, false),
        (Abandoned, false, true, false),
        (Abandoned, true, false, true),
        (Succeeded, false, true, false),
        (Succeeded, true, true, false),
    ] {
        let (mut dependent, blocker) = (created("a", json!({})), TaskId::new("b"));
        dependent.add_dependency(&Edge { on: Target::Task(blocker.clone()), must_succeed }, None).unwrap();
        let mut edge = dependent.task.dependencies[0].clone();
        edge.follow(progress);
        assert_eq!((edge.satisfied, edge.is_dead_end), (is_satisfied, is_dead_end), "{progress:?} {must_succeed}");

        dependent.lose_blocker(&blocker, progress);
        assert_eq!((dependent.task.dependencies.len(), dependent.task.hold.is_none()), (0, is_satisfied));
    }
}

#[test]
fn a_link_to_a_blocker_that_has_filled_up_holds_the_dependent() {
    let (mut dependent, mut blocker) = (created("a", json!({})), created("b", json!({})).task);
    blocker.dependents = (0..limits::DEPENDENTS).map(TaskId::new).collect();
    dependent.add_dependency(&Edge { on: Target::Task(blocker.id.clone()), must_succeed: false }, None).unwrap();
    dependent.link_to(&mut blocker).unwrap();
    assert_eq!(blocker.dependents.len(), limits::DEPENDENTS);
    assert_eq!(dependent.task.hold.map(|hold| hold.reason), Some(HoldReason::QuarantinedDependency));
}
