//! One step towards landing what waits for one base branch.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::landing::list::Submission,
    domain::{DeliveryKind, SendBackCause, limits},
};

use super::{
    Lander, Selection,
    base::{Base, Moved},
    chain::{Chain, Link, Patch},
    culprit::Finding,
    records::Landed,
};
use crate::machine::git::Merge;

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// Something has changed, so the next look may find more to do.
    Made,
    None,
}

impl Lander {
    /// Whether it is for this lander to land it now, if nothing is in the way.
    pub(super) fn is_due(&self, submission: &Submission) -> bool {
        submission.kind == DeliveryKind::Patch
            && !submission.held
            && !submission.waits_for_checks
            && (submission.approved || self.options.policy.without_review)
    }

    pub(super) async fn take_step(&self, base: &Base, submissions: &[&Submission]) -> Result<Progress> {
        let tip = &self.read_tip(base).await?;
        let patches = self.find_commits(submissions, tip).await;
        let landed = self.notice_landed(&patches, tip).await?;
        if !landed.is_empty() && self.record_landed(base, tip, &landed).await? == Progress::Made {
            return Ok(Progress::Made);
        }

        let (mut batch, mut progress) = (Vec::new(), Progress::None);
        for patch in patches.iter().filter(|patch| !landed.iter().any(|it| it.patch.head == patch.head)) {
            if patch.submission.kind == DeliveryKind::Pr && !patch.submission.held {
                if let Ok(Merge::Conflict(paths)) = self.merge(tip, patch).await {
                    progress = progress.or(self.send_back_conflict(base, tip, patch, &paths).await?);
                }
            } else if self.is_due(patch.submission) && batch.len() < limits::LANDING_BATCH && self.vet(patch, tip).await
            {
                batch.push(patch);
            }
        }
        ensure!(
            batch.is_empty() || self.options.push || !base.is_on_origin,
            "it is for {base}, so its lander needs --push"
        );
        let Chain { links, conflicts } = self.chain(base, tip, &batch).await?;
        for (patch, paths) in conflicts {
            progress = progress.or(self.send_back_conflict(base, tip, patch, &paths).await?);
        }
        if links.is_empty() {
            return Ok(progress);
        }
        Ok(progress.or(self.test_and_land(base, tip, &links).await?))
    }

    /// Leaves out any whose head can't be had, and says so.
    async fn find_commits<'a>(&self, submissions: &[&'a Submission], tip: &str) -> Vec<Patch<'a>> {
        let mut patches = Vec::new();
        for submission in submissions {
            match self.head_of(submission, tip).await {
                Ok(head) => patches.push(Patch { submission, head }),
                Err(error) if self.is_due(submission) => self.reporter.obstruct(&[submission], &format!("{error:#}")),
                Err(_) => {}
            }
        }
        patches
    }

    async fn head_of(&self, submission: &Submission, tip: &str) -> Result<String> {
        let (origin, named) = (self.origin(), &submission.head.0);
        let mut head = origin.git.commit(named).await?;
        if head.is_none() && self.repo.origin_url.is_some() {
            head = origin.fetch_delivered(named, submission.branch.as_ref(), &origin.refs(false).await?).await?;
        }
        // Git would take a branch or a tag that is named like a short hash for that hash.
        let head = head.filter(|head| head.starts_with(&named.to_lowercase())).with_context(|| {
            let repo = self.repo.path.display();
            format!("its commit {named} is neither in {repo} nor on origin; a runner on another machine needs --push")
        })?;
        origin.connect(&head, tip).await?;
        Ok(head)
    }

    async fn test_and_land(&self, base: &Base, tip: &str, links: &[Link<'_>]) -> Result<Progress> {
        let submissions = Vec::from_iter(links.iter().map(|link| link.patch.submission));
        match self.examine(base, tip, links).await? {
            Finding::Passes { count } => self.land(base, tip, &links[..count]).await,
            Finding::FirstFails(failure) => {
                let detail = format!("{}\n\n{}", failure.what, failure.output);
                self.send_back(base, tip, links[0].patch, SendBackCause::CheckFailed, &detail).await
            }
            Finding::BaseFails(failure) => {
                let cause = failure.with_last_line();
                self.reporter
                    .obstruct(&submissions, &format!("{base} fails by itself, so no patch is to blame: {cause}"));
                self.look_for_a_mend(base, tip, links).await
            }
        }
    }

    /// A failing base says nothing about the order of a batch, so each patch is tried alone. It tries one in a step.
    async fn look_for_a_mend(&self, base: &Base, tip: &str, links: &[Link<'_>]) -> Result<Progress> {
        for link in links {
            let alone = self.chain(base, tip, &[link.patch]).await?.links;
            let Some(merged) = alone.first().filter(|merged| !self.tester.is_known_to_fail(&merged.commit)) else {
                continue;
            };
            let passes = self.test(tip, &alone, &merged.commit).await?.is_none();
            return if passes { self.land(base, tip, &alone).await } else { Ok(Progress::Made) };
        }
        Ok(Progress::None)
    }

    /// The last link's commit has passed the check.
    async fn land(&self, base: &Base, tip: &str, links: &[Link<'_>]) -> Result<Progress> {
        let Some(last) = links.last() else { return Ok(Progress::None) };
        // A check can take long. Meanwhile a task may have been cancelled, or an approval withdrawn.
        for link in links {
            if !self.vet(link.patch, tip).await {
                return Ok(Progress::Made);
            }
        }
        if self.read_tip(base).await? != tip || !self.are_unchanged(links).await? {
            return Ok(Progress::Made);
        }
        if let Moved::Forward = self.move_forward(base, tip, &last.commit).await? {
            let landed =
                links.iter().map(|link| Landed { patch: link.patch, commit: link.commit.clone(), is_by_hand: false });
            self.record_landed(base, &last.commit, &Vec::from_iter(landed)).await?;
        }
        Ok(Progress::Made)
    }

    async fn are_unchanged(&self, links: &[Link<'_>]) -> Result<bool> {
        let task_ids = BTreeSet::from_iter(links.iter().map(|link| link.patch.submission.task_id.clone()));
        let present = self.read_queue(Selection::Tasks(task_ids)).await?;
        Ok(links.iter().all(|link| present.contains(link.patch.submission)))
    }

    async fn send_back_conflict(
        &self,
        base: &Base,
        tip: &str,
        patch: &Patch<'_>,
        paths: &[String],
    ) -> Result<Progress> {
        self.send_back(base, tip, patch, SendBackCause::Conflict, &paths.join("\n")).await
    }
}

impl Progress {
    pub(super) fn or(self, other: Self) -> Self {
        if self == Self::Made { self } else { other }
    }
}
