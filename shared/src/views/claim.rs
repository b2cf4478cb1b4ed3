//! The reply to a claim.

use futures_util::future::try_join;

use super::{Context, RunView, TaskAndRun, TaskAndRunView, TaskView};
use crate::contract::prelude::*;

/// A claim, or the lack of one.
#[derive(Default, Serialize, Deserialize)]
pub struct Claimed {
    saved: Option<TaskAndRun>,
    /// What the context is built from. A replay lacks it, and reads the task afresh.
    #[serde(skip)]
    unsaved: Option<Box<Change>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Claim")]
pub struct ClaimedView {
    pub task: Option<TaskView>,
    pub run: Option<RunView>,
    pub context: Option<Context>,
}

impl Claimed {
    pub fn save(tx: &mut Tx<'_>, change: Change) -> Self {
        Self { unsaved: Some(Box::new(change.clone())), saved: Some(TaskAndRun::save(tx, change, None)) }
    }
}

impl Outcome for Claimed {
    type View = ClaimedView;

    fn is_void(&self) -> bool {
        self.saved.is_none()
    }

    async fn show(self, reader: &Reader<'_>) -> Result<ClaimedView> {
        let Some(saved) = self.saved else { return Ok(ClaimedView::default()) };
        let change = match self.unsaved {
            Some(change) => *change,
            None => reader.task(&saved.task.task.id).await?,
        };
        let (TaskAndRunView { task, run }, context) =
            try_join(saved.show(reader), Context::read(reader, &change)).await?;
        Ok(ClaimedView { task: Some(task), run, context: Some(context) })
    }
}
