//! Reading the first tasks of each range, and counting the rest without reading them.

use std::collections::BTreeSet;

use futures_util::future::{try_join_all, try_join4};

use super::{slice::Slice, staffing, view::LISTED};
use crate::{
    commands::prelude::*,
    store::{Range, Record},
};

/// Tasks read from each range.
const READ: usize = 2 * LISTED;
/// Blocked tasks read, to tell how much each root holds up.
const BLOCKED_READ: usize = 500;
/// An unstarted task holds something up only if a dependent is ready but for it. This many are looked at.
const DEPENDENTS_READ: usize = 5;

pub struct Sample {
    pub walk: Walk,
    pub members: Vec<Identity>,
    pub landers: Vec<LanderReport>,
    pub unread: Unread,
    pub blocked: Count,
    /// Whether any task that could be a root, or could wait on one, is missing from `walk`.
    pub lacks_waiters: bool,
}

/// How many tasks of each kind are not in the walk.
pub struct Unread {
    pub held: Count,
    pub submitted: Count,
    pub disputed: Count,
    pub asking: Count,
    pub dead_ended: Count,
    pub leased: Count,
    pub unstaffed: Count,
    /// Unclaimed and ready, whether or not anyone can take them.
    pub ready: Count,
}

impl Sample {
    pub async fn read(reader: &Reader<'_>, ring: &Name, wants_roots: bool) -> Result<Self> {
        let store = &reader.engine.store;
        let of_work = async |range: fn(&Name) -> Range| Slice::read(store, Index::Work, range(ring), READ).await;
        let work = [
            ranges::held,
            ranges::submitted,
            ranges::disputed,
            ranges::asking,
            ranges::dead_ended,
            ranges::leased,
            ranges::claimable,
            ranges::delayed,
            ranges::waiting_outside,
            ranges::unstarted_blockers,
        ];
        let all_blocked = ranges::tasks_in(ring, TaskState::Blocked);
        let blocked = Slice::read(store, Index::Status, all_blocked, if wants_roots { BLOCKED_READ } else { 0 });
        // `claimable` is in the order of lanes, and the list of waiting tasks wants the oldest.
        let oldest_ready = ranges::tasks_in(ring, TaskState::Ready).first(READ);
        let (slices, blocked, oldest_ready, landers) = try_join4(
            try_join_all(work.map(of_work)),
            blocked,
            store.seek(Index::Status, &oldest_ready),
            reader.landers(ring),
        )
        .await?;
        let Ok([held, submitted, disputed, asking, dead_ended, leased, claimable, delayed, outside, unstarted]) =
            <[Slice; 10]>::try_from(slices)
        else {
            return Err(Code::Internal.because("a range went missing"));
        };

        let mut slices = vec![&held, &submitted, &disputed, &asking, &dead_ended, &leased, &claimable, &delayed];
        if wants_roots {
            slices.extend([&outside, &unstarted, &blocked]);
        }
        let mut ids = Vec::from_iter(slices.into_iter().flat_map(Slice::tasks));
        ids.extend(oldest_ready.iter().map(|index_entry| keys::task_of(&index_entry.key)));
        let mut walk = Walk::default();
        walk.add(reader, ids).await?;

        let mut members = Vec::new();
        if !claimable.is_whole() || walk.tasks.values().any(Task::has_requirements) {
            members = store.query(&ranges::identities()).await?;
        }
        let mut unstaffed = Slice::default();
        if !claimable.is_whole() {
            unstaffed = staffing::unstaffed(store, ring, &members).await?;
            walk.add(reader, Vec::from_iter(unstaffed.tasks())).await?;
        }
        let has_all_neighbours = !wants_roots || add_neighbours(reader, &mut walk, [&dead_ended, &unstarted]).await?;

        let now = reader.engine.now();
        // A task that was read for one range may also lie in the unread part of another.
        let unread = |slice: &Slice, range: fn(&Name) -> Range, is_it: &dyn Fn(&Task) -> bool| {
            if slice.is_whole() {
                return Count::default();
            }
            let partition = range(ring).partition;
            let lies_in_range = |task: &&Task| task.placement(now).work.is_some_and(|key| key.partition == partition);
            let read = walk.tasks.values().filter(lies_in_range).filter(|task| is_it(task));
            let read: BTreeSet<_> = read.map(|task| task.id.clone()).chain(slice.tasks()).collect();
            Count { value: slice.size.value.saturating_sub(read.len()), ..slice.size }
        };
        let any = &|_: &Task| true;
        let unread = Unread {
            held: unread(&held, ranges::held, any),
            submitted: unread(&submitted, ranges::submitted, any),
            disputed: unread(&disputed, ranges::disputed, any),
            asking: unread(&asking, ranges::asking, any),
            dead_ended: unread(&dead_ended, ranges::dead_ended, any),
            leased: unread(&leased, ranges::leased, any),
            unstaffed: unread(&unstaffed, ranges::claimable, &|task| !task.staffing_obstacles(&members).is_empty()),
            ready: unread(&claimable, ranges::claimable, any) + unread(&delayed, ranges::delayed, any),
        };
        let lacks_waiters = !(has_all_neighbours && blocked.is_whole());
        Ok(Self { walk, members, landers, unread, blocked: blocked.size, lacks_waiters })
    }
}

/// A root is shown through one of its edges, so both ends have to be read. Returns whether that is now so for every
/// edge.
async fn add_neighbours(reader: &Reader<'_>, walk: &mut Walk, [dead_ended, unstarted]: [&Slice; 2]) -> Result<bool> {
    let read = |slice: &Slice| Vec::from_iter(slice.tasks().filter_map(|id| walk.tasks.get(&id)));
    let dead_end_of = |task: &&Task| task.unsatisfied().find(|edge| edge.is_dead_end)?.blocker().cloned();
    let mut wanted = Vec::from_iter(read(dead_ended).iter().filter_map(dead_end_of));
    wanted.extend(read(unstarted).iter().flat_map(|task| task.dependents.iter().take(DEPENDENTS_READ)).cloned());

    let waiters = walk.tasks.values().filter(|task| !task.is_terminal());
    let blockers = waiters.flat_map(Task::unsatisfied).filter_map(Dependency::blocker);
    let unread: BTreeSet<_> = blockers.filter(|id| !walk.tasks.contains_key(id)).cloned().collect();
    let fits = unread.len() <= BLOCKED_READ;
    wanted.extend(unread.into_iter().take(BLOCKED_READ));
    walk.add(reader, wanted).await?;
    Ok(fits)
}
