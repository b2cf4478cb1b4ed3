//! Setting deliveries and edges from what GitHub has said. Doing it twice changes nothing.

use super::{Change, DeliveryFields};
use crate::domain::{
    Check, CheckStatus, CommitChecks, Delivery, DeliveryState, DependencyId, EventKind, IgnoredReview, Label, Name,
    Prose, Pull, PullName, PullReview, PullState, Result, Review, ReviewDecision, Target, Task, Time,
    delivery::is_short_for,
};

impl Delivery {
    /// The full hash that its head will be once it has followed `pull`.
    pub fn head_on_github(&self, pull: &Pull) -> Option<String> {
        let (own, theirs) = (self.head().map(|head| &head.0), pull.latest.as_ref().map(|latest| &latest.head));
        let is_same = |sha: &&String| own.is_some_and(|own| is_short_for(own, sha));
        self.pushed_since(pull).or(theirs.filter(is_same)).or(own).cloned()
    }

    /// A head that someone has pushed since the worker named its commits.
    fn pushed_since<'a>(&self, pull: &'a Pull) -> Option<&'a String> {
        let head = &pull.latest.as_ref()?.head;
        let position = self.commits.iter().position(|commit| is_short_for(&commit.0, head));
        let is_news = match position {
            Some(position) if position + 1 == self.commits.len() => false,
            // Until GitHub has caught up with the worker, an earlier commit is only late news.
            Some(_) => self.github_head.as_ref().zip(self.head()).is_some_and(|(seen, own)| is_short_for(&own.0, seen)),
            None => self.commits.is_empty() || self.github_head.as_ref() != Some(head),
        };
        is_news.then_some(head)
    }

    /// The final state that GitHub gives it, if any, and whose merge counts toward its task's gate.
    fn fate_on_github(&self, pull: &Pull, counts_from: Time) -> (Option<DeliveryState>, Option<Name>) {
        let Some(latest) = &pull.latest else { return (None, None) };
        let has_own_head = self.head().is_some_and(|own| is_short_for(&own.0, &latest.head));
        match &latest.state {
            PullState::Open => (None, None),
            PullState::Merged { by } if has_own_head => {
                let is_of_this_task = !predates(latest.at, counts_from);
                (Some(DeliveryState::Merged), is_of_this_task.then(|| self.name_for(by)))
            }
            // It was closed, or merged without the commit that the worker delivered.
            PullState::Closed | PullState::Merged { .. } => (Some(DeliveryState::Dismissed), None),
        }
    }

    fn label_for(&self, sha: &str) -> Label {
        self.commits
            .iter()
            .find(|commit| is_short_for(&commit.0, sha))
            .cloned()
            .unwrap_or_else(|| Label(sha.to_owned()))
    }

    /// A login that is also the name of one of its authors is that author.
    fn name_for(&self, login: &str) -> Name {
        let plain = plain_login(login);
        let author = plain.parse().ok().filter(|name| self.authors.contains(name));
        author.or_else(|| format!("{}{plain}", Name::GITHUB_PREFIX).parse().ok()).unwrap_or_else(Name::system)
    }
}

/// GitHub's times are whole seconds, and by its own clock.
fn predates(on_github: Time, here: Time) -> bool {
    const SKEW_SECONDS: u32 = 10;
    on_github.plus_seconds(SKEW_SECONDS) < here
}

/// The login in characters that are safe in a name, and in a command that a person pastes.
fn plain_login(login: &str) -> String {
    login.chars().map(|it| if it.is_ascii_alphanumeric() || it == '_' { it } else { '-' }).take(50).collect()
}

impl Task {
    pub fn awaited_pulls(&self) -> Vec<PullName> {
        self.unsatisfied().filter_map(|edge| edge.on.external()?.pull()).collect()
    }
}

impl Change {
    /// The worker has just named the delivery's commits, so they outrank the head that GitHub has reported so far.
    pub fn pin_github_head(&mut self, attempt: u32, number: u32, pull: &Pull) {
        let deliveries =
            self.task.run.iter_mut().filter(|run| run.attempt == attempt).flat_map(|run| &mut run.deliveries);
        for delivery in deliveries.filter(|delivery| delivery.number == number) {
            delivery.github_head = pull.latest.as_ref().map(|latest| latest.head.clone());
        }
    }

    /// `checks` are those of the delivery's `head_on_github`.
    pub fn follow_pull(&mut self, attempt: u32, number: u32, pull: &Pull, checks: Option<&CommitChecks>) -> Result<()> {
        let before = self.find_delivery(attempt, number)?;
        if before.is_final() {
            return Ok(());
        }
        let mut delivery = before.clone();
        if let Some(head) = before.pushed_since(pull) {
            let head = delivery.label_for(head);
            delivery.commits.retain(|commit| *commit != head);
            delivery.commits.push(head);
            delivery
                .commits
                .drain(..delivery.commits.len().saturating_sub(crate::domain::limits::COMMITS_PER_DELIVERY));
        }
        delivery.github_head = pull.latest.as_ref().map(|latest| latest.head.clone());
        let head = delivery.head().cloned();
        let checks: Vec<_> = checks
            .iter()
            .flat_map(|known| known.statuses())
            .map(|(name, status)| Check { name: Label(name.to_owned()), status, commit: head.clone() })
            .collect();
        let known = |check: &Check| {
            if check.status == CheckStatus::Failed { &delivery.outside_failures } else { &delivery.checks }
        };
        let checks: Vec<_> = checks.into_iter().filter(|check| !known(check).contains(check)).collect();

        // What GitHub said before then was about other work. A worker could otherwise pass its gate by naming any
        // pull request that had been approved or merged.
        let is_shared = pull.watchers.iter().any(|watcher| *watcher != self.task.id);
        let counts_from = if is_shared { delivery.created_at } else { self.task.created_at };

        let texts = self.texts.0.len();
        let mut reviews: Vec<_> = before
            .reviews
            .iter()
            .filter(|review| !review.reviewer.as_str().starts_with(Name::GITHUB_PREFIX))
            .cloned()
            .collect();
        for (login, review) in &pull.reviews {
            let (reviewer, commit) = (delivery.name_for(login), delivery.label_for(&review.commit));
            let text = self.texts.keep_prose(review.text.clone().map(Prose).as_ref());
            let is_of_other_work =
                review.decision == Some(ReviewDecision::Approved) && predates(review.at, counts_from);
            let decision = review.decision.filter(|_| !delivery.authors.contains(&reviewer) && !is_of_other_work);
            reviews.extend(decision.map(|decision| Review {
                reviewer,
                decision,
                text,
                comments: None,
                fingerprint: commit.0.clone(),
                is_outdated: false,
                commit: Some(commit),
                at: review.at,
            }));
        }
        if reviews.len() == before.reviews.len() && reviews.iter().all(|review| before.reviews.contains(review)) {
            self.texts.0.truncate(texts);
        } else {
            delivery.reviews = reviews;
        }

        let ignored = |(login, review): (&String, &PullReview)| {
            Some(IgnoredReview { login: plain_login(login), decision: review.decision? })
        };
        delivery.ignored_reviews = pull.ignored_reviews.iter().filter_map(ignored).collect();

        let (state, merged_by) = delivery.fate_on_github(pull, counts_from);
        if delivery == before && checks.is_empty() && state.is_none() {
            return Ok(());
        }
        delivery.merged_by = merged_by;
        // Whatever it was, the state is worked out afresh from the evidence.
        delivery.state = state.unwrap_or(delivery.opening_state());
        let caller = std::mem::replace(&mut self.actor, Name::system());
        let written = self.write_delivery(
            attempt,
            delivery,
            &DeliveryFields { checks: Some(checks), ..DeliveryFields::default() },
            None,
            EventKind::DeliveryUpdated,
        );
        self.actor = caller;
        if let Some(event) = self.events.last_mut() {
            event.from = Some(before.state.to_string());
        }
        written
    }

    /// An edge that is satisfied stays so: a merge can't be undone, and nor should a person's override be.
    pub fn follow_pull_with_edges(&mut self, pull: &Pull) -> Result<()> {
        let state = Label(match pull.latest.as_ref().map(|latest| &latest.state) {
            None => return Ok(()),
            Some(PullState::Open) => "open".into(),
            Some(PullState::Closed) => "closed".into(),
            Some(PullState::Merged { .. }) => "merged".into(),
        });
        let is_behind = |on: &Target| {
            on.external().is_some_and(|it| it.pull().as_ref() == Some(&pull.name) && it.state.as_ref() != Some(&state))
        };
        for number in Vec::from_iter(self.task.unsatisfied().filter(|edge| is_behind(&edge.on)).map(|edge| edge.number))
        {
            self.observe_external(&DependencyId::of(&self.task.id, number), &state)?;
        }
        Ok(())
    }
}
