use crate::commands::prelude::*;

/// The sandbox that a run works in.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Checkout")]
pub struct CheckoutView {
    id: CheckoutId,
    /// The run that made it or last reused it.
    run_id: RunId,
    task_id: TaskId,
    ring: Name,
    kind: CheckoutKind,
    state: CheckoutState,
    cleanup_owner: CleanupOwner,
    path: Option<Location>,
    host: Option<Label>,
    branch: Option<Label>,
    base_commit: Option<Label>,
    created_at: Time,
    updated_at: Time,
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
