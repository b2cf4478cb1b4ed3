//! The board's login, its guards, and its access rules. `tests/clients` drives it in a browser.

use crate::harness::*;

cases! {
    Anywhere: [
        a_link_logs_in_once_and_its_session_sees_only_its_rings,
        a_post_needs_the_sessions_own_token_and_origin,
        the_inbox_shows_a_signal,
    ],
    Local: [a_session_ends_with_its_key_its_time_or_a_log_out, an_unchanged_board_costs_a_few_reads],
}

struct Browser<'a> {
    actor: &'a Actor,
    cookie: String,
}

impl<'a> Browser<'a> {
    async fn log_in(actor: &'a Actor) -> Self {
        let mut browser = Self { actor, cookie: String::new() };
        let response = browser.request("POST", "").body(format!("api_key={}", actor.key)).send().await.unwrap();
        browser.keep_cookie(&response);
        browser
    }

    fn keep_cookie(&mut self, response: &reqwest::Response) {
        let cookie = response.headers()["set-cookie"].to_str().unwrap();
        assert!(cookie.contains("; HttpOnly; SameSite=Lax") && !cookie.contains(&self.actor.key), "{cookie}");
        self.cookie = cookie.split(';').next().unwrap().into();
    }

    fn request(&self, method: &str, query: &str) -> reqwest::RequestBuilder {
        let request = self.actor.with_key(&json!("")).request(method, &format!("/board?{query}"));
        request.header("cookie", &self.cookie).header("content-type", "application/x-www-form-urlencoded")
    }

    async fn get(&self, query: &str) -> (u16, String) {
        let response = self.request("GET", query).send().await.unwrap();
        assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
        (response.status().as_u16(), response.text().await.unwrap())
    }

    async fn scrape(&self, before: &str) -> String {
        self.get("").await.1.split(before).nth(1).unwrap().split('"').next().unwrap().into()
    }

    async fn token(&self) -> String {
        self.scrape("name=\"token\" value=\"").await
    }
}

async fn a_link_logs_in_once_and_its_session_sees_only_its_rings(world: &World) {
    let (ann, eve) = (&world.ann, world.outsider().await);
    let (own, foreign) = (ann.create(json!({"title": "<b>ours"})).await, eve.create(json!({"title": "theirs"})).await);
    let link = format!("login={}", ann.ok("keys.create_login", json!({})).await["code"].as_str().unwrap());
    let mut browser = Browser { actor: ann, cookie: Browser::log_in(ann).await.cookie };
    browser.cookie = link.replace("login", browser.cookie.split('=').next().unwrap());
    assert_eq!(browser.get("").await.0, 401);
    let response = browser.request("GET", &link).send().await.unwrap();
    browser.keep_cookie(&response);
    assert_eq!(browser.get(&link).await.0, 401);

    for query in ["".into(), "view=graph".into(), format!("task={}", own.as_str().unwrap())] {
        let (status, page) = browser.get(&query).await;
        assert!(
            status == 200 && page.contains("&lt;b&gt;ours") && !page.contains("<b>") && !page.contains("theirs"),
            "{page}"
        );
    }
    for query in [
        format!("task={}", foreign.as_str().unwrap()),
        format!("ring={}", eve.ring),
        format!("ring={}&view=graph", eve.ring),
    ] {
        assert_eq!(browser.get(&query).await.0, 404);
    }
    assert_eq!(
        ann.with_key(&json!(""))
            .request("GET", "/whoami")
            .header("cookie", &browser.cookie)
            .send()
            .await
            .unwrap()
            .status(),
        401
    );
}

async fn a_post_needs_the_sessions_own_token_and_origin(World { ann, bob, ring, .. }: &World) {
    let browser = Browser::log_in(ann).await;
    let (own, other) = (browser.token().await, Browser::log_in(bob).await.token().await);
    let create = format!("command=tasks.create&ring={ring}&title=t");
    for (form, token, site, status) in [
        (&*create, "", "same-origin", 403),
        (&create, &other, "same-origin", 403),
        (&create, &own, "same-site", 403),
        ("command=keys.create", &own, "same-origin", 400),
        (&format!("command=rings.update&name={ring}&paused=true"), &own, "same-origin", 403),
        (&create, &own, "same-origin", 303),
    ] {
        let request = browser.request("POST", "").header("sec-fetch-site", site).body(format!("{form}&token={token}"));
        assert_eq!(request.send().await.unwrap().status(), status, "{form} {site}");
    }
    assert_eq!(ann.tasks(json!({})).await.len(), 1);
}

async fn a_session_ends_with_its_key_its_time_or_a_log_out(world: &World) {
    let ann = &world.ann;
    let spare = ann.ok("keys.create", json!({})).await;
    let with_spare = ann.with_key(&spare["api_key"]);
    let [revoked, logged_out, aged] =
        [Browser::log_in(&with_spare).await, Browser::log_in(ann).await, Browser::log_in(ann).await];
    ann.ok("keys.revoke", json!({"key_id": spare["id"]})).await;
    logged_out.request("POST", "").body(format!("log_out=&token={}", logged_out.token().await)).send().await.unwrap();
    assert_eq!([revoked.get("").await.0, logged_out.get("").await.0, aged.get("").await.0], [401, 401, 200]);
    world.pass(7 * 86_400).await;
    assert_eq!(aged.get("").await.0, 401);

    let run_key = ann.ok("runs.create_key", ann.start(json!({})).await.by_run(json!({}))).await["api_key"].take();
    assert_eq!(
        aged.request("POST", "").body(format!("api_key={}", run_key.as_str().unwrap())).send().await.unwrap().status(),
        403
    );
}

async fn an_unchanged_board_costs_a_few_reads(world: &World) {
    world.ann.plan("p", crate::plans::forward_plan()).await.unwrap();
    let browser = Browser::log_in(&world.ann).await;
    let seen = format!("seen={}", browser.scrape("data-version=\"").await);
    world.local().table.take_calls();
    assert_eq!(browser.get(&seen).await.0, 204);
    assert!(world.local().table.take_calls().rows_read < 20);
    world.ann.create(json!({})).await;
    assert_eq!(browser.get(&seen).await.0, 200);
}

async fn the_inbox_shows_a_signal(World { ann, bob, .. }: &World) {
    let signal = json!({"content": "Slow", "from_role": "agent", "to_identity": ann.name, "urgency": 0.25});
    bob.ok("signals.emit.alert", with(signal, json!({"payload": {"seconds": 1.5}}))).await;
    let (status, page) = Browser::log_in(ann).await.get("view=inbox").await;
    assert!(status == 200 && page.contains("Slow") && page.contains("urgency 0.25"), "{page}");
}
