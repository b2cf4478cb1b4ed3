//! Noticing work that is on its base branch already: merged by a person, or by a lander that died before it said so.

use std::collections::HashSet;

use anyhow::Result;

use super::{
    Lander,
    chain::{Patch, TRAILER},
    records::Landed,
};

/// How far a committer's clock may be behind the server's.
const CLOCK_SKEW_SECONDS: i64 = 60;

/// The heads that are known not to be in a base, each with that base's commit.
pub type NotLanded = HashSet<(String, String)>;

impl Lander {
    pub(super) async fn notice_landed<'a>(&self, patches: &'a [Patch<'a>], tip: &str) -> Result<Vec<Landed<'a>>> {
        let mut landed = Vec::new();
        for patch in patches {
            let key = (patch.head.clone(), tip.to_owned());
            if self.not_landed.borrow().contains(&key) {
                continue;
            }
            match self.arrival_of(patch, tip).await? {
                Some(arrival) => landed.extend(self.accept(patch, arrival).await?),
                None => self.remember_not_landed(key),
            }
        }
        Ok(landed)
    }

    fn remember_not_landed(&self, key: (String, String)) {
        let mut not_landed = self.not_landed.borrow_mut();
        not_landed.retain(|(head, _)| *head != key.0);
        not_landed.insert(key);
    }

    /// The commit that brought the patch into the base, if one has.
    async fn arrival_of(&self, patch: &Patch<'_>, tip: &str) -> Result<Option<String>> {
        let git = self.git();
        if git.contains(tip, &patch.head).await? {
            return git.merge_of(&patch.head, tip).await.map(Some);
        }
        let Some(squash) = git.squash_of(&patch.head, tip).await? else { return Ok(None) };
        // A lander never squashes. That one landed the same change from another task, and this task's commits are new.
        let (_, delivery) = git.time_and_trailer(&squash, TRAILER).await?;
        Ok(delivery.is_none().then_some(squash))
    }

    /// A person's merge stands in for a review. But a worker must not finish its task by naming a commit that was on
    /// the base before the task existed, or that was landed for another task.
    async fn accept<'a>(&self, patch: &'a Patch<'a>, commit: String) -> Result<Option<Landed<'a>>> {
        let submission = patch.submission;
        let (made_at, delivery) = self.git().time_and_trailer(&commit, TRAILER).await?;
        let is_by_hand = delivery.is_none();
        let is_its_own = match delivery {
            Some(delivery) => delivery == submission.delivery_id.as_str(),
            None => made_at + CLOCK_SKEW_SECONDS >= submission.created_at.millis() / 1000,
        };
        Ok((is_its_own || self.is_due(submission)).then_some(Landed { patch, commit, is_by_hand }))
    }
}
