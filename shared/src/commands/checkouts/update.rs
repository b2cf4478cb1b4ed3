use crate::{
    commands::prelude::*,
    engine::TxError,
    features::{runs, tasks},
};

/// Change a checkout, or record that it has been removed.
///
/// While a run is using it, only that run's holder may. After that, any member of the ring may release it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateCheckout {
    pub checkout_id: CheckoutId,
    /// The run that you act for. Default: the one that made the checkout, so give it for a checkout that you reused.
    pub run_id: Option<RunId>,
    #[serde(flatten)]
    pub fields: CheckoutFields,
}

impl Command for UpdateCheckout {
    const SPEC: Spec = Spec::new("checkouts.update", Patch, "/checkouts/{checkout_id}", "$CHECKOUT --state released")
        .destructive()
        .open_to_its_own_run_key();
    type Outcome = Checkout;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Checkout> {
        let missing = || self.checkout_id.not_found();
        let (task, _) = self.checkout_id.parts().ok_or_else(missing)?;
        let mut change = tasks::open_or(tx, &task, missing).await?;
        let checkout = runs::open_checkout(tx, &change, &self.checkout_id).await?;
        let named = match self.run_id.as_ref().or(tx.caller.run.as_ref()) {
            Some(run) => Some(run.parts().filter(|(of, _)| *of == task).ok_or_else(|| run.not_found())?.1),
            None => None,
        };
        if let Some(attempt) = change.lease_needed_for(&checkout, named, &self.fields) {
            runs::fence(tx, &change, attempt).await.map_err(|stopped| hint_at_run_id(stopped, &checkout, named))?;
            if attempt != checkout.attempt {
                let message = "another run left this checkout; take it over with `checkouts.create` and `reuse`";
                return Err(Code::CheckoutInvalidTransition.because(message).into());
            }
        }
        let checkout = change.update_checkout(checkout, &self.fields)?;
        tasks::save(tx, change);
        Ok(checkout)
    }
}

fn hint_at_run_id(stopped: TxError, checkout: &Checkout, named: Option<u32>) -> TxError {
    match stopped {
        TxError::Refused(error) if named.is_none() && checkout.first_attempt.is_some() => {
            TxError::Refused(error.within("this checkout has been reused, and no `run_id` says which run you act for"))
        }
        other => other,
    }
}
