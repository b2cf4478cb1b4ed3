//! `chorus up`.

use std::{fs, net::TcpListener};

use serde_json::{Value, json};

use crate::{
    assert_has, eventually,
    support::Home,
    workshop::{Runner, Workshop},
};

on_each_store! {
    a_plan_reaches_main_and_each_run_carries_on,
    it_takes_only_its_own_repositorys_tasks_and_starts_none_that_agents_add,
    work_for_origin_lands_only_there,
    it_leaves_when_only_a_person_can_mend_the_base,
}

const PLAN: &str = "tasks:
  first: first
  second: {title: second, blocked_by: first}
  notes: {title: notes, expects: report, blocked_by: second}";

fn write_plan(shop: &Workshop, plan: &str) {
    fs::write(shop.home.path().join("plan.yaml"), plan).unwrap();
}

/// Returns its summary.
#[track_caller]
fn up(shop: &Workshop, options: &str) -> String {
    shop.shell(&format!("cd shop; chorus up --until-idle --jobs 2 {options} -- agent"))
}

fn approve_all(shop: &Workshop) {
    shop.shell("chorus review | sed -n 's/^  \\$ \\(.* approved\\)$/\\1/p' | sh -e");
}

fn a_plan_reaches_main_and_each_run_carries_on(shop: Workshop) {
    write_plan(&shop, PLAN);
    shop.agent(
        r#"chorus runs heartbeat $CHORUS_RUN_ID --usage '{"output_tokens": 5, "cost_usd": 0.5}'; commit $title"#,
    );
    assert_has(&shop.home.fails("up plan.yaml --repo shop -- agent"), "there is no check");
    assert_eq!(shop.tasks(), Vec::<Value>::new());

    let summary = up(&shop, "../plan.yaml --check true");
    assert_has(&summary, "0 of 3 done, 1 in review or landing. Spent: 5 tokens, cost $0.5000.");
    assert_has(&summary, &format!("$ chorus review {}", shop.tasks()[0]["id"].as_str().unwrap()));
    approve_all(&shop);
    shop.shell("git -C shop switch -q --detach");
    assert_has(&shop.home.fails("up plan.yaml --repo shop --check true -- agent"), "is on no branch");
    shop.shell("git -C shop switch -qc mine");
    assert_has(&up(&shop, "../plan.yaml --check true"), "1 of 3 done");
    assert_eq!(up(&shop, "../plan.yaml --no-check --without-review"), "3 of 3 done. Spent: 15 tokens, cost $1.50.");
    assert_eq!(shop.shell("ls shop; git -C shop ls-tree --name-only main"), "README\nREADME\nfirst\nsecond");
    assert_eq!(shop.home.json("keys list --identity dev-worker")["keys"].as_array().unwrap().len(), 1);
}

fn it_takes_only_its_own_repositorys_tasks_and_starts_none_that_agents_add(shop: Workshop) {
    let others = [shop.create("no-repo"), shop.create("elsewhere --base-repo other")];
    write_plan(&shop, "name: search\ntasks: {first: first}");
    shop.agent("chorus tasks create follow-up; commit work");
    let summary = up(&shop, "../plan.yaml --check true --without-review");
    assert_has(&summary, "follow-up\n    an agent proposes this task\n    $ chorus tasks update ");
    assert!(others.iter().all(|task| shop.last_run(task).is_null()));
    let [.., planned, added] = &shop.tasks()[..] else { panic!("there are four tasks") };
    let terms = |task: &Value| json!([task["base_repo"], task["done_when"], task["plan"]]);
    assert_eq!((terms(added), &added["state"]), (terms(planned), &json!("todo")));

    shop.shell("mkdir twin; cp -R shop twin");
    assert_has(
        &shop.home.fails("up plan.yaml --repo twin/shop --check true -- agent"),
        "has already been applied, for /",
    );
}

fn work_for_origin_lands_only_there(shop: Workshop) {
    shop.add_origin();
    shop.agent("commit $title");
    write_plan(&shop, "tasks: {first: {title: first, base_branch: mian}}");
    assert_has(&shop.home.fails("up plan.yaml --repo shop --check true -- agent"), "has no branch named \"mian\"");

    write_plan(&shop, "tasks: {first: first}");
    up(&shop, "../plan.yaml --check true --push");
    approve_all(&shop);
    assert_has(&shop.home.ok("status"), "$ chorus land --until-idle --push --repo /");
    assert_has(&up(&shop, "--check true"), "it is for origin's main, so its lander needs --push");
    assert_eq!(up(&shop, "--check true --push"), "1 of 1 done.");
    assert_eq!(shop.shell("git -C origin.git ls-tree --name-only main; ls shop"), "README\nfirst\nREADME\nfirst");
}

fn it_leaves_when_only_a_person_can_mend_the_base(shop: Workshop) {
    write_plan(&shop, PLAN);
    shop.agent("commit $title");
    assert_has(&up(&shop, "../plan.yaml --check 'echo no such table; false'"), "on the base by itself");
    assert_eq!(shop.total("failure_count"), 0);
}

#[test]
fn with_no_server_it_starts_one_that_later_commands_start_again() {
    let shop = Workshop::without_server(Home::new());
    write_plan(&shop, PLAN);
    shop.agent("commit $title");
    up(&shop, "../plan.yaml --check true");
    let address = || shop.home.ok("board").split('/').nth(2).unwrap().to_owned();
    let first_address = address();
    assert_has(&shop.home.fails("serve --listen 127.0.0.1:0"), "chorus serve --stop");
    assert_eq!(shop.home.ok("serve --stop"), "The server has stopped.\n");

    // The key must not go to another program that has taken the port.
    let squatter = TcpListener::bind(&first_address).unwrap();
    squatter.set_nonblocking(true).unwrap();
    approve_all(&shop);
    assert!(address() != first_address && squatter.accept().is_err());

    let _up = Runner(shop.home.command("up --repo shop --check true --without-review -- agent").spawn().unwrap());
    eventually(|| shop.tasks().iter().all(|task| task["state"] == "done"));
    assert_eq!(shop.home.ok("serve --stop"), "The server has stopped.\n");
}
