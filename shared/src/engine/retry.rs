//! The one commit loop: try, and try again with jitter for as long as the work loses races.

use std::time::Duration;

use tokio::time::Instant;

use super::{Caller, Engine, Tx, TxError, UnitOfWork};
use crate::{
    domain::{Code, Result},
    store::Key,
};

/// No try starts later than this after the first, which leaves room inside the gateway's 30 s.
pub(crate) const PATIENCE: Duration = Duration::from_secs(24);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

impl Engine {
    /// Runs work that the server does by itself.
    pub async fn transact<A: UnitOfWork + ?Sized>(&self, work: &A) -> Result<A::Output> {
        self.transact_as(&Caller::system(), None, work).await
    }

    /// `receipt` is where the request's receipt is, or will be.
    pub async fn transact_as<A: UnitOfWork + ?Sized>(
        &self,
        caller: &Caller,
        receipt: Option<&Key>,
        work: &A,
    ) -> Result<A::Output> {
        let started = Instant::now();
        let mut losses = 0;
        loop {
            let mut tx = Tx::new(self, caller.clone(), receipt, started, losses);
            match work.run(&mut tx).await {
                Ok(done) => return Ok(done),
                Err(TxError::Refused(error)) if error.code.status() >= 500 || tx.refusal_stands().await? => {
                    return Err(error);
                }
                Err(TxError::Refused(_) | TxError::LostRace) => {}
            }
            // A commit takes longer the more writers there are, so it is the measure of how far to spread out.
            let unit = tx.commit_time.max(Duration::from_millis(1));
            drop(tx);
            if started.elapsed() > PATIENCE {
                tracing::warn!(losses, "gave up after losing every race");
                return Err(Code::StoreBusy.because("too many writers at once; retry under the same `transition_id`"));
            }
            if losses > 0 {
                let ceiling = (unit * (1 << losses.min(7))).min(LONGEST_PAUSE);
                tokio::time::sleep(ceiling.mul_f64(self.settings.entropy.fraction())).await;
            }
            losses += 1;
        }
    }
}
