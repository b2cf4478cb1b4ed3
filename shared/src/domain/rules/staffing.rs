//! Whether anyone in a ring could be given a task. A misspelt capability would otherwise wait for ever, unseen.

use std::collections::BTreeSet;

use super::{Obstacle, ObstacleCode};
use crate::domain::{Capability, Identity, Task, near_matches, suggestion};

impl Task {
    /// Whether it matters who is in the ring.
    pub fn has_requirements(&self) -> bool {
        self.run.is_none() && !self.is_terminal() && (self.assignee.is_some() || !self.capabilities.is_empty())
    }

    pub fn staffing_obstacles(&self, identities: &[Identity]) -> Vec<Obstacle> {
        let may_claim = |identity: &&Identity| {
            identity.is_working()
                && identity.can_enter(&self.ring)
                && self.assignee.as_ref().is_none_or(|assignee| *assignee == identity.name)
        };
        let members: Vec<_> = identities.iter().filter(may_claim).collect();
        if !self.has_requirements() || members.iter().any(|member| self.capabilities.is_subset(&member.capabilities)) {
            return Vec::new();
        }
        let nobody = match &self.assignee {
            Some(assignee) if members.is_empty() => {
                return vec![
                    ObstacleCode::Assigned
                        .because(format!("its assignee `{assignee}` has left ring `{}`, or has no key", self.ring)),
                ];
            }
            Some(assignee) => format!("its assignee `{assignee}` doesn't have"),
            None => format!("no member of `{}` has", self.ring),
        };
        let offered: BTreeSet<_> =
            members.iter().flat_map(|member| &member.capabilities).map(Capability::as_str).collect();
        let needed = self.capabilities.iter().map(Capability::as_str);
        let mut lacks: Vec<_> = needed
            .clone()
            .filter(|capability| !offered.contains(capability))
            .map(|capability| {
                let near = near_matches(capability, offered.iter().copied());
                let hint = suggestion(&near);
                format!("{nobody} the capability `{capability}`{hint}")
            })
            .collect();
        if lacks.is_empty() {
            lacks.push(format!("{nobody} all of these capabilities at once: {}", Vec::from_iter(needed).join(", ")));
        }
        lacks.into_iter().map(|lack| ObstacleCode::MissingCapability.because(lack)).collect()
    }
}
