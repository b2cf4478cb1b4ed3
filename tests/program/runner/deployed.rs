//! The runner and the lander against a deployed stack.

use serde_json::json;

use crate::{assert_has, support::Home, workshop::Workshop};

/// Its key is the admin's.
fn home_with_new_ring() -> (Home, String) {
    let mut home = Home::new();
    let [url, key] = ["CHORUS_TEST_URL", "CHORUS_TEST_KEY"].map(|name| std::env::var(name).unwrap());
    home.variables.extend([("CHORUS_URL", url), ("CHORUS_API_KEY", key)]);
    let ring = format!("runner-{}", chorus_shared::random_token().to_lowercase());
    home.ok(&format!("rings create {ring}"));
    (home, ring)
}

#[test]
#[ignore = "run it with localstack/test"]
fn checked_work_its_log_and_its_usage_go_through_the_gateway() {
    let (mut home, ring) = home_with_new_ring();
    let key = home.json(&format!("identities create {ring} --rings {ring}"))["api_key"].take();
    home.variables.push(("CHORUS_API_KEY", key.as_str().unwrap().into()));

    let shop = Workshop::without_server(home);
    let task = shop.create("t --base-repo shop");
    shop.agent(
        r#"if [ ! -e draft ]; then touch draft; exit 75; fi
        chorus runs heartbeat $CHORUS_RUN_ID --usage '{"output_tokens": 12, "cost_usd": 0.25}' >/dev/null; commit work
            echo é is done"#,
    );
    assert_has(&shop.drain("--pause-seconds 1 --check 'test -e work'"), "Pausing agent");
    assert_eq!(shop.delivered_files(&task), "README draft work");
    assert_has(&shop.log(&task), "é is done\n[chorus] Trying commit");
    assert_eq!(json!([shop.home.json("usage")["total"]["cost_usd"], shop.total("failure_count")]), json!([0.25, 0]));
}

#[test]
#[ignore = "run it with localstack/test"]
fn a_plan_is_reviewed_sent_back_and_landed_through_the_gateway() {
    let (home, ring) = home_with_new_ring();
    let shop = Workshop::without_server(home);
    shop.shell("echo 'tasks: {left: left, right: right}' > plan.yaml");
    shop.agent("git checkout --theirs README; commit README");
    let up = || shop.home.ok(&format!("up plan.yaml --ring {ring} --repo shop --until-idle --check true -- agent"));
    for progress in ["0 of 2 done", "1 of 2 done"] {
        assert_has(&up(), progress);
        let shown = shop.home.ok(&format!("review --ring {ring}"));
        assert_has(&shown, "+++ b/README");
        let approvals =
            shown.lines().filter_map(|line| line.strip_prefix("  $ ")).filter(|it| it.ends_with("approved"));
        approvals.for_each(|command| drop(shop.shell(command)));
    }
    assert_has(&up(), "2 of 2 done");
    assert_eq!(shop.shell("git -C shop log --first-parent --format=%s"), "Merge: right\nMerge: left\nfirst");
}
