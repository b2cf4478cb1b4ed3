use crate::{commands::prelude::*, store::Row};

/// List the checkouts of a run, or of a ring.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListCheckouts {
    /// The run whose checkouts to list.
    pub run_id: Option<RunId>,
    /// The ring whose checkouts to list, if no run is given.
    pub ring: Option<Name>,
    /// Only those in this state, such as `orphaned`.
    pub state: Option<CheckoutState>,
    /// Only those on this machine.
    pub host: Option<Label>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CheckoutPage {
    pub checkouts: Vec<CheckoutView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListCheckouts {
    const SPEC: Spec = Spec::new("checkouts.list", Get, "/checkouts", "--ring dev --state orphaned");
    type View = CheckoutPage;

    async fn read(self, reader: &Reader<'_>) -> Result<CheckoutPage> {
        let (source, run) = match (&self.run_id, &self.ring, self.state) {
            (Some(id), ..) => {
                let (task, attempt) = id.parts().ok_or_else(|| id.not_found())?;
                let change = reader.task_or(&task, || id.not_found()).await?;
                if !change.task.has_attempt(attempt) {
                    return Err(id.not_found());
                }
                (Source::Table(ranges::task_checkouts(&task)), Some((change, attempt)))
            }
            (None, Some(ring), state) => {
                reader.ring(ring).await?;
                let by_state = state.map(|state| Source::Index(Index::Status, ranges::checkouts_in(ring, state)));
                (by_state.unwrap_or_else(|| Source::Index(Index::Feed, ranges::checkouts(ring))), None)
            }
            (None, None, _) => return Err(Error::invalid("run_id", "or `ring` is required")),
        };
        let view = |row: &Row| {
            let stored: Checkout = row.decode()?;
            let checkout =
                run.as_ref().and_then(|(change, _)| change.checkout(stored.number)).cloned().unwrap_or(stored);
            let is_wanted = run.as_ref().is_none_or(|(_, attempt)| *attempt == checkout.attempt)
                && self.ring.as_ref().is_none_or(|ring| *ring == checkout.ring)
                && self.state.is_none_or(|state| state == checkout.state)
                && (self.host.is_none() || self.host == checkout.host);
            Ok(is_wanted.then(|| CheckoutView::from(checkout)))
        };
        let (checkouts, end) = self.paging.scan(&reader.engine.store, "checkouts", source, view).await?;
        Ok(CheckoutPage { checkouts, end })
    }
}
