//! `chorus diff` and `chorus review`.

use super::team::Team;
use crate::{assert_has, workshop::Workshop};

on_each_store! {
    a_diff_has_only_its_own_tasks_change,
    a_large_diff_keeps_its_small_files_and_says_what_is_cut,
    with_no_terminal_review_prints_commands_that_work,
    #[ignore = "it needs the `script` of Linux"]
    with_more_tools_review_asks_on_a_terminal,
}

fn a_diff_has_only_its_own_tasks_change(shop: Workshop) {
    let team = Team::new(shop);
    team.commit_file("link", "a file at first");
    let blockers = ["one", "two"].map(|file| team.task(file, &format!("commit {file}"), "--done-when delivered"));
    let script = r#"git mv README 'READ ME é'; rm link; ln -s one link; printf '\0' > image; printf '\033[2J\n' > wipe
        echo more >> two; git add -A; git commit -qm 'Do it all'"#;
    let task = team.task("t", script, &format!("--blocked-by {},{}", blockers[0], blockers[1]));
    team.work("");
    team.commit_file("later", "");

    let diff = team.home.json(&format!("diff {task}"));
    assert_eq!(diff["base_commit"], team.git("rev-parse main~"));
    assert_eq!(diff["diff"]["subjects"].as_array().unwrap().last().unwrap()["subject"], "Do it all");
    let files = diff["diff"]["files"].as_array().unwrap();
    assert_eq!(Vec::from_iter(files.iter().map(|file| &file["path"])), ["READ ME é", "image", "link", "two", "wipe"]);
    for (file, words) in
        files.iter().zip(["rename from README", "Binary files", "new file mode 120000", "+more", "+\x1b[2J"])
    {
        assert_has(file["patch"].as_str().unwrap(), words);
    }
    assert_has(&team.home.ok(&format!("diff {task}")), "+\\u{1b}[2J");
}

fn a_large_diff_keeps_its_small_files_and_says_what_is_cut(shop: Workshop) {
    let team = Team::new(shop);
    let script = "seq 60000 > a.lock; seq 30000 > b; head -c 2000000 /dev/zero | tr '\\0' x > c.min; commit d";
    let many = team.task("many", "for number in $(seq 1004); do touch f$number; done; commit f0", "");
    let large = team.task("large", script, "");
    team.work("");
    let shown = team.shell(&format!("chorus diff {large} 2>&1"));
    for words in ["+30000\n", "+++ b/d\n", "Cut for their size: a.lock, c.min.\n"] {
        assert_has(&shown, words);
    }
    assert_has(&team.home.ok(&format!("diff {many} --stat")), "and 5 more");
}

fn with_no_terminal_review_prints_commands_that_work(shop: Workshop) {
    let team = Team::new(shop);
    let usage = r#"chorus runs heartbeat $CHORUS_RUN_ID --usage '{"output_tokens": 9, "cost_usd": 1.5}' >/dev/null"#;
    let task =
        team.task("t", &format!("{usage}; echo hello > work; git add work; git commit -qm Greet; echo It greets."), "");
    assert_has(&team.home.fails(&format!("review {task}")), "has delivered nothing yet");
    team.work("--check true");

    let shown = team.home.ok("review");
    for words in
        ["Checks: check passed", "9 tokens, cost $1.50", "The report\n    It greets.", "  Greet\n", "\n+hello\n"]
    {
        assert_has(&shown, words);
    }
    team.shell(shown.lines().find_map(|line| line.strip_prefix("  $ ")).unwrap());
    assert_eq!(team.last_delivery(&task)["approved"], true);
    assert_eq!(team.home.ok("review"), "Nothing waits for a review.\n");
}

fn with_more_tools_review_asks_on_a_terminal(shop: Workshop) {
    let team = Team::new(shop);
    let tasks = [team.adding("first"), team.adding("second")];
    team.work("");
    // Each answer is typed once its question is on the screen.
    let type_into = |task, answer| {
        let wait = "until grep -qs 'uit?' screen; do sleep 0.1; done";
        team.shell(&format!(
            "rm -f screen; {{ {wait}; printf '{answer}'; }} | script -fqec 'chorus review '{task} screen"
        ));
    };
    type_into(&tasks[0], "c\\nToo short.\\n\\na\\nfirst:1: Say more\\n.\\n");
    type_into(&tasks[1], "\\na\\n");
    assert_eq!(team.last_delivery(&tasks[1])["approved"], true);

    team.set_script("first", r#"echo "$prompt" > ~/prompt; commit first"#);
    team.work("");
    assert_has(&team.note("prompt"), "> Too short.\n> \n> a\n\nadmin on \"first:1\":\n\n> Say more");
}
