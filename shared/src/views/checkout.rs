use crate::contract::prelude::*;

/// The sandbox that a run works in.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Checkout")]
pub struct CheckoutView {
    pub id: CheckoutId,
    /// The run that made it or last reused it.
    pub run_id: RunId,
    pub task_id: TaskId,
    pub ring: Name,
    pub kind: CheckoutKind,
    pub state: CheckoutState,
    pub cleanup_owner: CleanupOwner,
    pub path: Option<Location>,
    pub host: Option<Label>,
    pub branch: Option<Label>,
    pub base_commit: Option<Label>,
    pub created_at: Time,
    pub updated_at: Time,
}

impl From<Checkout> for CheckoutView {
    fn from(checkout: Checkout) -> Self {
        Self {
            id: CheckoutId::of(&checkout.task, checkout.number),
            run_id: RunId::of(&checkout.task, checkout.attempt),
            task_id: checkout.task,
            ring: checkout.ring,
            kind: checkout.kind,
            state: checkout.state,
            cleanup_owner: checkout.cleanup_owner,
            path: checkout.path,
            host: checkout.host,
            branch: checkout.branch,
            base_commit: checkout.base_commit,
            created_at: checkout.created_at,
            updated_at: checkout.updated_at,
        }
    }
}

impl Outcome for Checkout {
    type View = CheckoutView;

    async fn show(self, _: &Reader<'_>) -> Result<CheckoutView> {
        Ok(self.into())
    }
}
