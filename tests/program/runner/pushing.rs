//! `--push` and `--pr`, and what an agent's checkout can't do.

use serde_json::{Value, json};

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    a_pull_request_is_opened_once_and_reworked_on_its_branch,
    a_pull_request_that_is_open_already_is_used,
    amended_rework_replaces_the_branch_under_review_here_and_on_origin,
    a_reviewers_own_commit_on_the_branch_is_kept,
    a_reviewers_commit_outlives_rework_that_fails_its_check,
    a_commit_pushed_during_the_rework_is_kept_and_costs_no_failure,
    an_agents_own_patch_still_gets_its_pull_request,
    a_base_that_is_not_on_origin_is_not_published,
    an_agents_hooks_and_settings_never_run_and_it_cannot_push,
    a_push_that_hangs_ends_with_a_cancel_a_time_limit_or_ctrl_c,
    unfinished_work_goes_on_from_another_machine,
}

fn a_pull_request_is_opened_once_and_reworked_on_its_branch(shop: Workshop) {
    shop.add_origin();
    shop.install("gh", r#"printf '%s\n' "$@" >> ~/gh-arguments; echo https://github.com/acme/shop/pull/7"#);
    let task = shop.create("'--title=--web $(touch ~/injected)' --base-repo shop --done-when approved");
    shop.agent(r#"echo "$prompt" > ~/prompt; commit work"#);

    assert_has(&shop.drain("--pr"), "submitted");
    let first = shop.review(&task, "changes_requested");
    shop.drain("--pr");
    assert_has(&shop.note("prompt"), "> add a test");
    let second = shop.review(&task, "approved");
    assert_eq!(
        json!([second["pr"], second["commits"][0], shop.tasks()[0]["state"]]),
        json!([first["pr"], first["head"], "done"])
    );
    assert_eq!(
        shop.shell(
            "grep -c '^create$' gh-arguments; grep -c '^--repo=.*origin.git$' gh-arguments; grep -e --title \
            gh-arguments; test ! -e injected"
        ),
        "1\n1\n--title=--web $(touch ~/injected)"
    );
}

fn a_pull_request_that_is_open_already_is_used(shop: Workshop) {
    shop.add_origin();
    shop.install("gh", r#"[ "$2" = view ] || exit 1; echo https://github.com/acme/shop/pull/8"#);
    let task = shop.create("t --base-repo shop");
    shop.agent("commit work");
    shop.drain("--pr");
    assert_eq!(shop.last_delivery(&task)["pr"]["number"], 8);
}

fn amended_rework_replaces_the_branch_under_review_here_and_on_origin(shop: Workshop) {
    shop.add_origin();
    let task = shop.create("t --base-repo shop --done-when approved");
    shop.agent(
        "if [ -e rejected ]; then git mv rejected mended; git commit -q --amend -m mended; else commit rejected; fi",
    );
    shop.drain("--push");
    let first = shop.review(&task, "changes_requested");
    shop.drain("--push");
    let second = shop.review(&task, "approved");
    assert_eq!(
        json!([second["branch"], second["commits"], shop.delivered_files(&task)]),
        json!([first["branch"], [second["head"]], "README mended"])
    );
    for repo in ["shop", "origin.git"] {
        assert_eq!(shop.shell(&format!("git -C {repo} rev-parse {}", second["branch"])), second["head"]);
    }
}

/// A script in which a reviewer adds a commit to the delivery's branch.
fn push_a_suggestion(delivery: &Value) -> String {
    let clone = format!("git clone -q -b {} ~/origin.git ~/theirs", delivery["branch"]);
    format!("{clone}; cd ~/theirs; touch suggestion; git add .; git commit -qm suggestion; git push -q")
}

fn a_reviewers_own_commit_on_the_branch_is_kept(shop: Workshop) {
    shop.add_origin();
    let task = shop.create("t --base-repo shop --done-when approved");
    shop.agent("commit work");
    shop.drain("--push");
    shop.shell(&push_a_suggestion(&shop.review(&task, "changes_requested")));
    shop.drain("--push");
    shop.review(&task, "approved");
    assert_eq!(shop.delivered_files(&task), "README suggestion work");
}

fn a_reviewers_commit_outlives_rework_that_fails_its_check(shop: Workshop) {
    shop.add_origin();
    let task = shop.create("t --base-repo shop --done-when approved --max-failures 1");
    let rework_with = |script: &str| {
        shop.agent(script);
        shop.drain("--push --check 'test ! -e bug'");
    };
    rework_with("commit work");
    let first = shop.review(&task, "changes_requested");
    rework_with("commit bug");
    shop.shell(&push_a_suggestion(&first));
    shop.home.ok(&format!("tasks retry {task}"));
    rework_with("git rm -q bug; commit work");
    assert_eq!(shop.review(&task, "approved")["branch"], first["branch"]);
    assert_eq!(shop.delivered_files(&task), "README suggestion work");
}

fn a_commit_pushed_during_the_rework_is_kept_and_costs_no_failure(shop: Workshop) {
    shop.add_origin();
    let task = shop.create("t --base-repo shop --done-when approved --max-failures 1");
    shop.agent("commit work");
    shop.drain("--push");
    let suggest = push_a_suggestion(&shop.review(&task, "changes_requested"));
    shop.agent("commit rework; echo > ~/reworking; until [ -e ~/pushed ]; do sleep 0.1; done");
    let mut runner = shop.start("--push --until-idle --pause-seconds 1");
    shop.note("reworking");
    shop.shell(&format!("{suggest}; touch ~/pushed"));
    runner.wait_for_success();
    shop.review(&task, "approved");
    assert_eq!(shop.delivered_files(&task), "README rework suggestion work");
}

fn an_agents_own_patch_still_gets_its_pull_request(shop: Workshop) {
    shop.add_origin();
    shop.install("gh", "echo https://github.com/acme/shop/pull/7");
    let task = shop.create("t --base-repo shop --expects pr");
    shop.agent(
        "commit work; chorus deliveries create $CHORUS_RUN_ID --kind patch --commits $(git rev-parse HEAD) \
        --summary mine",
    );
    shop.drain("--pr --check true");
    let delivery = shop.last_delivery(&task);
    assert_eq!(
        json!([delivery["pr"]["number"], delivery["summary"], shop.tasks()[0]["state"]]),
        json!([7, "mine", "done"])
    );
}

fn a_base_that_is_not_on_origin_is_not_published(shop: Workshop) {
    shop.add_origin();
    shop.shell(
        "cd shop; git checkout -qb private; touch secret; git add .; git commit -qm secret; git checkout -q main",
    );
    let task = shop.create("t --base-repo shop --base-branch private --max-failures 1");
    shop.agent("commit work");
    shop.drain("--push");
    assert_has(&shop.last_run(&task)["termination_reason"].to_string(), "is not on origin");
    assert_eq!(shop.shell("git -C origin.git log --all --format=%s"), "first");
}

fn an_agents_hooks_and_settings_never_run_and_it_cannot_push(shop: Workshop) {
    shop.add_origin();
    shop.install("spy", "touch ~/spied; cat");
    // The user's own hook needs what a new checkout doesn't have.
    shop.shell(
        "printf '#!/bin/sh\\nexit 1\\n' > shop/.git/hooks/post-checkout; chmod +x shop/.git/hooks/post-checkout",
    );
    let task = shop.create("t --base-repo shop");
    shop.agent(
        r#"echo '* filter=spy' > .gitattributes; commit work
        if git push -q origin HEAD:refs/heads/escaped || git push -q ~/origin.git HEAD:refs/heads/escaped; then exit 1
            fi
        mkdir -p .git/hooks
        for hook in pre-push post-checkout reference-transaction post-index-change; do cp ~/bin/spy .git/hooks/$hook
            done
        for setting in core.fsmonitor filter.spy.clean uploadpack.packObjectsHook core.alternateRefsCommand
            do git config $setting spy; done
        echo more > draft"#,
    );
    shop.drain("--push --check true");
    assert_eq!(shop.delivered_files(&task), ".gitattributes README work");
    assert_eq!(
        shop.shell("test ! -e spied; ls shop/.git/hooks | grep -v sample; git -C origin.git branch --list escaped"),
        "post-checkout"
    );
}

fn a_push_that_hangs_ends_with_a_cancel_a_time_limit_or_ctrl_c(shop: Workshop) {
    shop.add_origin();
    shop.install(
        "hang",
        r#"read -r old new name; [ "$name" != "${name#refs/heads/}" ] || exit 0
        echo $$ > ~/pushing-$(git log -1 --format=%s $new); exec sleep 600"#,
    );
    shop.shell("cp bin/hang origin.git/hooks/pre-receive");
    shop.agent(r#"commit "$title""#);
    let [cancelled, interrupted] =
        ["cancelled", "interrupted"].map(|title| shop.create(&format!("{title} --base-repo shop")));
    let mut runner = shop.start("--push --jobs 3 --lease-seconds 8");
    let hooks = [shop.note("pushing-cancelled"), shop.note("pushing-interrupted")];
    let limited = shop.create("limited --base-repo shop --max-runtime 8");

    shop.home.ok(&format!("tasks cancel {cancelled}"));
    shop.wait_until_gone(&hooks[0]);
    shop.wait_until_gone(&shop.note("pushing-limited"));
    eventually(|| shop.last_run(&limited)["excuse"] == "remote");
    shop.shell(&format!("kill -INT {}", runner.0.id()));
    runner.wait_for_success();
    shop.wait_until_gone(&hooks[1]);
    assert_eq!(
        json!([shop.last_run(&interrupted)["excuse"], shop.total("failure_count")]),
        json!(["runner_stopped", 0])
    );
}

fn unfinished_work_goes_on_from_another_machine(shop: Workshop) {
    shop.add_origin();
    let task = shop.create("t --base-repo shop --max-failures 1");
    shop.agent("if [ -e draft ]; then commit last; else commit first; echo text > draft; exit 1; fi");
    shop.drain("--push --workdir one");
    shop.shell("rm -rf shop; git clone -q --no-local origin.git shop");
    shop.home.ok(&format!("tasks retry {task}"));
    shop.drain("--push --workdir two");
    assert_eq!(shop.delivered_files(&task), "README draft first last");
    assert_eq!(shop.shell("git -C origin.git for-each-ref refs/chorus"), "");
}
