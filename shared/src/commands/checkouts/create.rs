use crate::{
    commands::prelude::*,
    features::{runs, tasks},
};

/// Record the sandbox of a run that you hold, or take over one that an earlier attempt left.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateCheckout {
    pub run_id: RunId,
    /// What it is. Required unless `reuse` is given.
    pub kind: Option<CheckoutKind>,
    /// A ready checkout of the same task.
    pub reuse: Option<CheckoutId>,
    #[serde(flatten)]
    pub fields: CheckoutFields,
}

impl Command for CreateCheckout {
    const SPEC: Spec = Spec::new(
        "checkouts.create",
        Post,
        "/runs/{run_id}/checkouts",
        "$RUN --kind git_worktree --path /srv/work/login --state ready",
    )
    .open_to_its_own_run_key();
    type Outcome = Checkout;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Checkout> {
        let (mut change, _) = runs::open(tx, &self.run_id).await?;
        let checkout = match (&self.reuse, self.kind) {
            (Some(id), kind) => {
                let checkout = runs::open_checkout(tx, &change, id).await?;
                checkout.require_kind(kind)?;
                change.reuse_checkout(checkout, &self.fields)?
            }
            (None, Some(kind)) => change.add_checkout(kind, &self.fields)?,
            (None, None) => return Err(Error::invalid("kind", "or `reuse` is required").into()),
        };
        tasks::save(tx, change);
        Ok(checkout)
    }
}
