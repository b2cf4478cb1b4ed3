use super::*;

/// A submitted delivery whose head has moved from `c1` to `c2`, so that it is at revision 2.
fn reworked(kind: &str) -> Change {
    let mut change = claimed(json!({"done_when": "approved"}));
    change.deliver(kind, json!({"summary": "s", "commits": ["c1"]})).unwrap();
    change.submit(None).unwrap();
    let mut change = change.next_by(AUTHOR);
    change.update(json!({"commits": ["c1", "c2"]})).unwrap();
    change
}

#[test]
fn a_review_is_taken_only_if_it_names_the_present_content() {
    const CHANGED: &str = "DELIVERY_CHANGED";
    for (commit, revision, of_a_patch, of_a_report) in [
        (None, None, CHANGED, CHANGED),
        (None, Some(1), CHANGED, CHANGED),
        (None, Some(2), "ok", "ok"),
        (Some("c1"), None, CHANGED, CHANGED),
        (Some("c1"), Some(2), CHANGED, CHANGED),
        (Some("c9"), None, CHANGED, CHANGED),
        (Some("c2"), None, "ok", CHANGED),
        (Some("c2"), Some(1), CHANGED, CHANGED),
        (Some("c2"), Some(2), "ok", "ok"),
    ] {
        let review = json!({"decision": "approved", "commit": commit, "revision": revision});
        let outcomes = ["patch", "report"].map(|kind| outcome(reworked(kind).next_by(OTHER).review(review.clone())));
        assert_eq!(outcomes, [of_a_patch, of_a_report], "{review}");
    }
}

#[test]
fn the_revision_rises_with_the_content_and_with_nothing_else() {
    for (update, revision) in [
        (json!({"summary": "other"}), 3),
        (json!({"commits": ["c2"]}), 3),
        (json!({"branch": "b"}), 3),
        (json!({"artifact_refs": ["a"]}), 3),
        (json!({"pr": {"url": "u"}}), 3),
        (json!({"summary": "s", "commits": ["c1", "c2"]}), 2),
        (json!({"state": "pushed"}), 2),
        (json!({"checks": [{"name": "ci", "status": "passed"}]}), 2),
    ] {
        let mut change = reworked("patch").next_by(AUTHOR);
        change.update(update.clone()).unwrap();
        assert_eq!(change.delivery().revision(), revision, "{update}");
    }
}

#[test]
fn who_may_give_a_gated_delivery_which_state() {
    for (state, by_its_author, by_another) in [
        ("approved", "FORBIDDEN", "ok"),
        ("merged", "FORBIDDEN", "ok"),
        ("changes_requested", "ok", "ok"),
        ("dismissed", "ok", "ok"),
    ] {
        let set = |actor| outcome(reworked("patch").next_by(actor).update(json!({"state": state, "revision": 2})));
        assert_eq!([AUTHOR, OTHER].map(set), [by_its_author, by_another], "{state}");
    }
}

#[test]
fn a_review_is_too_late_once_the_work_is_done_cancelled_or_sent_back() {
    let admin = Identity { is_admin: true, ..agent("admin") };
    for (ending, expected) in [
        (RunState::Completed, "REVIEW_TOO_LATE"),
        (RunState::Cancelled, "REVIEW_TOO_LATE"),
        (RunState::Superseded, "REVIEW_TOO_LATE"),
        (RunState::Crashed, "ok"),
        (RunState::GaveUp, "ok"),
    ] {
        let mut change = claimed(json!({}));
        change.deliver("report", json!({"summary": "s"})).unwrap();
        change.terminate(&admin, ending, None, None, 0.0).unwrap();
        assert_eq!(
            outcome(change.next_by(OTHER).review(json!({"decision": "changes_requested"}))),
            expected,
            "{ending}"
        );
    }
}

#[test]
fn every_check_ever_named_is_owed_at_the_head() {
    for (at_c1, at_c2, owed) in [
        ("ci", "", "ci"),
        ("ci", "ci", ""),
        ("ci", "lint", "ci"),
        ("test", "test (linux)", ""),
        ("test (linux)", "test", ""),
        ("test (linux)", "test (mac)", "test (linux)"),
        ("test", "tests (linux)", "test"),
        ("test (${{ matrix.os }})", "test (linux)", ""),
        ("ci", "${{ matrix.name }}", "ci"),
    ] {
        let named = [(at_c1, "c1"), (at_c2, "c2")].into_iter().filter(|(name, _)| !name.is_empty());
        let checks =
            Vec::from_iter(named.map(|(name, commit)| json!({"name": name, "status": "passed", "commit": commit})));
        let mut change = reworked("patch").next_by(OTHER);
        change.update(json!({"checks": checks})).unwrap();
        let delivery = change.delivery();
        assert_eq!(String::from_iter(delivery.unpassed_checks().into_iter().map(|(name, _)| name)), owed, "{checks:?}");
    }
}
