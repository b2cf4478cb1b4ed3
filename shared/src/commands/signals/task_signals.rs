//! The three commands for task signals, which only an import can bring in.

use crate::commands::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Lease {
    signal_id: SignalId,
    /// How long the claim lasts from now. Default: the server's setting, usually 15 minutes.
    #[schemars(range(min = 1, max = limits::LEASE_SECONDS))]
    lease_seconds: Option<u32>,
}

impl Lease {
    async fn apply(&self, tx: &mut Tx<'_>, rule: fn(&mut Signal, &Identity, Time) -> Result<()>) -> Step<SavedSignal> {
        let mut open = tx.open_signal(&self.signal_id).await?;
        let until =
            tx.engine.now().plus_seconds(self.lease_seconds.unwrap_or(tx.engine.settings.default_lease_seconds));
        rule(&mut open.signal, &tx.caller, until)?;
        Ok(tx.save_signal(open).into())
    }
}

/// Claim an imported task signal. `signals.ack` finishes it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimSignal {
    #[serde(flatten)]
    lease: Lease,
}

impl Command for ClaimSignal {
    const SPEC: Spec = Spec::new("signals.claim", Post, "/claim", "$SIGNAL --lease-seconds 15m");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedSignal> {
        self.lease.apply(tx, Signal::claim).await
    }
}

/// Extend your claim on an imported task signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExtendClaim {
    #[serde(flatten)]
    lease: Lease,
}

impl Command for ExtendClaim {
    const SPEC: Spec = Spec::new("signals.extend_claim", Post, "/claim/extend", "$SIGNAL --lease-seconds 15m");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedSignal> {
        self.lease.apply(tx, Signal::extend_claim).await
    }
}

/// Cancel an imported task signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CancelSignal {
    signal_id: SignalId,
}

impl Command for CancelSignal {
    const SPEC: Spec = Spec::new("signals.cancel", Post, "/claim/cancel", "$SIGNAL");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedSignal> {
        let mut open = tx.open_signal(&self.signal_id).await?;
        open.signal.cancel(&tx.caller)?;
        Ok(tx.save_signal(open).into())
    }
}
