//! Limiting what a run's key can add to its ring, so that an agent in a loop can't flood it.

use super::{Step, Tx};
use crate::{
    domain::{ensure_at_most, limits::ADDITIONS_PER_RUN},
    store::{Addition, Additions, keys},
};

impl Tx<'_> {
    /// Call it at most once in a transaction. It does nothing for a key that is not a run's.
    pub async fn count_additions(&mut self, kind: Addition, added: usize) -> Step<()> {
        let Some(run) = self.caller.run.clone().filter(|_| added > 0) else { return Ok(()) };
        let stored = self.get::<Additions>(keys::additions(&run)).await?;
        let mut additions = stored.unwrap_or(Additions { run, counts: Default::default() });
        let count = additions.counts.entry(kind).or_default();
        *count += added;
        ensure_at_most(*count, ADDITIONS_PER_RUN, &format!("{kind} from one run"))?;
        self.put(&additions);
        Ok(())
    }
}
