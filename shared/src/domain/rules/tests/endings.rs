use super::*;

#[test]
fn each_ending_leaves_its_task_as_the_manual_says() {
    use HoldReason as Held;
    use RunState::*;
    use TaskState as Is;
    let admin = Identity { is_admin: true, ..agent("admin") };
    for (ending, state, failures, hold) in [
        (Completed, Is::Done, 0, None),
        (Cancelled, Is::Cancelled, 0, None),
        (TimedOut, Is::Ready, 1, None),
        (Crashed, Is::Ready, 1, None),
        (Interrupted, Is::Ready, 1, None),
        (SpawnFailed, Is::Ready, 1, None),
        (Reclaimed, Is::Ready, 1, None),
        (Superseded, Is::Ready, 0, None),
        (GaveUp, Is::Blocked, 0, Some(Held::GaveUp)),
        (ProtocolViolation, Is::Blocked, 0, Some(Held::ProtocolViolation)),
    ] {
        let mut change = claimed(json!({}));
        change.terminate(&admin, ending, None, Some(&Prose("s".into())), 0.0).unwrap();
        let task = &change.task;
        assert_eq!(
            (task.state(), task.failures, task.hold.map(|hold| hold.reason)),
            (state, failures, hold),
            "{ending}"
        );
        assert_eq!(change.alert(|| SignalId::new(1)).is_some(), hold.is_some(), "{ending}");
    }
}

#[test]
fn a_lease_outlasts_only_a_pause_that_it_was_live_for() {
    let at = |seconds| Time::default().plus_seconds(seconds);
    for (from, until, time_limit, expiry) in
        [(30, 100, None, 160), (61, 100, None, 60), (30, 100, Some(90), 110), (0, 0, None, 60)]
    {
        let mut run = claimed(json!({"max_runtime_seconds": time_limit})).task.run.unwrap();
        for _again in 0..2 {
            run.outlast(Period { from: at(from), until: at(until) });
            assert_eq!(run.expires_at, Some(at(expiry)), "a pause from {from} to {until}");
        }
    }
}
