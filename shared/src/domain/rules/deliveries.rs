//! Recording deliveries, checks and merges.
//!
//! Content comes from the run's holder; evidence from any member. An author can't pass a gate alone.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::domain::{
    Check, CheckOutput, CheckStatus, Code, Delivery, DeliveryId, DeliveryKind, DeliveryState, Diff, DoneWhen, Error,
    EventKind, Label, Location, LongTexts, Prose, PullRequest, Result, Run, StoredCheckOutput, StoredDiff,
    ensure_at_most, json_bytes, limits,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryFields {
    /// Default: `committed` for a patch (`dirty` without a commit), `pr_opened` for a PR, `report_only` for a report.
    pub state: Option<DeliveryState>,
    /// Whether this is the run's result. The first delivery is, unless it says otherwise.
    pub is_primary: Option<bool>,
    /// Whether the run must wait for this one too.
    pub required_for_completion: Option<bool>,
    /// What was done.
    pub summary: Option<Prose>,
    /// The pull request: its `url`, or its `repo` and `number`, and its `branch`.
    pub pr: Option<PullRequest>,
    /// The branch that holds the commits, where there is no pull request to say so.
    pub branch: Option<Label>,
    /// Oldest first: the last one is the head.
    #[schemars(length(max = limits::COMMITS_PER_DELIVERY))]
    pub commits: Option<Vec<Label>>,
    /// The branch that the commits are to be merged into, for a task that names none.
    pub base_branch: Option<Label>,
    /// The last commit of the base that the commits build on.
    pub base_commit: Option<Label>,
    /// What the commits change, for reviewers. It can take 512 KiB as JSON.
    pub diff: Option<Diff>,
    /// With the state `merged`: the commit that brought the work into its base branch.
    pub landed_commit: Option<Label>,
    /// Results to record. They merge with earlier ones by name and commit.
    #[schemars(length(max = limits::CHECKS_PER_DELIVERY))]
    pub checks: Option<Vec<Check>>,
    /// What some of those checks printed. The delivery keeps the latest four.
    #[schemars(length(max = limits::CHECK_OUTPUTS_PER_DELIVERY))]
    pub check_outputs: Option<Vec<CheckOutput>>,
    /// Links or paths to what was made.
    #[schemars(length(max = limits::ARTIFACTS_PER_DELIVERY))]
    pub artifact_refs: Option<Vec<Location>>,
}

impl DeliveryFields {
    pub(super) fn writes_content(&self) -> bool {
        self.summary.is_some()
            || self.pr.is_some()
            || self.branch.is_some()
            || self.commits.is_some()
            || self.base_branch.is_some()
            || self.base_commit.is_some()
            || self.diff.is_some()
            || self.artifact_refs.is_some()
    }

    /// Whether they say something of the delivery's content, and nothing in them says which content.
    pub(super) fn passes_judgement(&self) -> bool {
        matches!(self.state, Some(DeliveryState::Merged | DeliveryState::Dismissed))
            || self.checks.iter().flatten().any(|check| check.commit.is_none())
    }

    pub fn needs_the_lease(&self) -> bool {
        use DeliveryState::*;
        self.writes_content()
            || self.is_primary.is_some()
            || self.state.is_some_and(|state| !matches!(state, Merged | Dismissed | Approved | ChangesRequested))
    }
}

impl Delivery {
    /// The check, with its commit spelt as the delivery spells it.
    fn pinned(&self, check: &Check) -> Check {
        let named = check.commit.as_ref().map(|given| self.commit_named(&given.0).unwrap_or(given));
        Check { commit: named.or(self.head()).cloned(), ..check.clone() }
    }

    /// Notes who has failed what. Returns the name of a check that an author is trying to take back.
    fn weigh_checks(&mut self, checks: &[Check], is_author: bool) -> Option<Label> {
        for check in Vec::from_iter(checks.iter().map(|check| self.pinned(check))) {
            let failure = Check { status: CheckStatus::Failed, ..check.clone() };
            if !is_author {
                self.outside_failures.retain(|known| *known != failure);
                self.outside_failures.extend((check == failure).then_some(failure));
            } else if check != failure && self.outside_failures.contains(&failure) {
                return Some(check.name);
            }
        }
        None
    }

    fn merge_checks(&mut self, checks: &[Check]) -> Result<()> {
        let head = self.head().cloned();
        for check in checks {
            let check = self.pinned(check);
            self.checks.retain(|known| (&known.name, &known.commit) != (&check.name, &check.commit));
            self.checks.push(check);
        }
        // Results for other commits make room, but every name stays: it still has to pass at the head.
        while self.checks.len() > limits::CHECKS_PER_DELIVERY {
            let is_repeated = |check: &Check| self.checks.iter().filter(|other| other.name == check.name).count() > 1;
            let Some(spare) = self.checks.iter().position(|check| check.commit != head && is_repeated(check)) else {
                break;
            };
            self.checks.remove(spare);
        }
        self.outside_failures.retain(|failure| self.checks.contains(failure));
        ensure_at_most(self.checks.len(), limits::CHECKS_PER_DELIVERY, "checks a delivery")
    }

    /// Only results at the head keep their output. What another said of a failure is not an author's to replace.
    fn keep_outputs(&mut self, fields: &DeliveryFields, is_author: bool, texts: &mut LongTexts) -> Result<()> {
        let (head, given) = (self.head().cloned(), fields.checks.as_deref().unwrap_or_default());
        let counts = |check: &Check| check.commit == head && !(is_author && self.outside_failures.contains(check));
        let results = Vec::from_iter(given.iter().map(|check| self.pinned(check)).filter(counts));
        let result_of = |name: &Label| results.iter().rfind(|check| check.name == *name).cloned();
        self.check_outputs.retain(|kept| kept.check.commit == head && result_of(&kept.check.name).is_none());
        for CheckOutput { name, text } in fields.check_outputs.iter().flatten() {
            if given.iter().all(|check| check.name != *name) {
                return Err(Error::invalid("check_outputs", format!("names `{name}`, which is not among `checks`")));
            }
            if let Some(check) = result_of(name) {
                self.check_outputs.extend(texts.keep_prose(Some(text)).map(|text| StoredCheckOutput { check, text }));
            }
        }
        self.check_outputs.sort_by_key(|kept| self.outside_failures.contains(&kept.check));
        let excess = self.check_outputs.len().saturating_sub(limits::CHECK_OUTPUTS_PER_DELIVERY);
        self.check_outputs.drain(..excess);
        Ok(())
    }

    /// Evidence against the delivery outranks the state that a caller asks for.
    fn settle_state(&mut self, asked: Option<DeliveryState>, is_new_work: bool) {
        use DeliveryState::*;
        if self.is_final() {
            return;
        }
        self.state = match asked {
            Some(ending @ (Merged | Dismissed)) => ending,
            _ => self.objection().or(asked).or(self.endorsement()).unwrap_or_else(|| {
                let was_evidence = matches!(self.state, ChecksPending | ChecksFailed) && !self.checks.is_empty();
                if is_new_work || was_evidence { self.opening_state() } else { self.state }
            }),
        };
    }
}

impl Change {
    /// `same_pr` is the latest delivery for the same pull request, whose evidence carries over.
    pub fn add_delivery(
        &mut self,
        kind: DeliveryKind,
        fields: &DeliveryFields,
        same_pr: Option<&Delivery>,
    ) -> Result<u32> {
        let now = self.now;
        let run = self.live_run()?;
        ensure_at_most(run.deliveries.len() + 1, limits::DELIVERIES_PER_RUN, "deliveries a run")?;
        let number = run.deliveries.last().map_or(1, |last| last.number + 1);
        let mut delivery = Delivery {
            number,
            kind,
            state: DeliveryState::Dirty,
            required: false,
            changes: 0,
            has_changed_under_review: false,
            have_details_changed_under_review: false,
            summary: None,
            pr: None,
            branch: None,
            commits: Vec::new(),
            base_branch: None,
            base_commit: None,
            diff: None,
            artifact_refs: Vec::new(),
            checks: Vec::new(),
            check_outputs: Vec::new(),
            outside_failures: Vec::new(),
            reviews: Vec::new(),
            ignored_reviews: Vec::new(),
            authors: BTreeSet::from_iter(run.opened_by.iter().chain([&run.claimant]).cloned()),
            merged_by: None,
            landed_commit: None,
            send_back: None,
            github_head: None,
            created_at: now,
            updated_at: None,
        };
        let attempt = run.attempt;
        delivery.authors.insert(self.actor.clone());
        let fields =
            DeliveryFields { is_primary: fields.is_primary.or((number == 1).then_some(true)), ..fields.clone() };
        self.write_delivery(attempt, delivery, &fields, same_pr, EventKind::DeliveryCreated)?;
        Ok(number)
    }

    pub(super) fn write_delivery(
        &mut self,
        attempt: u32,
        mut delivery: Delivery,
        fields: &DeliveryFields,
        same_pr: Option<&Delivery>,
        kind: EventKind,
    ) -> Result<()> {
        let from = (kind != EventKind::DeliveryCreated).then_some(delivery.state);
        let fingerprint = delivery.fingerprint();
        self.write_content(&mut delivery, fields, same_pr)?;
        let was_approved = delivery.is_approved();
        self.count_revision(attempt, &mut delivery);
        let has_lost_approval = was_approved && delivery.verdict().is_none();
        let (checks, is_author) =
            (fields.checks.as_deref().unwrap_or_default(), delivery.authors.contains(&self.actor));
        if let Some(Label(name)) = delivery.weigh_checks(checks, is_author) {
            return Err(
                self.author_refusal(&format!("change the failure of `{name}` at that commit, which another recorded"))
            );
        }
        delivery.merge_checks(checks)?;
        delivery.keep_outputs(fields, is_author, &mut self.texts)?;

        if is_author && delivery.required && fields.required_for_completion == Some(false) {
            return Err(self.author_refusal("unmark it as required"));
        }
        delivery.required = fields.required_for_completion.unwrap_or(delivery.required);

        let id = DeliveryId::of(&self.task.id, attempt, delivery.number);
        let is_primary =
            fields.is_primary.unwrap_or(self.run(attempt).and_then(|run| run.primary) == Some(delivery.number));
        let gate = if is_primary { self.task.done_when } else { DoneWhen::Delivered };
        if is_author
            && !delivery.meets(gate)
            && matches!(fields.state, Some(DeliveryState::Approved | DeliveryState::Merged))
        {
            return Err(self.author_refusal(&format!("meet the task's `{gate}` gate")));
        }
        if is_author && fields.state == Some(DeliveryState::Approved) && !delivery.meets(DoneWhen::Approved) {
            return Err(self.author_refusal("approve it"));
        }
        if fields.state == Some(DeliveryState::Merged) {
            if delivery.kind == DeliveryKind::Report {
                return Err(Error::invalid("state", "of a report can't be `merged`; review it instead"));
            }
            if !delivery.was_merged_by_another() {
                delivery.merged_by = Some(self.actor.clone());
                delivery.landed_commit.clone_from(&fields.landed_commit);
            }
        } else if fields.landed_commit.is_some() {
            return Err(Error::invalid("landed_commit", "goes only with the state `merged`"));
        }
        delivery
            .settle_state(fields.state, from.is_none() || has_lost_approval || delivery.fingerprint() != fingerprint);
        delivery.updated_at = from.map(|_| self.now);
        self.record(kind).during(attempt).about(&id).moved(from, delivery.state);
        self.note_dispute(attempt, &delivery);

        let run = self.run_mut(attempt)?;
        run.put_delivery(delivery, is_primary);
        ensure_at_most(json_bytes(&run.deliveries), limits::DELIVERIES_BYTES_PER_RUN, "bytes of delivery details a run")
    }

    fn write_content(
        &mut self,
        delivery: &mut Delivery,
        fields: &DeliveryFields,
        same_pr: Option<&Delivery>,
    ) -> Result<()> {
        if fields.writes_content() {
            delivery.authors.insert(self.actor.clone());
        }
        if let Some(pr) = &fields.pr {
            if !pr.is_identified() {
                return Err(Error::invalid("pr", "needs a `url`, or a `repo` and `number`"));
            }
            if delivery.pr.as_ref().is_some_and(|known| !known.is_same_as(pr)) {
                return Err(Error::invalid("pr", "can't become another pull request; create a delivery for that one"));
            }
            if let (None, Some(earlier)) = (&delivery.pr, same_pr) {
                let own_checks = std::mem::replace(&mut delivery.checks, earlier.checks.clone());
                // Last, so that they outrank what was recorded before the pull request was named.
                let checks = [own_checks, earlier.outside_failures.clone()].concat();
                delivery.outside_failures.extend(earlier.outside_failures.iter().cloned());
                delivery.merge_checks(&checks)?;
                delivery.reviews.splice(..0, earlier.reviews.iter().cloned());
                delivery.authors.extend(earlier.authors.iter().cloned());
                if delivery.commits.is_empty() {
                    delivery.commits.clone_from(&earlier.commits);
                }
            }
            delivery.pr = Some(pr.clone());
        }
        if fields.summary.is_some() {
            delivery.summary = self.texts.keep_prose(fields.summary.as_ref());
        }
        delivery.branch = fields.branch.clone().or(delivery.branch.take());
        if let Some(commits) = &fields.commits {
            delivery.commits.clone_from(commits);
        }
        delivery.base_branch = fields.base_branch.clone().or(delivery.base_branch.take());
        delivery.base_commit = fields.base_commit.clone().or(delivery.base_commit.take());
        if let Some(diff) = &fields.diff {
            delivery.diff = Some(StoredDiff::keep(diff, delivery.head(), &mut self.texts)?);
        }
        if let Some(artifact_refs) = &fields.artifact_refs {
            delivery.artifact_refs.clone_from(artifact_refs);
        }
        Ok(())
    }

    pub fn require_same_kind(&self, attempt: u32, number: u32, given: Option<DeliveryKind>) -> Result<()> {
        let kind = self.run(attempt).and_then(|run| run.delivery(number)).map(|delivery| delivery.kind);
        if given.is_some() && given != kind {
            return Err(Error::invalid("kind", "can't change; create another delivery and make it primary"));
        }
        Ok(())
    }

    /// Whoever wrote a commit in an earlier attempt is an author of every later delivery that has it.
    pub fn share_authors(&mut self, attempt: u32, number: u32, earlier: &Run) -> Result<()> {
        for delivery in self.run_mut(attempt)?.deliveries.iter_mut().filter(|delivery| delivery.number == number) {
            for source in &earlier.deliveries {
                if source.has_any_of(&delivery.commits) {
                    delivery.authors.extend(source.authors.iter().cloned());
                }
            }
        }
        Ok(())
    }

    pub(super) fn find_delivery(&self, attempt: u32, number: u32) -> Result<Delivery> {
        let found = self.run(attempt).and_then(|run| run.delivery(number));
        found.cloned().ok_or_else(|| DeliveryId::of(&self.task.id, attempt, number).not_found())
    }

    pub(super) fn author_refusal(&self, action: &str) -> Error {
        Code::Forbidden
            .because(format!("`{}` is an author of this delivery, so someone else must {action}", self.actor))
    }
}

pub(super) fn final_refusal(delivery: &Delivery) -> Error {
    Code::DeliveryInvalidTransition
        .because(format!("the delivery is {}, which is final; create another", delivery.state))
}

impl Run {
    fn put_delivery(&mut self, delivery: Delivery, is_primary: bool) {
        let number = delivery.number;
        match self.deliveries.iter_mut().find(|known| known.number == number) {
            Some(known) => *known = delivery,
            None => self.deliveries.push(delivery),
        }
        let primary = if is_primary { Some(number) } else { self.primary.filter(|primary| *primary != number) };
        let demoted = std::mem::replace(&mut self.primary, primary).filter(|old| Some(*old) != primary);
        // Changing the primary is no way out of its checks or reviews.
        if let Some(demoted) = self.deliveries.iter_mut().find(|known| Some(known.number) == demoted) {
            demoted.required |= demoted.objection().is_some();
        }
    }
}
