//! The docs' commands and examples, run as they are written.

use std::{
    fs,
    path::{Path, PathBuf},
};

use chorus::client::Client;
use chorus_shared::catalog::CATALOG;
use serde_json::json;

use crate::{
    assert_has,
    support::{Home, Stage},
    workshop::Workshop,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// They build, need AWS, or never end. `localstack/test` and other tests here run those that can be run.
const NOT_RUN: [&str; 7] =
    ["cargo ", "sam ", "aws ", "localstack/", "chorus admin bootstrap", "chorus login", "chorus signals tail"];

fn files_under(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    wanted.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    ["", "docs"].into_iter().flat_map(|folder| files_under(&Path::new(ROOT).join(folder), "md")).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn inline_code(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2))
}

/// A server, and what the docs take a reader to have: a repository, the examples, and an agent.
fn readers_desk() -> Workshop {
    let mut shop = Workshop::new();
    shop.home.variables.push(("CHORUS_WEBHOOK_ALLOW_PRIVATE", "true".into()));
    let address = shop.server.take().unwrap().url.replace("http://", "");
    shop.server = Some(shop.home.serve_on(&address, ""));
    let key = fs::read_to_string(shop.home.key_file()).unwrap();
    shop.home.variables.extend([("CHORUS_URL", format!("http://{address}")), ("CHORUS_API_KEY", key.trim().into())]);
    std::os::unix::fs::symlink(Path::new(ROOT).join("examples"), shop.home.path().join("examples")).unwrap();
    shop.install("claude", r#"echo '{"type": "result", "result": "Done"}'"#);
    shop
}

#[test]
fn each_pages_shell_lines_run_in_order() {
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        let lines = Vec::from_iter(lines.filter(|line| !NOT_RUN.iter().any(|start| line.contains(start))));
        let plan = blocks(&page, "yaml").pop();
        if lines.is_empty() && plan.is_none() {
            continue;
        }
        let (shop, new_home) = (readers_desk(), Home::new());
        let _new_instance = new_home.serve("");
        fs::write(shop.home.path().join("old-rows.json"), blocks(&page, "json").pop().unwrap_or_default()).unwrap();
        fs::write(shop.home.path().join("plan.yaml"), plan.unwrap_or_default()).unwrap();
        let elsewhere = format!("env -u CHORUS_URL -u CHORUS_API_KEY HOME={} chorus import", new_home.path().display());
        let script = lines.join("\n").replace("chorus import", &elsewhere).replace(
            "chorus integrations",
            "CHORUS_API_KEY=$(cat ~/.local/share/chorus/admin.key) chorus integrations",
        );
        // A reader would be in a repository, and would stop it with Ctrl-C.
        let script = script.replace("chorus up plan.yaml", "chorus up plan.yaml --repo shop --until-idle");
        let output = shop.shell(&format!("exec 2>&1\n{}", script.replace("https://example.com", "http://127.0.0.1:9")));
        assert!(lines.is_empty() || !output.is_empty(), "{path:?}");
        if let Some(plan) = plan {
            assert_has(&shop.home.piped("plans apply - --name fresh --json", plan.as_bytes()), r#""created": 2"#);
        }
    }
}

#[test]
fn what_the_prose_names_exists() {
    let home = Home::new();
    let tests = [
        "tests/adapters",
        "tests/blackbox",
        "tests/program",
        "tests/program/lander",
        "tests/program/runner",
        "tests/simulation",
    ];
    let tests = tests.iter().flat_map(|folder| files_under(&Path::new(ROOT).join(folder), "rs"));
    let tests = String::from_iter(tests.map(|(_, source)| source));
    for (path, page) in pages() {
        for code in inline_code(&page) {
            if let Some(words) = code.strip_prefix("chorus ").filter(|words| !words.contains('[')) {
                assert_has(&home.ok(&format!("{words} --help")), "Usage:");
            } else if code.matches('_').count() > 3 && code.chars().all(|it| it == '_' || it.is_ascii_lowercase()) {
                assert!(tests.contains(&format!("fn {code}(")), "{path:?} names no test by `{code}`");
            }
        }
        let links = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(path.parent().unwrap().join(link).exists(), "{path:?} links to {link}");
        }
    }
}

#[tokio::test]
async fn the_example_in_each_verbs_help_runs() {
    let mut shop = readers_desk();
    let admin = shop.home.client(shop.server.as_ref().unwrap());
    let hired = admin.call_by_name("identities.create", json!({"name": "builder-2"})).await.unwrap();
    admin.call_by_name("identities.update", json!({"name": "admin", "roles": ["agent"]})).await.unwrap();
    let other = Client::new(&shop.server.as_ref().unwrap().url, hired["api_key"].as_str().unwrap()).unwrap();
    let stage = Stage { ring: "dev".into(), caller: admin.clone(), caller_name: "admin".into(), other, admin };
    fs::write(shop.home.path().join("old-rows.json"), r#"{"tasks": [{"id": "a", "title": "t"}]}"#).unwrap();
    fs::write(shop.home.path().join("bug.md"), "Notes").unwrap();

    let variables = [
        ("TASK", "task_id"),
        ("BLOCKER", "blocker_task_id"),
        ("RUN", "run_id"),
        ("LOCK", "claim_lock"),
        ("DELIVERY", "delivery_id"),
        ("CHECKOUT", "checkout_id"),
        ("COMMENT", "comment_id"),
        ("DEPENDENCY", "dependency_id"),
        ("SIGNAL", "signal_id"),
        ("WEBHOOK", "webhook_id"),
        ("KEY", "key_id"),
        ("SESSION", "session"),
    ];
    let mut refused = Vec::new();
    // The export goes last, because it pauses the server.
    let mut entries = Vec::from_iter(CATALOG);
    entries.sort_by_key(|entry| entry.spec.name == "admin.export");
    for spec in entries.into_iter().map(|entry| entry.spec) {
        let input = stage.input_for(spec.name).await;
        shop.home
            .variables
            .extend(variables.iter().filter_map(|(name, field)| Some((*name, input[field].as_str()?.into()))));
        let example =
            spec.example.replace("https://example.com", "http://127.0.0.1:9").replace("seconds 20s", "seconds 1s");
        let problem = shop.shell(&format!(
            "chorus {} {example} 2>&1 >/dev/null || true",
            spec.name.replace("usage.get", "usage").replace('.', " ").replace('_', "-")
        ));
        refused.extend(problem.split(": ").nth(1).map(|code| format!("{} {code}", spec.name)));
    }
    assert_eq!(refused, ["signals.emit.task LEGACY_TASK_EMIT_REMOVED", "admin.import TRANSFER_INTERRUPTED"]);
}
