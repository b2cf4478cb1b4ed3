//! Limiting what a run's key can add to its ring, so that an agent in a loop can't flood it.

use crate::{
    domain::{ensure_at_most, limits::ADDITIONS_PER_RUN},
    engine::{Tx, TxResult},
    store::{Addition, Additions, keys},
};

/// It does nothing for a key that is not a run's.
pub async fn count(tx: &mut Tx<'_>, kind: Addition, added: usize) -> TxResult<()> {
    let Some(run) = tx.caller.run.clone().filter(|_| added > 0) else { return Ok(()) };
    let stored = tx.get::<Additions>(keys::additions(&run)).await?;
    let mut additions = stored.unwrap_or(Additions { run, counts: Default::default() });
    let count = additions.counts.entry(kind).or_default();
    *count += added;
    ensure_at_most(*count, ADDITIONS_PER_RUN, &format!("{kind} from one run"))?;
    tx.put(&additions);
    Ok(())
}
