use crate::commands::prelude::*;

/// Change a checkout, or record that it has been removed.
///
/// While a run is using it, only that run's holder may. After that, any member of the ring may release it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateCheckout {
    pub checkout_id: CheckoutId,
    #[serde(flatten)]
    pub fields: CheckoutFields,
}

impl Command for UpdateCheckout {
    const SPEC: Spec = Spec::new("checkouts.update", Patch, "/checkouts/{checkout_id}", "$CHECKOUT --state released");
    type Outcome = Checkout;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Checkout> {
        let missing = || self.checkout_id.not_found();
        let (task, _) = self.checkout_id.parts().ok_or_else(missing)?;
        let mut change = tx.open_or(&task, missing).await?;
        let checkout = tx.checkout(&change, &self.checkout_id).await?;
        if let Some(run) =
            change.task.run.as_ref().filter(|run| run.attempt == checkout.attempt && checkout.state.is_live())
        {
            run.require_holder(&tx.caller)?;
        } else if checkout.state == CheckoutState::Ready && self.fields.state == Some(CheckoutState::InUse) {
            // Its run is over. A later one takes it with `reuse`, and a zombie doesn't take it at all.
            tx.fence(&change, checkout.attempt).await?;
        }
        let checkout = change.update_checkout(checkout, &self.fields)?;
        tx.save(change);
        Ok(checkout)
    }
}
