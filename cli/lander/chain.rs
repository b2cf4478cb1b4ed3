//! Merging a batch of patches one on top of another, without moving any branch.

use std::collections::HashMap;

use anyhow::Result;
use chorus_shared::commands::landing::list::Submission;

use super::{Lander, base::Base};
use crate::{
    machine::git::{FolderInUse, Merge},
    terminal,
};

/// In the message of each of the lander's commits, it names the delivery that was merged.
pub const TRAILER: &str = "Chorus-Delivery";

/// The merges made so far, by the commit that was merged onto and the head that was merged. Making one again would
/// give another hash, of which no test says anything.
pub type Merges = HashMap<(String, String), Merge>;

pub struct Patch<'a> {
    pub submission: &'a Submission,
    /// The full hash of the commit that was submitted. Its branch may have moved since.
    pub head: String,
}

pub struct Link<'a> {
    pub patch: &'a Patch<'a>,
    /// It has the base, the earlier links and this patch.
    pub commit: String,
}

#[derive(Default)]
pub struct Chain<'a> {
    pub links: Vec<Link<'a>>,
    /// The patches that conflict with the base itself, each with its paths that do.
    pub conflicts: Vec<(&'a Patch<'a>, Vec<String>)>,
}

impl Lander {
    /// A patch that conflicts only with an earlier one is left for a later step, because that one may never land.
    pub(super) async fn chain<'a>(&self, base: &Base, tip: &str, batch: &[&'a Patch<'a>]) -> Result<Chain<'a>> {
        let (mut chain, mut folder) = (Chain::default(), None);
        if !base.is_on_origin && !batch.is_empty() {
            folder = self.repo.folder_in_use(&base.branch, &self.shift.stopping).await?;
        }
        for patch in batch {
            if let Err(error) = self.add_link(&mut chain, tip, patch, folder.as_ref()).await {
                self.reporter.obstruct(&[patch.submission], &format!("{error:#}"));
            }
        }
        Ok(chain)
    }

    async fn add_link<'a>(
        &self,
        chain: &mut Chain<'a>,
        tip: &str,
        patch: &'a Patch<'a>,
        folder: Option<&FolderInUse>,
    ) -> Result<()> {
        let end = chain.links.last().map_or(tip, |link| &link.commit);
        // An earlier link builds on it. Once that has landed, this one is noticed.
        if self.git().contains(end, &patch.head).await? {
            return Ok(());
        }
        if let Merge::Commit(commit) = self.merge(end, patch).await? {
            if let Some(folder) = folder {
                folder.require_room_for(end, &commit).await?;
            }
            chain.links.push(Link { patch, commit });
        } else if let Merge::Conflict(paths) = self.merge(tip, patch).await? {
            chain.conflicts.push((patch, paths));
        }
        Ok(())
    }

    pub(super) async fn merge(&self, onto: &str, patch: &Patch<'_>) -> Result<Merge> {
        let key = (onto.to_owned(), patch.head.clone());
        if let Some(known) = self.merges.borrow().get(&key) {
            return Ok(known.clone());
        }
        let Submission { title, delivery_id, .. } = patch.submission;
        let message = format!("Merge: {}\n\n{TRAILER}: {delivery_id}", terminal::line(&title.0));
        let merge = self.repo.merge(onto, &patch.head, &message, &self.shift.stopping).await?;
        self.merges.borrow_mut().insert(key, merge.clone());
        Ok(merge)
    }
}
