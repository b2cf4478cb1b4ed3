use crate::commands::prelude::*;

/// Show what a delivery's commits change.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetDiff {
    pub delivery_id: DeliveryId,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DeliveryDiff")]
pub struct DiffView {
    pub delivery_id: DeliveryId,
    /// The content that this is the diff of. A review names it.
    pub revision: u32,
    pub head: Option<Label>,
    pub base_commit: Option<Label>,
    /// Null if its worker gave none for this head.
    pub diff: Option<Diff>,
}

impl Query for GetDiff {
    const SPEC: Spec =
        Spec::new("deliveries.diff", Get, "/deliveries/{delivery_id}/diff", "$DELIVERY").open_to_run_keys();
    type View = DiffView;

    async fn read(self, reader: &Reader<'_>) -> Result<DiffView> {
        let (task, _, delivery) = reader.delivery(&self.delivery_id).await?;
        let mut diff = None;
        if let Some(StoredDiff { parts, .. }) = delivery.present_diff() {
            let json =
                reader.render(|texts| String::from_iter(parts.iter().map(|part| texts.show(&task.id, part)))).await?;
            diff =
                Some(serde_json::from_str(&json).map_err(|_| Code::Internal.because("a stored diff can't be read"))?);
        }
        Ok(DiffView {
            delivery_id: self.delivery_id,
            revision: delivery.revision(),
            head: delivery.head().cloned(),
            base_commit: delivery.base_commit,
            diff,
        })
    }
}
