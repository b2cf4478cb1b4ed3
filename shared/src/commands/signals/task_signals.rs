//! The three commands for task signals, which only an import can bring in.

use crate::{commands::prelude::*, features::signals};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub signal_id: SignalId,
    /// How long the claim lasts from now. Default: the server's setting, usually 15 minutes.
    #[schemars(range(min = 1, max = limits::LEASE_SECONDS))]
    pub lease_seconds: Option<u32>,
}

impl Lease {
    async fn apply(
        &self,
        tx: &mut Tx<'_>,
        rule: fn(&mut Signal, &Identity, Time) -> Result<()>,
    ) -> TxResult<SavedSignal> {
        let mut open = signals::open(tx, &self.signal_id).await?;
        let until =
            tx.engine.now().plus_seconds(self.lease_seconds.unwrap_or(tx.engine.settings.default_lease_seconds));
        rule(&mut open.signal, &tx.caller, until)?;
        Ok(signals::save(tx, open).into())
    }
}

/// Claim an imported task signal. `signals.ack` finishes it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimSignal {
    #[serde(flatten)]
    pub lease: Lease,
}

impl Command for ClaimSignal {
    const SPEC: Spec = Spec::new("signals.claim", Post, "/claim", "$SIGNAL --lease-seconds 15m");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        self.lease.apply(tx, Signal::claim).await
    }
}

/// Extend your claim on an imported task signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExtendClaim {
    #[serde(flatten)]
    pub lease: Lease,
}

impl Command for ExtendClaim {
    const SPEC: Spec = Spec::new("signals.extend_claim", Post, "/claim/extend", "$SIGNAL --lease-seconds 15m");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        self.lease.apply(tx, Signal::extend_claim).await
    }
}

/// Cancel an imported task signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CancelSignal {
    pub signal_id: SignalId,
}

impl Command for CancelSignal {
    const SPEC: Spec = Spec::new("signals.cancel", Post, "/claim/cancel", "$SIGNAL");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        let mut open = signals::open(tx, &self.signal_id).await?;
        open.signal.cancel(&tx.caller)?;
        Ok(signals::save(tx, open).into())
    }
}
