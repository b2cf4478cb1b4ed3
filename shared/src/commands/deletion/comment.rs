use super::Deleted;
use crate::{
    commands::prelude::*,
    features::{redaction, tasks, upgrade},
};

/// Delete a comment for good.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteComment {
    pub comment_id: CommentId,
}

impl Command for DeleteComment {
    const SPEC: Spec =
        Spec::new("tasks.comments.delete", Delete, "/comments/{comment_id}", "$COMMENT").admin_only().destructive();
    type Outcome = Deleted;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Deleted> {
        upgrade::require_finished(tx.engine).await?;
        let missing = || self.comment_id.not_found();
        let (task, number) = self.comment_id.parts().ok_or_else(missing)?;
        let change = tasks::open_or(tx, &task, missing).await?;
        let comment = tx.get::<Comment>(keys::comment(&task, number)).await?.ok_or_else(missing)?;
        redaction::delete_comment(tx, change, &comment).await?;
        Ok(Deleted { deleted: self.comment_id.to_string() })
    }
}
