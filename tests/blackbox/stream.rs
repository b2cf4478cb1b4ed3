//! Server-sent events, read as a standard client reads them.

use std::collections::HashSet;

use crate::{
    harness::*,
    signals::{emit, signal},
};

cases! {
    Anywhere: [
        a_reader_that_keeps_dropping_sees_all_five_hundred,
        the_stream_is_filtered_and_carries_no_task_events,
        a_bad_cursor_is_refused,
    ],
    Local: [
        the_stream_ends_when_its_key_is_revoked,
    ],
}

pub struct Listener<'a> {
    actor: &'a Actor,
    query: String,
    last_event_id: String,
    connection: Option<(reqwest::Response, Vec<u8>)>,
}

impl<'a> Listener<'a> {
    pub fn resuming(actor: &'a Actor, query: &str, cursor: &Value) -> Self {
        Self { actor, query: query.into(), last_event_id: cursor.as_str().unwrap().into(), connection: None }
    }

    /// Reconnects whenever the response ends.
    async fn next(&mut self) -> Value {
        loop {
            let Some((response, unread)) = &mut self.connection else {
                let request = self.actor.request("GET", &format!("/signals/stream?{}", self.query));
                let response = request.header("Last-Event-ID", &self.last_event_id).send().await.unwrap();
                assert_eq!(response.headers()["content-type"], "text/event-stream");
                self.connection = Some((response, Vec::new()));
                continue;
            };
            let Some(end) = unread.windows(2).position(|pair| pair == b"\n\n") else {
                match response.chunk().await.unwrap() {
                    Some(chunk) => unread.extend(chunk),
                    None => self.connection = None,
                }
                continue;
            };
            let event = String::from_utf8(unread.drain(..end + 2).collect()).unwrap();
            let field = |name| event.lines().find_map(|line| line.strip_prefix(name));
            self.last_event_id = field("id: ").unwrap().into();
            if let Some(data) = field("data: ") {
                let signal: Value = serde_json::from_str(data).unwrap();
                assert_eq!(field("event: "), signal["signal_type"].as_str());
                return signal;
            }
        }
    }

    pub async fn until(mut self, last: &Value) -> Vec<Value> {
        let mut signals = vec![self.next().await];
        while signals[signals.len() - 1]["id"] != *last {
            signals.push(self.next().await);
        }
        signals
    }
}

async fn now(actor: &Actor) -> Value {
    actor.ok("signals.poll", json!({})).await["cursor"].take()
}

async fn a_reader_that_keeps_dropping_sees_all_five_hundred(world: &World) {
    let World { ann, bob, ring, .. } = world;
    let mut listener = Listener::resuming(bob, &format!("ring={ring}"), &now(bob).await);
    let writers = [ann.clone(), world.elsewhere(ann).await];
    let addresses = [json!({}), json!({"to_identity": bob.name}), json!({"to_role": "agent"})];
    let write = async |writer: usize| {
        for batch in (writer..100).step_by(8) {
            let one = |number: usize| {
                signal(with(
                    json!({"to_ring": ring, "content": (batch * 5 + number).to_string()}),
                    addresses[(batch + number) % 3].clone(),
                ))
            };
            writers[writer % 2].ok("signals.batch_emit", json!({"signals": Vec::from_iter((0..5).map(one))})).await;
        }
    };
    let read = async {
        let mut seen = HashSet::new();
        while seen.len() < 500 {
            assert!(seen.insert(listener.next().await["content"].take()));
            listener.connection.take_if(|_| seen.len() % 37 == 0);
        }
    };
    join(join_all((0..8).map(write)), read).await;
}

async fn the_stream_is_filtered_and_carries_no_task_events(World { ann, bob, ring, .. }: &World) {
    let query = format!("ring={ring}&type=alert,query&tags=a&tags=b&role=agent&min_urgency=0.6");
    let listener = Listener::resuming(bob, &query, &now(bob).await);
    let wanted = json!({
        "to_ring": ring, "to_role": "agent", "tags": ["a", "b", "c"], "urgency": 0.6,
        "content": "x\n\nid: 9\r\ndata: y",
    });
    ann.create(json!({})).await;
    for miss in [
        json!({"to_ring": null}),
        json!({"signal_type": "sense"}),
        json!({"tags": ["a"]}),
        json!({"to_role": null}),
        json!({"urgency": 0.5}),
    ] {
        emit(ann, with(wanted.clone(), miss)).await;
    }
    let id = emit(ann, wanted.clone()).await;
    assert_like!(json!(listener.until(&id).await), [wanted]);
}

async fn a_bad_cursor_is_refused(World { ann, .. }: &World) {
    for cursor in ["yesterday", "0.0.0.999999999"] {
        assert_eq!(
            ann.request("GET", "/signals/stream").header("Last-Event-ID", cursor).send().await.unwrap().status(),
            400
        );
    }
    assert_eq!(ann.with_key(&json!("")).request("GET", "/signals/stream").send().await.unwrap().status(), 401);
}

async fn the_stream_ends_when_its_key_is_revoked(World { ann, .. }: &World) {
    let spare = ann.ok("keys.create", json!({})).await;
    let response = ann.with_key(&spare["api_key"]).request("GET", "/signals/stream").send().await.unwrap();
    ann.ok("keys.revoke", json!({"key_id": spare["id"]})).await;
    assert_eq!(response.text().await.unwrap(), "retry: 200\nid: 0.0.0.0\n\n");
}
