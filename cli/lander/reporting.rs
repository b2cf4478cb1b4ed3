//! Saying what the lander is testing and what it can't land, on the terminal and to the server.

use std::{cell::RefCell, path::Path, pin::pin, time::Duration};

use chorus_shared::{
    commands::landing::{list::Submission, report::ReportLanding},
    domain::{Label, LanderActivity, Name, Obstruction, digest, limits},
};
use futures_util::future::join;
use tokio::{sync::Notify, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    client::Client,
    machine::{
        display::{Display, as_reason},
        process_label,
    },
};

const REPORT_EVERY: Duration = Duration::from_secs(limits::LANDER_REPORT_SECONDS as u64 / 3);
const TIME_TO_WITHDRAW: Duration = Duration::from_secs(2);

pub struct Reporter {
    client: Client,
    ring: Name,
    display: Display,
    activity: RefCell<LanderActivity>,
    /// The obstructions that the present look has found. Those of earlier looks stand until it ends.
    found: RefCell<Vec<Obstruction>>,
    changed: Notify,
}

impl Reporter {
    pub fn new(client: Client, ring: Name, activity: LanderActivity, display: Display) -> Self {
        Self { client, ring, display, activity: activity.into(), found: RefCell::default(), changed: Notify::new() }
    }

    pub fn report(&self) -> ReportLanding {
        let mut activity = self.activity.borrow().clone();
        activity.obstructions.truncate(limits::LANDING_BATCH);
        ReportLanding { ring: self.ring.clone(), lander: process_label(), activity }
    }

    /// A report that is on its way at the end gets time to arrive, so that it can't overtake the withdrawal.
    pub async fn report_during<T>(&self, work: impl Future<Output = T>) -> T {
        let is_over = CancellationToken::new();
        let mut reporting = pin!(async {
            while is_over.run_until_cancelled(timeout(REPORT_EVERY, self.changed.notified())).await.is_some() {
                if let Err(error) = self.client.call(self.report()).await {
                    self.display.say(&format!("`chorus status` won't show this lander: {error:#}"));
                }
            }
        });
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = &mut reporting => unreachable!("it goes on until the work is over"),
        };
        is_over.cancel();
        let _ = timeout(TIME_TO_WITHDRAW, reporting).await;
        outcome
    }

    /// What it could not land stays on show, in place of what the last lander of this repository left.
    pub async fn withdraw(&self, repo: &Path) {
        let mut last_word = self.report();
        last_word.activity = LanderActivity { obstructions: last_word.activity.obstructions, ..Default::default() };
        last_word.lander = Label(format!("the last of {}", digest(repo.as_os_str().as_encoded_bytes())));
        let farewell = ReportLanding { activity: LanderActivity::default(), ..self.report() };
        // If this fails, its last report expires by itself.
        let _ = timeout(TIME_TO_WITHDRAW, join(self.client.call(farewell), self.client.call(last_word))).await;
    }

    pub fn set_testing<'a>(&self, submissions: impl IntoIterator<Item = &'a Submission>) {
        self.activity.borrow_mut().testing = submissions.into_iter().map(|it| it.delivery_id.clone()).collect();
        self.changed.notify_one();
    }

    pub fn begin_look(&self) {
        self.found.take();
    }

    pub fn end_look(&self) {
        let (found, mut activity) = (self.found.take(), self.activity.borrow_mut());
        if activity.obstructions != found {
            activity.obstructions = found;
            self.changed.notify_one();
        }
    }

    pub fn obstruct(&self, submissions: &[&Submission], reason: &str) {
        self.add(submissions, reason, false);
    }

    pub fn ask_for_review(&self, submission: &Submission, reason: &str) {
        self.add(&[submission], reason, true);
    }

    /// Each obstruction is said once, however many looks find it.
    fn add(&self, submissions: &[&Submission], reason: &str, needs_review: bool) {
        let (mut found, mut activity, mut news) = (self.found.borrow_mut(), self.activity.borrow_mut(), Vec::new());
        for submission in submissions {
            let obstruction =
                Obstruction { delivery_id: submission.delivery_id.clone(), reason: as_reason(reason), needs_review };
            if !activity.obstructions.contains(&obstruction) {
                activity.obstructions.push(obstruction.clone());
                news.push(submission);
            }
            found.push(obstruction);
        }
        match news[..] {
            [] => return,
            [only] => self.display.say(&format!("{}  {}: can't land yet: {reason}", only.task_id, only.title)),
            _ => self.display.say(&format!("{} patches can't land yet: {reason}", news.len())),
        }
        self.changed.notify_one();
    }
}
