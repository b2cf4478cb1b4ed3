use crate::{
    commands::prelude::*,
    features::{additions, tasks},
};

/// Comment on a task. Its worker hears of it at the next heartbeat.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CommentOnTask {
    pub task_id: TaskId,
    /// The comment.
    pub text: Prose,
}

impl Command for CommentOnTask {
    const SPEC: Spec =
        Spec::new("tasks.comment", Post, "/tasks/{task_id}/comments", r#"$TASK --text "Keep the old URL working""#)
            .open_to_run_keys();
    type Outcome = Comment;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Comment> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        additions::count(tx, Addition::Comments, 1).await?;
        let comment = change.comment(&self.text, tx.caller.run.clone())?;
        tasks::save(tx, change);
        Ok(comment)
    }
}
