//! Keys, membership and admin rights.

use chorus_core::commands::{CATALOG, Entry, Shape};

use crate::harness::*;

cases! {
    Anywhere: [
        every_command_needs_a_key_and_admin_commands_an_admin,
        another_rings_member_finds_nothing,
        a_revoked_key_stops_working_even_in_a_wait,
        names_are_unique_in_any_letter_case,
    ],
    Local: [the_last_admin_key_stays, a_newer_store_format_is_refused],
}

/// Input that passes validation and names real things in the world's ring.
pub async fn sample_input(world: &World, entry: &Entry) -> Value {
    let (ann, name) = (&world.ann, entry.spec.name);
    let claim = ann.start(json!({"blocked_by": [{"external": {"system": "ci", "id": "1", "state": "done"}}]})).await;
    let mut input = json!({});
    for field in entry.shape().fields().iter().filter(|field| {
        field.required || field.name == "ring" || (field.name == "task_id" && name.starts_with("workflow"))
    }) {
        input[&field.name] = match (field.name.as_str(), &field.shape) {
            ("transition_id", _) => continue,
            ("task_id", _) => claim.task.clone(),
            ("run_id", _) => claim.run.clone(),
            ("claim_lock", _) => claim.lock.clone(),
            ("delivery_id", _) => ann.deliver(&claim, json!({"kind": "report", "summary": "s"})).await,
            ("checkout_id", _) => ann.ok("checkouts.create", claim.by_run(json!({"kind": "local"}))).await["id"].take(),
            ("dependency_id", _) => ann.on("tasks.graph.get", &claim.task).await["dependencies"][0]["id"].take(),
            ("name", _) if name == "identities.update" => json!(world.bob.name),
            ("ring" | "name", _) => json!(world.ring),
            ("signal_id", _) => crate::signals::emit(ann, json!({"to_ring": world.ring})).await,
            ("from_role", _) => json!("agent"),
            (_, Shape::Time) => json!("2999-01-01T00:00:00Z"),
            ("step", _) => json!("finish"),
            ("tasks", _) => json!([{"key": "a", "title": "A"}]),
            (_, Shape::Choice(words)) => json!(words[0]),
            _ => json!("text"),
        };
    }
    if name == "tasks.dependencies.add" {
        input["blocker_task_id"] = ann.create(json!({})).await;
    }
    input
}

async fn every_command_needs_a_key_and_admin_commands_an_admin(World { ann, .. }: &World) {
    for entry in CATALOG {
        let input: Value = entry.spec.path_fields().map(|field| (field, "x")).collect();
        let name = entry.spec.name;
        assert_like!(ann.with_key(&json!("")).refused("AUTH_REQUIRED", name, input.clone()).await, {"status": 401});
        ann.with_key(&json!("cho_made_up")).refused("AUTH_INVALID_KEY", name, input.clone()).await;
        let manages_directory =
            entry.writes() && ["identities", "rings", "roles"].iter().any(|group| name.starts_with(group));
        if manages_directory || ["webhooks", "admin", "integrations"].iter().any(|group| name.starts_with(group)) {
            assert_like!(ann.refused("FORBIDDEN", name, input).await, {"status": 403});
        }
    }
}

async fn another_rings_member_finds_nothing(world: &World) {
    let eve = world.outsider().await;
    let is_about_a_ring = |entry: &&Entry| {
        let names_one = ["ring", "task_id", "run_id", "delivery_id", "checkout_id", "signal_id"]
            .iter()
            .any(|field| entry.shape().field(field).is_some());
        !entry.spec.admin_only && (names_one || entry.spec.path.starts_with("/rings/"))
    };
    for entry in CATALOG.iter().filter(is_about_a_ring) {
        let outcome = eve.call(entry.spec.name, sample_input(world, entry).await).await;
        assert!(outcome.as_ref().is_err_and(|error| error["status"] == 404), "{}: {outcome:?}", entry.spec.name);
    }
    assert_eq!(eve.all("rings.list", json!({})).await.len(), 1);
    let listed = eve.all("identities.list", json!({})).await;
    assert_like!(listed.into_iter().find(|identity| identity["name"] == world.ann.name).unwrap(), {"rings": []});
}

async fn a_revoked_key_stops_working_even_in_a_wait(world: &World) {
    let World { ann, bob, .. } = world;
    let spare = ann.ok("keys.create", json!({})).await;
    let waiter = world.elsewhere(&ann.with_key(&spare["api_key"])).await;
    assert_like!(waiter.ok("identity.whoami", json!({})).await, {"name": ann.name, "type": "agent", "roles": ["agent"], "is_admin": false});
    bob.refused("FORBIDDEN", "keys.revoke", json!({"key_id": spare["id"]})).await;
    bob.refused("FORBIDDEN", "keys.create", json!({"identity": ann.name})).await;

    let wait = waiter.refused("AUTH_INVALID_KEY", "tasks.claim_next", ann.in_ring(json!({"wait_seconds": 20})));
    join(wait, ann.ok("keys.revoke", json!({"key_id": spare["id"]}))).await;
    let keys = ann.all("keys.list", json!({})).await;
    assert_eq!(keys.iter().filter(|key| key["revoked_at"].is_null()).count(), 1);
    assert!(!json!(keys).to_string().contains(&ann.key));
}

async fn names_are_unique_in_any_letter_case(World { admin, ann, ring, .. }: &World) {
    admin.ok("roles.create", json!({"name": ring})).await;
    assert!(pluck(&ann.all("roles.list", json!({})).await, "name").to_string().contains(ring));
    for (command, name) in [("rings.create", ring), ("roles.create", ring), ("identities.create", &ann.name)] {
        admin.refused("NAME_TAKEN", command, json!({"name": name.to_uppercase()})).await;
    }
    admin.refused("ROLE_NOT_FOUND", "identities.update", json!({"name": ann.name, "roles": ["nobody"]})).await;
    assert_like!(admin.ok("identities.update", json!({"name": ann.name, "roles": [ring]})).await, {"roles": [ring], "rings": [ring]});
}

async fn the_last_admin_key_stays(world: &World) {
    let admin = &world.admin;
    let key_of = async |actor: &Actor| json!({"key_id": admin.ok("keys.list", json!({"identity": actor.name})).await["keys"][0]["id"]});
    admin.refused("LAST_ADMIN_KEY", "keys.revoke", key_of(admin).await).await;
    admin.refused("LAST_ADMIN_KEY", "identities.update", json!({"name": "admin", "is_admin": false})).await;

    let second = world.member("root", json!({"is_admin": true})).await;
    let (own, other) = (key_of(admin).await, key_of(&second).await);
    let (first, second) = join(admin.call("keys.revoke", own), second.call("keys.revoke", other)).await;
    assert_ne!(first.is_ok(), second.is_ok());
}

async fn a_newer_store_format_is_refused(world: &World) {
    use chorus_core::store::{FORMAT_VERSION, keys};
    let newer = json!({"format_version": FORMAT_VERSION + 1}).to_string();
    crate::table::put(world, keys::instance(), &newer).await;
    let refusal = world.elsewhere(&world.ann).await.refused("STORE_UNUSABLE", "identity.whoami", json!({})).await;
    assert_mentions(&refusal["message"], "upgrade Chorus");
}
