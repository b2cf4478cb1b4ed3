//! Finding the claimable tasks that no one can take, without reading those that someone can.
//!
//! The index sorts tasks by what they need, so one entry tells whether anyone meets the needs that it shares.

use futures_util::future::try_join_all;

use super::{slice::Slice, view::LISTED};
use crate::{
    commands::prelude::*,
    store::{IndexEntry, Range, Store, WorkerLanes},
};

const FIRST_READ: usize = 8;
const LONGEST_READ: usize = 2000;
/// How many different sets of unmet needs are counted.
const GROUPS: usize = 2 * LISTED;

pub async fn unstaffed(store: &Store, ring: &Name, identities: &[Identity]) -> Result<Slice> {
    let members = identities.iter().filter(|identity| identity.is_working() && identity.can_enter(ring));
    let offers = Vec::from_iter(members.map(|member| WorkerLanes::of(&offer_of(member, ring))));
    let is_unmet = |entry: &&IndexEntry| offers.iter().all(|lanes| lanes.rank(&entry.sort).is_none());
    let sharing = |needs: &str| Range::prefixed(ranges::claimable(ring).partition, needs);
    let past = |needs: &str| ranges::claimable(ring).after(&sharing(needs).to);

    let (mut groups, mut unsearched) = (Vec::new(), past(WorkerLanes::NO_NEEDS).first(FIRST_READ));
    while groups.len() <= GROUPS {
        let mut entries = store.seek(Index::Work, &unsearched).await?;
        entries.dedup_by(|next, first| WorkerLanes::needs_of(&next.sort) == WorkerLanes::needs_of(&first.sort));
        let Some(last) = entries.last() else { break };
        // Long reads pay only where the groups are small.
        unsearched =
            past(WorkerLanes::needs_of(&last.sort)).first((FIRST_READ * entries.len()).clamp(FIRST_READ, LONGEST_READ));
        groups.extend(entries.iter().filter(is_unmet).map(|entry| sharing(WorkerLanes::needs_of(&entry.sort))));
    }

    let mut found = Slice { first: Vec::new(), size: Count { value: 0, at_least: groups.len() > GROUPS } };
    groups.truncate(GROUPS);
    let share = LISTED.div_ceil(groups.len().max(1));
    for slice in try_join_all(groups.into_iter().map(|group| Slice::read(store, Index::Work, group, share))).await? {
        found.first.extend(slice.first);
        found.size = found.size + slice.size;
    }
    Ok(found)
}

fn offer_of(member: &Identity, ring: &Name) -> Offer {
    Offer {
        ring: ring.clone(),
        claimant: member.name.clone(),
        capabilities: member.capabilities.clone(),
        repos: None,
        needs_repo: false,
    }
}
