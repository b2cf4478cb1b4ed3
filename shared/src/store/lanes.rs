//! The order of claimable tasks, which lets `claim_next` jump over those that a worker can't take.
//!
//! A position is `<needs>.<repo>.<rank>`. Needs are the sorted hashes of a task's capabilities and
//! assignee. Tasks with equal needs and repo form a lane, in which rank puts the highest priority
//! first, then the oldest. One entry that a worker can't take tells it where the next lane that it
//! might take begins, however many tasks lie between. A hash collision only costs a wasted read.

use std::{collections::BTreeSet, ops::Bound};

use sha2::{Digest, Sha256};

use super::Range;
use crate::domain::{Capability, Name, Task, rules::Offer};

const HASH_CHARS: usize = 12;

fn hash(kind: &str, value: &str) -> String {
    let digest = Sha256::new().chain_update(kind).chain_update(value).finalize();
    hex::encode(&digest[..HASH_CHARS / 2])
}

fn needs(capabilities: &BTreeSet<Capability>, identity: Option<&Name>) -> BTreeSet<String> {
    let capabilities = capabilities.iter().map(|capability| hash("c", capability.as_str()));
    capabilities.chain(identity.map(|name| hash("i", name.as_str()))).collect()
}

pub(super) fn position(task: &Task) -> String {
    let needs: String = needs(&task.capabilities, task.assignee.as_ref()).into_iter().collect();
    let repo = task.base_repo.as_ref().map(|repo| hash("r", &repo.0)).unwrap_or_default();
    format!("{needs}.{repo}.{:08x}{}", i32::MAX.abs_diff(task.priority), task.id.suffix())
}

fn parts(position: &str) -> (&str, &str, &str) {
    let (needs, rest) = position.split_once('.').unwrap_or_default();
    let (repo, rank) = rest.split_once('.').unwrap_or_default();
    (needs, repo, rank)
}

fn next_after<'a>(hashes: &'a BTreeSet<String>, hash: &str) -> Option<&'a str> {
    hashes.range::<str, _>((Bound::Excluded(hash), Bound::Unbounded)).next().map(String::as_str)
}

/// The lanes that one worker may take from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorkerLanes {
    offered: BTreeSet<String>,
    repos: Option<BTreeSet<String>>,
    needs_repo: bool,
}

impl WorkerLanes {
    /// [`Self::needs_of`] a task that anyone may take.
    pub const NO_NEEDS: &str = ".";

    pub fn of(offer: &Offer) -> Self {
        Self {
            offered: needs(&offer.capabilities, Some(&offer.claimant)),
            repos: offer.repos.as_ref().map(|repos| repos.iter().map(|repo| hash("r", repo)).collect()),
            needs_repo: offer.needs_repo,
        }
    }

    /// The rank of a position within reach. Lower goes first, in any lane.
    pub fn rank<'a>(&self, position: &'a str) -> Option<&'a str> {
        let (needs, repo, rank) = parts(position);
        let takes_repo = if repo.is_empty() {
            !self.needs_repo
        } else {
            self.repos.as_ref().is_none_or(|repos| repos.contains(repo))
        };
        (takes_repo && self.first_unmet(needs).is_none()).then_some(rank)
    }

    /// The start that a position shares with all those of the same capabilities and assignee.
    pub fn needs_of(position: &str) -> &str {
        position.split_inclusive('.').next().unwrap_or_default()
    }

    pub fn have_same_priority(rank: &str, other: &str) -> bool {
        rank.get(..8) == other.get(..8)
    }

    /// Where to look next once the lane of `position` has been seen; None if nothing later is in reach.
    pub fn next_lane(&self, position: &str) -> Option<String> {
        let (needs, repo, _) = parts(position);
        if let Some(start) = self.first_unmet(needs) {
            let (met, unmet) = (&needs[..start], &needs[start..start + HASH_CHARS]);
            let next = next_after(&self.offered, unmet).or((start > 0).then_some(Range::LAST))?;
            return Some([met, next].concat());
        }
        Some(match &self.repos {
            Some(repos) => format!("{needs}.{}", next_after(repos, repo).unwrap_or(Range::LAST)),
            None => format!("{needs}.{repo}.{}", Range::LAST),
        })
    }

    fn first_unmet(&self, needs: &str) -> Option<usize> {
        (0..needs.len()).step_by(HASH_CHARS).find(|&start| !self.offered.contains(&needs[start..start + HASH_CHARS]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Location, TaskId, Time, Title};

    fn some_of<T: std::str::FromStr<Err: std::fmt::Debug> + Ord>(
        rng: &mut fastrand::Rng,
        words: &[&str],
    ) -> BTreeSet<T> {
        words.iter().filter(|_| rng.bool()).map(|word| word.parse().unwrap()).collect()
    }

    #[test]
    fn jumping_from_lane_to_lane_finds_the_best_task_that_the_offer_suits() {
        const CAPABILITIES: [&str; 4] = ["rust", "gpu", "go", "sql"];
        let name = Name::known;
        for seed in 0..300 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let tasks: Vec<_> = (0..60)
                .map(|number| {
                    let id = TaskId::new(format!("{number:02}"));
                    let mut task = Task::new(id, name("dev"), Title("t".into()), name("ann"), Time::default());
                    task.priority = *rng.choice(&[i32::MIN, -1, 0, 7, i32::MAX]).unwrap();
                    task.capabilities = some_of(rng, &CAPABILITIES);
                    task.assignee = rng.choice([None, None, Some(name("ann")), Some(name("bob"))]).unwrap();
                    task.base_repo =
                        rng.choice([None, Some("a"), Some("b"), Some("c")]).unwrap().map(|r| Location(r.into()));
                    task
                })
                .collect();
            let repos = rng.bool().then(|| some_of(rng, &["a", "b", "c"]));
            let offer = Offer {
                ring: name("dev"),
                claimant: name("ann"),
                capabilities: some_of(rng, &CAPABILITIES),
                repos,
                needs_repo: rng.bool(),
            };

            let (index, reach): (BTreeSet<_>, _) = (tasks.iter().map(position).collect(), WorkerLanes::of(&offer));
            let (mut from, mut heads) = (Some(String::new()), Vec::new());
            while let Some(head) = from.and_then(|from| index.range(from..).next()) {
                heads.extend(reach.rank(head));
                from = reach.next_lane(head);
            }

            let best =
                tasks.iter().filter(|task| offer.suits(task)).min_by_key(|task| (-i64::from(task.priority), &task.id));
            assert_eq!(heads.iter().min().map(|rank| &rank[8..]), best.map(|task| task.id.suffix()), "seed {seed}");
        }
    }
}
