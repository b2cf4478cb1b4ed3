//! The rules by themselves, with no store: tables of their cases, and properties that random histories must keep.

mod deliveries;
mod edges;
mod endings;
mod gates;
mod histories;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;
use crate::domain::*;

const AUTHOR: &str = "ann";
const OTHER: &str = "bob";

fn parse<Input: DeserializeOwned>(input: Value) -> Input {
    serde_json::from_str(&input.to_string()).unwrap()
}

fn agent(name: &'static str) -> Identity {
    Identity::new(Name::known(name), IdentityType::Agent, false, Time::default())
}

fn ring() -> Ring {
    Ring::new(Name::first_ring(), Time::default())
}

fn created(id: &str, fields: Value) -> Change {
    let (title, creator) = (Title("t".into()), Name::known("creator"));
    let mut draft = Change::draft(TaskId::new(id), &ring(), &title, &parse(fields), &creator, Time::default()).unwrap();
    draft.announce_creation();
    draft
}

fn claimed(fields: Value) -> Change {
    let mut change = created("a", fields).next_by(AUTHOR);
    change.claim_for_a_minute().unwrap();
    change
}

/// `ok`, or the code of the refusal.
fn outcome<Done>(result: Result<Done>) -> String {
    result.map_or_else(|error| error.code.to_string(), |_| "ok".into())
}

impl Change {
    /// The change that would come after this one's commit, with the runs that have ended at hand.
    fn next_by(&self, actor: &'static str) -> Change {
        let mut next = Change::open(self.task.clone(), Name::known(actor), self.now);
        next.ended_runs.splice(..0, self.ended_runs.clone());
        next
    }

    fn claim_for_a_minute(&mut self) -> Result<()> {
        self.claim(
            &ring(),
            &ClaimTerms { claimant: self.actor.clone(), executor_kind: None, lease_seconds: 60, queued: false },
        )
    }

    fn deliver(&mut self, kind: &str, fields: Value) -> Result<u32> {
        self.add_delivery(parse(json!(kind)), &parse(fields), None)
    }

    /// This and the two below are about the first delivery of the latest attempt.
    fn update(&mut self, fields: Value) -> Result<()> {
        self.update_delivery(self.task.attempts, 1, &parse(fields.clone()), &parse(fields), None)?;
        self.settle_submission();
        Ok(())
    }

    fn review(&mut self, fields: Value) -> Result<()> {
        self.review_delivery(self.task.attempts, 1, &parse(fields))?;
        self.settle_submission();
        Ok(())
    }

    fn delivery(&self) -> Delivery {
        self.find_delivery(self.task.attempts, 1).unwrap()
    }
}
