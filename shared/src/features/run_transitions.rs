//! The one step for a run that starts or ends, whatever caused it: a claim, an ending, a review or an expired lease.
//!
//! Every change to a task is saved through `tasks::save`, which calls this. So whatever has to follow the number of
//! live runs belongs here.

use crate::{
    domain::{RunState, rules::RunTransition},
    engine::Tx,
};

pub(super) fn record(tx: &mut Tx<'_>, transition: RunTransition) {
    match transition {
        RunTransition::Started => tx.tally.claims += 1,
        RunTransition::Ended(state) => {
            tx.tally.endings += 1;
            tx.tally.reclaims += u32::from(state == RunState::Reclaimed);
        }
    }
}
