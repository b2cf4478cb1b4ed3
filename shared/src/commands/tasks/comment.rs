use crate::commands::prelude::*;

/// Comment on a task. Its worker hears of it at the next heartbeat.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CommentOnTask {
    task_id: TaskId,
    /// The comment.
    text: Prose,
}

impl Command for CommentOnTask {
    const SPEC: Spec =
        Spec::new("tasks.comment", Post, "/tasks/{task_id}/comments", r#"$TASK --text "Keep the old URL working""#);
    type Outcome = Comment;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Comment> {
        let mut change = tx.open(&self.task_id).await?;
        tx.count_additions(Addition::Comments, 1).await?;
        let comment = change.comment(&self.text, tx.caller.run.clone())?;
        tx.save(change);
        Ok(comment)
    }
}
