//! The one commit loop: try, and try again with jitter for as long as the attempt loses races.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Caller, Engine, Tx};
use crate::{
    domain::{Code, Error, Result},
    store::{Key, TableError},
};

/// No try starts later than this after the first, which leaves room inside the gateway's 30 s.
pub(super) const PATIENCE: Duration = Duration::from_secs(24);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Why an attempt stopped short.
#[derive(Debug)]
pub enum Halt {
    Refused(Error),
    /// Something that it rests on has changed, so it has to be decided again.
    Raced,
}

pub type Step<T> = Result<T, Halt>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Refused(error)
    }
}

impl From<TableError> for Halt {
    fn from(error: TableError) -> Self {
        Halt::Refused(error.into())
    }
}

/// Loads through the `Tx`, decides, and commits it. It may be run many times, but commits at most once.
#[async_trait]
pub trait Attempt: Sync {
    type Done: Send;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Self::Done>;
}

impl Engine {
    /// Runs work that the server does by itself.
    pub async fn transact<A: Attempt>(&self, work: &A) -> Result<A::Done> {
        self.transact_as(&Caller::system(), None, work).await
    }

    /// `receipt` is where the request's receipt is, or will be.
    pub async fn transact_as<A: Attempt>(&self, caller: &Caller, receipt: Option<&Key>, work: &A) -> Result<A::Done> {
        let started = Instant::now();
        let mut losses = 0;
        loop {
            let mut tx = Tx::new(self, caller.clone(), receipt, started, losses);
            match work.attempt(&mut tx).await {
                Ok(done) => return Ok(done),
                Err(Halt::Refused(error)) if error.code.status() >= 500 || tx.refusal_stands().await? => {
                    return Err(error);
                }
                Err(Halt::Refused(_) | Halt::Raced) => {}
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
