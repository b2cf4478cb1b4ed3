//! Set-up, the check and `chorus.toml`.

use std::fs;

use serde_json::json;

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    failing_work_goes_back_twice_and_is_never_done,
    an_agent_cannot_get_round_the_check,
    an_agent_cannot_choose_a_check_by_basing_a_task_on_its_own_commit,
    rework_gains_the_files_that_a_new_check_needs,
    set_up_and_copied_files_are_there_and_stay_out_of_the_work,
    a_new_file_beside_one_that_set_up_made_is_work,
    a_base_that_fails_by_itself_pauses_the_runner_until_it_is_mended,
}

fn failing_work_goes_back_twice_and_is_never_done(shop: Workshop) {
    let [mends, never] =
        ["mends", "never"].map(|title| shop.create(&format!("{title} --base-repo shop --max-failures 1")));
    shop.agent(
        r#"echo turn >> ~/"$title"; case $title$prompt in mends*'> 81 failed'*) git rm -q bug
        commit mended ;; *) commit bug ;; esac"#,
    );
    shop.drain("--jobs 2 --check 'if [ -e bug ]; then echo 81 failed; exit 1; fi'");
    let outcome = |task| {
        let check = &shop.last_delivery(task)["checks"][0];
        json!([shop.last_run(task)["state"], check["name"], check["status"]])
    };
    assert_eq!(
        [outcome(&mends), outcome(&never)],
        [json!(["completed", "check", "passed"]), json!(["crashed", "check", "failed"])]
    );
    assert_eq!([shop.note("mends"), shop.note("never")], ["turn\nturn", "turn\nturn\nturn"]);
    assert_eq!(shop.last_run(&never)["summary"], "81 failed");
}

fn an_agent_cannot_get_round_the_check(shop: Workshop) {
    shop.commit_file("chorus.toml", "check = 'test ! -e bug'");
    let tricks = ["rewrites", "hides", "completes", "vouches", "reports"];
    let tasks = tricks.map(|title| shop.create(&format!("{title} --base-repo shop --max-failures 1")));
    shop.agent(
        r#"echo "$prompt" | grep -q "The check failed" && exit
        commit bug
        case $title in
        rewrites) echo "check = 'true'" > chorus.toml; commit bug ;;
        hides) rm bug ;;
        completes) chorus runs terminate $CHORUS_RUN_ID --state completed --summary done ;;
        vouches) chorus deliveries create $CHORUS_RUN_ID --kind patch --commits $(git rev-parse HEAD) \
            --checks '{"name": "check", "status": "passed"}' || true
            chorus runs submit $CHORUS_RUN_ID --summary done ;;
        reports) chorus deliveries create $CHORUS_RUN_ID --kind report --summary done ;;
        esac"#,
    );
    shop.drain("--jobs 3");
    for task in &tasks {
        assert_eq!(
            shop.last_run(task)["termination_reason"],
            "the check `test ! -e bug` ended with exit code 1",
            "{}",
            shop.log(task)
        );
    }
}

fn an_agent_cannot_choose_a_check_by_basing_a_task_on_its_own_commit(shop: Workshop) {
    shop.commit_file("chorus.toml", "check = 'test ! -e bug'");
    let first = shop.create("t --base-repo shop");
    shop.agent(r#"echo "check = 'true'" > chorus.toml; commit work"#);
    shop.drain("");
    let delivery = shop.last_delivery(&first);
    let tasks = ["head", "branch"]
        .map(|name| shop.create(&format!("t --base-repo shop --max-failures 1 --base-branch {}", delivery[name])));
    shop.agent("commit bug");
    shop.drain("");
    assert_eq!(tasks.each_ref().map(|task| shop.last_delivery(task)["checks"][0]["status"].take()), ["failed"; 2]);
}

fn rework_gains_the_files_that_a_new_check_needs(shop: Workshop) {
    let task = shop.create("t --base-repo shop --done-when approved");
    shop.agent("commit work");
    shop.drain("");
    shop.review(&task, "changes_requested");
    shop.commit_file("lint", "true");
    shop.commit_file("chorus.toml", "check = 'sh lint'");
    shop.drain("");
    shop.review(&task, "approved");
    assert_eq!(shop.delivered_files(&task), "README chorus.toml lint work");
}

fn a_new_file_beside_one_that_set_up_made_is_work(shop: Workshop) {
    let task = shop.create("t --base-repo shop");
    shop.agent("commit tools/mine");
    shop.drain("--setup 'mkdir -p tools; touch tools/generated'");
    let files = shop.shell(&format!("git -C shop ls-tree -r --name-only {}", shop.last_delivery(&task)["head"]));
    assert_eq!(files, "README\ntools/mine");
}

fn set_up_and_copied_files_are_there_and_stay_out_of_the_work(mut shop: Workshop) {
    shop.commit_file(
        "chorus.toml",
        "setup = 'mkdir modules; cp .env modules; env >> ~/seen; if chorus whoami; then exit 1; fi'\ncopy = ['.env']\n\
         check = 'false'\ninstructions = 'Mind the tabs.'",
    );
    shop.shell("echo PORT=1 > shop/.env");
    let key = shop.home.json("keys create")["api_key"].as_str().unwrap().to_owned();
    shop.home.variables.extend(["CHORUS_API_KEY", "SSH_AUTH_SOCK", "GH_TOKEN"].map(|name| (name, key.clone())));
    let task = shop.create("t --base-repo shop");
    shop.agent(r#"echo "$prompt" | grep -q 'Mind the tabs.'; test -e modules/.env; commit work"#);
    shop.drain("--check 'env >> ~/seen; test -e modules/.env'");
    assert_eq!(shop.delivered_files(&task), "README chorus.toml work");
    assert!(!shop.note("seen").contains("cho_"));
}

fn a_base_that_fails_by_itself_pauses_the_runner_until_it_is_mended(shop: Workshop) {
    shop.commit_file("bug", "");
    let task = shop.create("t --base-repo shop --max-failures 1");
    shop.agent("echo turn >> ~/turns; commit work");
    let _runner = shop.start("--pause-seconds 1 --check 'test ! -e bug'");
    eventually(|| shop.home.ok("status").contains("on the base by itself") && shop.total("release_count") >= 2);
    shop.shell("cd shop; git rm -q bug; git commit -qm mended");
    eventually(|| shop.tasks()[0]["state"] == "done");
    assert_eq!([shop.delivered_files(&task), shop.shell("wc -l < turns")], ["README work", "3"]);
}

#[test]
fn the_project_file_reads_the_same_however_it_is_saved() {
    let shop = Workshop::new();
    shop.agent("true");
    let clean = "# Ours\ncheck = '''\nmake é\nmake test\n'''\n";
    let utf_16 = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), utf_16] {
        fs::write(shop.home.path().join("shop/chorus.toml"), bytes).unwrap();
        shop.shell("cd shop; git add .; git commit -qm saved");
        assert_has(&shop.drain(""), "work must pass `make é make test`");
    }
}

#[test]
fn what_cannot_work_is_refused_before_any_claim() {
    let shop = Workshop::new();
    shop.agent("true");
    shop.create("t");
    shop.shell(
        "git init -q empty; git clone -q shop typo; cd typo; echo \"chek = 'make'\" > chorus.toml; git add .; \
        git commit -qm t",
    );
    let cases = [
        ("--repo nowhere", "is not a folder"),
        ("--repo empty", "no commit to start from"),
        ("--repo typo", "unknown field `chek`"),
        ("--repo shop --push", "need a remote named origin"),
        ("--repo shop --copy .env", "has no such file"),
        ("--repo shop --copy ../.gitconfig", "a path inside the repository"),
        ("--check make", "need a --repo"),
        ("--agent claude,codex", "fit only one --agent"),
    ];
    for (options, complaint) in cases {
        assert_has(&shop.home.fails(&format!("work {options} -- agent")), complaint);
    }
    assert_eq!(shop.total("attempt_count"), 0);
}
