//! Keys, membership and admin rights.

use chorus_shared::catalog::CATALOG;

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
    let (eve, stage) = (world.outsider().await, world.stage_for(&world.ann));
    for command in ["tasks.get", "tasks.claim", "runs.terminate", "deliveries.get", "signals.get", "rings.status"] {
        let outcome = eve.call(command, stage.input_for(command).await).await;
        assert!(outcome.as_ref().is_err_and(|error| error["status"] == 404), "{command}: {outcome:?}");
    }
    for command in ["signals.list", "signals.poll"] {
        eve.refused("RING_NOT_FOUND", command, json!({"ring": world.ring})).await;
    }
    assert_eq!(eve.all("rings.list", json!({})).await.len(), 1);
    let listed = eve.all("identities.list", json!({})).await;
    assert_like!(listed.into_iter().find(|identity| identity["name"] == world.ann.name).unwrap(), {"rings": []});
}

async fn a_revoked_key_stops_working_even_in_a_wait(world: &World) {
    let World { ann, bob, .. } = world;
    let spare = ann.ok("keys.create", json!({})).await;
    let waiter = world.elsewhere(&ann.with_key(&spare["api_key"])).await;
    assert_like!(waiter.ok("identity.whoami", json!({})).await, {
        "name": ann.name, "type": "agent", "roles": ["agent"], "is_admin": false
    });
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
    assert_like!(admin.ok("identities.update", json!({
        "name": ann.name, "roles": [ring]
    })).await, {"roles": [ring], "rings": [ring]});
}

async fn the_last_admin_key_stays(world: &World) {
    let admin = &world.admin;
    let key_of = async |actor: &Actor| {
        json!({
            "key_id": admin.ok("keys.list", json!({"identity": actor.name})).await["keys"][0]["id"]
        })
    };
    admin.refused("LAST_ADMIN_KEY", "keys.revoke", key_of(admin).await).await;
    admin.refused("LAST_ADMIN_KEY", "identities.update", json!({"name": "admin", "is_admin": false})).await;

    let second = world.member("root", json!({"is_admin": true})).await;
    let (own, other) = (key_of(admin).await, key_of(&second).await);
    let (first, second) = join(admin.call("keys.revoke", own), second.call("keys.revoke", other)).await;
    assert_ne!(first.is_ok(), second.is_ok());
}

async fn a_newer_store_format_is_refused(world: &World) {
    use chorus_shared::store::{FORMAT_VERSION, keys};
    let newer = json!({"format_version": FORMAT_VERSION + 1}).to_string();
    crate::table::put(world, keys::instance(), &newer).await;
    let refusal = world.elsewhere(&world.ann).await.refused("STORE_UNUSABLE", "identity.whoami", json!({})).await;
    assert_mentions(&refusal["message"], "upgrade Chorus");
}
