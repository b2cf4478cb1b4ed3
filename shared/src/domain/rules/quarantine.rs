//! Deciding which entries of old `blocked_by` and `blocks` arrays are safe to turn into edges.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{TaskId, limits};

/// Edges looked at by all of one import's cycle checks together, which keeps it to about a second.
const EFFORT: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuarantineReason {
    Missing,
    Cyclic,
    Ambiguous,
    OverLimit,
    GraphLimitExceeded,
}

#[derive(Default)]
pub struct SafeGraph {
    numbers: HashMap<TaskId, usize>,
    blockers: Vec<Vec<usize>>,
    dependents: Vec<usize>,
    effort: usize,
}

impl SafeGraph {
    /// Enters a task, with the number of dependents that it has outside this graph.
    pub fn add_task(&mut self, id: &TaskId, dependents: usize) {
        self.numbers.insert(id.clone(), self.blockers.len());
        self.blockers.push(Vec::new());
        self.dependents.push(dependents);
    }

    pub fn add_edge(&mut self, dependent: &TaskId, blocker: &TaskId) -> Result<(), QuarantineReason> {
        let (Some(&dependent), Some(&blocker)) = (self.numbers.get(dependent), self.numbers.get(blocker)) else {
            return Err(QuarantineReason::Missing);
        };
        if dependent == blocker {
            return Err(QuarantineReason::Cyclic);
        }
        if self.blockers[dependent].len() >= limits::BLOCKERS || self.dependents[blocker] >= limits::DEPENDENTS {
            return Err(QuarantineReason::OverLimit);
        }
        // With nothing waiting on it, a task can't be on a cycle.
        if self.dependents[dependent] > 0 {
            self.refuse_path(blocker, dependent)?;
        }
        self.blockers[dependent].push(blocker);
        self.dependents[blocker] += 1;
        Ok(())
    }

    fn refuse_path(&mut self, from: usize, to: usize) -> Result<(), QuarantineReason> {
        let (mut seen, mut order, mut visited) = (HashSet::from([from]), vec![from], 0);
        while let Some(&task) = order.get(visited) {
            visited += 1;
            self.effort += self.blockers[task].len();
            if visited > limits::CYCLE_CHECK_TASKS || (self.effort > EFFORT && visited > 1) {
                return Err(QuarantineReason::GraphLimitExceeded);
            }
            if self.blockers[task].contains(&to) {
                return Err(QuarantineReason::Cyclic);
            }
            for &next in &self.blockers[task] {
                let is_new = seen.insert(next);
                if is_new {
                    order.push(next);
                }
            }
        }
        Ok(())
    }
}
