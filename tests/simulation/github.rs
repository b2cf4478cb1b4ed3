//! GitHub, whose events come late, twice and in any order.

use chorus_shared::{
    domain::{GithubNews, PullName, PullSnapshot, PullState, Time},
    features::github_events,
};
use futures_util::future::join3;
use serde_json::{Value, json};

use crate::cluster::Client;

impl Client {
    /// Creates a task that waits on a pull request, at about the time that it is merged.
    pub async fn wait_on_a_pull_request(&self) -> Option<Value> {
        let number = self.unique("").parse().unwrap();
        let edge = json!({"external": {"system": "github", "id": format!("acme/shop#{number}")}});
        let merged = PullState::Merged { by: "someone".into() };
        join3(self.create(vec![edge]), self.announce(number, PullState::Open), self.announce(number, merged)).await.0
    }

    async fn announce(&self, number: u32, state: PullState) {
        let cluster = &self.cluster;
        cluster.dice.pause(1000).await;
        let is_merge = state != PullState::Open;
        if is_merge {
            cluster.dice.meet("merge");
            cluster.model.lock().merged.insert(format!("acme/shop#{number}"));
        }
        let snapshot = PullSnapshot { state, head: "c1".into(), at: Time::from_millis(i64::from(is_merge) * 1000) };
        let news = &GithubNews::Snapshot {
            name: PullName::new("acme/shop", number),
            snapshot,
            before: None,
            changes_state: is_merge,
        };
        // GitHub doesn't send an event again by itself. A person redelivers one that failed.
        while cluster.on_any_server(|engine| async move { github_events::record(&engine, news).await }).await
            != Some(Ok(()))
        {
            cluster.dice.pause(400).await;
        }
    }
}
