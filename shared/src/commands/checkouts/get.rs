use crate::commands::prelude::*;

/// Show a checkout.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetCheckout {
    pub checkout_id: CheckoutId,
}

impl Query for GetCheckout {
    const SPEC: Spec = Spec::new("checkouts.get", Get, "/checkouts/{checkout_id}", "$CHECKOUT").open_to_run_keys();
    type View = CheckoutView;

    async fn read(self, reader: &Reader<'_>) -> Result<CheckoutView> {
        let missing = || self.checkout_id.not_found();
        let (task, number) = self.checkout_id.parts().ok_or_else(missing)?;
        let checkout = match reader.task_or(&task, missing).await?.checkout(number) {
            Some(live) => live.clone(),
            None => reader.engine.store.get(keys::checkout(&task, number)).await?.ok_or_else(missing)?,
        };
        Ok(checkout.into())
    }
}
