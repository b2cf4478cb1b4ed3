//! Telling the server that work has landed or can't, and deleting the branches of what has.

use anyhow::Result;
use chorus_shared::{
    commands::{
        deliveries::{send_back::SendDeliveryBack, update::UpdateDelivery},
        landing::list::Submission,
    },
    domain::{
        DeliveryState, Label, Prose, SendBackCause, limits,
        rules::{DeliveryFields, Seen, SendBackFields},
    },
};

use super::{Lander, Selection, base::Base, chain::Patch, step::Progress};
use crate::{
    client::may_pass,
    machine::{
        git::{Refs, TaskRefs},
        output::cut_to,
    },
};

const SHORT_HASH_CHARS: usize = 10;

pub struct Landed<'a> {
    pub patch: &'a Patch<'a>,
    /// The commit that brought it into the base.
    pub commit: String,
    /// It was a person who merged it, and no lander.
    pub is_by_hand: bool,
}

fn seen(submission: &Submission) -> Seen {
    Seen { commit: Some(submission.head.clone()), revision: Some(submission.revision) }
}

impl Lander {
    pub(super) fn authorship_problem(&self, submission: &Submission) -> Option<String> {
        submission.authors.contains(&self.identity).then(|| {
            format!(
                "the lander runs as `{}`, who is an author of it. Give the lander an identity of its own",
                self.identity
            )
        })
    }

    /// The branches go first, because no later look would come back for those of a task that is done.
    pub(super) async fn record_landed(&self, base: &Base, tip: &str, landed: &[Landed<'_>]) -> Result<Progress> {
        let mut progress = Progress::None;
        if self.options.push {
            self.follow_origin(base, tip).await?;
        }
        // A squash doesn't have the commits, and a merge that was only a trial may yet be undone.
        for Landed { patch, .. } in landed.iter().filter(|landed| landed.is_by_hand) {
            let name = TaskRefs::of(&patch.submission.task_id).merged_by_hand(&patch.head);
            self.git().set_ref(&name, &patch.head).await?;
        }
        self.delete_branches(landed).await?;
        for Landed { patch: Patch { submission, .. }, commit, is_by_hand } in landed {
            let landed_commit = Some(Label(commit.clone()));
            let fields = DeliveryFields { state: Some(DeliveryState::Merged), landed_commit, ..Default::default() };
            let delivery_id = submission.delivery_id.clone();
            match self.client.call(UpdateDelivery { delivery_id, kind: None, seen: seen(submission), fields }).await {
                Ok(_) => {
                    let how = if *is_by_hand { "was merged by hand into" } else { "landed on" };
                    self.say_of(submission, &format!("{how} {base}, as {}", &commit[..SHORT_HASH_CHARS]));
                    progress = Progress::Made;
                }
                Err(error) => {
                    let cause = self.authorship_problem(submission).unwrap_or_else(|| format!("{error:#}"));
                    self.reporter
                        .obstruct(&[submission], &format!("it is on {base}, but that can't be recorded: {cause}"));
                }
            }
        }
        Ok(progress)
    }

    async fn delete_branches(&self, landed: &[Landed<'_>]) -> Result<()> {
        let refs = self.git().refs().await?;
        let here = Vec::from_iter(self.spent_branches(landed, &refs).await?.into_iter().map(|(branch, _)| branch));
        let mut outcome = Ok(());
        if !here.is_empty() {
            outcome = self.repo.delete_branches(&here, &self.shift.stopping).await;
        }
        if self.options.push {
            let refs = self.origin().refs(false).await?;
            let on_origin = self.spent_branches(landed, &refs).await?;
            if !on_origin.is_empty() {
                outcome = outcome.and(self.origin().delete_branches(&on_origin).await);
            }
        }
        if let Err(error) = outcome {
            self.shift.display.say(&format!("A branch whose work has landed was kept: {error:#}"));
        }
        Ok(())
    }

    /// The branches of these tasks' attempts that have nothing but what has landed, each with its tip.
    async fn spent_branches<'r>(&self, landed: &[Landed<'_>], refs: &'r Refs) -> Result<Vec<(&'r str, &'r str)>> {
        let (git, mut spent) = (self.git(), Vec::new());
        for Landed { patch, .. } in landed {
            let names = TaskRefs::of(&patch.submission.task_id);
            let branches =
                refs.iter().filter_map(|(name, tip)| Some((name.strip_prefix("refs/heads/")?, tip.as_str())));
            for (branch, tip) in branches.filter(|(branch, _)| names.attempt_of_branch(branch).is_some()) {
                if tip == patch.head || (git.commit(tip).await?.is_some() && git.contains(&patch.head, tip).await?) {
                    spent.push((branch, tip));
                }
            }
        }
        Ok(spent)
    }

    pub(super) async fn send_back(
        &self,
        base: &Base,
        tip: &str,
        Patch { submission, .. }: &Patch<'_>,
        cause: SendBackCause,
        detail: &str,
    ) -> Result<Progress> {
        // What was found says nothing about a base that has moved. Another lander may even have landed this patch.
        if self.read_tip(base).await? != tip {
            return Ok(Progress::Made);
        }
        let fields = SendBackFields {
            cause,
            onto: Label(tip.to_owned()),
            detail: Some(Prose(cut_to(detail, limits::PROSE_BYTES))),
            seen: seen(submission),
        };
        let why = match cause {
            SendBackCause::Conflict => {
                format!("it conflicts with {base} in {}", cut_to(&detail.replace('\n', ", "), 200))
            }
            SendBackCause::CheckFailed => format!("on top of {base}, {}", detail.lines().next().unwrap_or_default()),
        };
        match self.client.call(SendDeliveryBack { delivery_id: submission.delivery_id.clone(), fields }).await {
            Ok(_) => self.say_of(submission, &format!("sent back, because {why}")),
            Err(error) if may_pass(&error) => return Err(error),
            Err(error) if self.is_still_queued(submission).await? => {
                self.reporter.obstruct(&[submission], &format!("{why}, and it can't be sent back: {error:#}"));
                return Ok(Progress::None);
            }
            Err(_) => {}
        }
        Ok(Progress::Made)
    }

    async fn is_still_queued(&self, submission: &Submission) -> Result<bool> {
        Ok(self.read_queue(Selection::Tasks([submission.task_id.clone()].into())).await?.contains(submission))
    }
}
