//! Starting a server, and pointing the CLI at one.

use std::{fs, os::unix::fs::PermissionsExt, process::Command, time::Duration};

use serde_json::json;

use crate::{
    assert_has,
    support::{self, Home},
};

#[test]
fn the_first_start_is_the_whole_set_up_and_keeps_its_secrets() {
    let home = Home::new();
    assert_has(&home.fails("whoami"), "chorus serve");
    let _server = home.serve("");
    let me = home.json("whoami");
    assert_eq!(
        json!([me["name"], me["rings"], me["roles"], me["is_admin"]]),
        json!(["admin", ["dev"], ["operator"], true])
    );

    let key = fs::read_to_string(home.key_file()).unwrap();
    let stored = fs::read_dir(home.key_file().parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    for path in stored.chain([home.path().join(".config/chorus/profile.json")]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600, "{path:?}");
        let holds_key = String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(key.trim());
        assert_eq!(holds_key, path.ends_with("admin.key") || path.ends_with("profile.json"), "{path:?}");
    }
}

#[test]
fn a_second_server_on_one_folder_or_port_is_refused() {
    let home = Home::new();
    let server = home.serve("");
    assert_has(&home.fails("serve --listen 127.0.0.1:0"), "another `chorus serve` is using");
    assert_has(
        &home.fails(&format!("serve --data other --listen {}", server.url.trim_start_matches("http://"))),
        "--listen",
    );
    assert!(!home.path().join("other").exists());
}

#[test]
fn a_saved_key_goes_only_to_its_own_server() {
    let mut home = Home::new();
    let (_first, second) = (home.serve(""), home.serve("--data second"));
    home.ok("tasks create 'on the first'");
    home.variables.push(("CHORUS_URL", second.url.clone()));
    assert_has(&home.fails("whoami"), "no key is saved for");

    assert!(!home.run(&format!("login {}", second.url), b"cho_wrong").status.success());
    let key = fs::read(home.path().join("second/admin.key")).unwrap();
    assert_has(&home.piped(&format!("login {}/", second.url), &key), "as admin");
    assert_eq!(home.ok("tasks list"), "No tasks.\n");
}

#[test]
fn the_reaper_ticks_and_the_lease_length_comes_from_the_environment() {
    let mut home = Home::new();
    home.variables.push(("TASK_CLAIM_TTL_MINUTES", "soon".into()));
    assert_has(&home.fails("serve --listen 127.0.0.1:0"), "TASK_CLAIM_TTL_MINUTES");
    home.variables.push(("TASK_CLAIM_TTL_MINUTES", "0.02".into()));
    let _server = home.serve("");
    home.ok("tasks create t");
    assert_eq!(home.json("tasks claim-next")["run"]["lease_seconds"], 1);
    crate::eventually(|| home.ok("events list").contains("lease_expired"));
}

#[tokio::test]
async fn a_stop_signal_answers_waiting_workers_and_exits_cleanly() {
    let home = Home::new();
    let mut server = home.serve("");
    let client = home.client(&server);
    let stop = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        Command::new("kill").arg(server.process.id().to_string()).status().unwrap();
    };
    let (claim, ()) =
        tokio::join!(client.call_by_name("tasks.claim_next", json!({"ring": "dev", "wait_seconds": 20})), stop);
    assert!(claim.unwrap()["task"].is_null());
    assert!(server.process.wait().unwrap().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dynamodb_table_is_bootstrapped_and_served() {
    let mut home = Home::with_dynamo(&support::dynamo().await.url);
    assert_has(&home.fails("serve --listen 127.0.0.1:0 --table chorus"), "chorus admin bootstrap");
    assert_has(&home.fails("admin bootstrap --table chorus"), "--create-table");
    let first = home.json("admin bootstrap --table chorus --create-table");
    assert_has(&home.fails("admin bootstrap --table chorus"), "ALREADY_BOOTSTRAPPED");
    let second = home.json("admin bootstrap --table chorus --new-key");

    let server = home.serve("--table chorus");
    for bootstrap in [first, second] {
        home.variables.extend([
            ("CHORUS_URL", server.url.clone()),
            ("CHORUS_API_KEY", bootstrap["api_key"].as_str().unwrap().into()),
        ]);
        assert_has(&home.ok("tasks create t"), "State: ready");
    }
}
