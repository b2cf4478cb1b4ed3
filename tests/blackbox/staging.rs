//! What a transaction sees of its own writes.

use async_trait::async_trait;
use chorus_shared::{
    domain::{Prose, TaskId},
    engine::{Tx, TxResult, UnitOfWork},
    features::tasks,
};

use crate::harness::*;

cases! { Local: [two_changes_to_one_row_in_one_transaction_both_count] }

struct CommentTwice(TaskId);

#[async_trait]
impl UnitOfWork for CommentTwice {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        for text in ["first", "second"] {
            let mut change = tasks::open(tx, &self.0).await?;
            change.comment(&Prose(text.into()), None)?;
            tasks::save(tx, change);
        }
        tx.commit().await
    }
}

async fn two_changes_to_one_row_in_one_transaction_both_count(world: &World) {
    let (ann, task) = (&world.ann, world.ann.create(json!({})).await);
    world.local().engine.transact(&CommentTwice(TaskId::from_text(task.as_str().unwrap()))).await.unwrap();
    let comments = ann.all("tasks.comments.list", json!({"task_id": task})).await;
    assert_eq!(pluck(&comments, "text"), json!(["first", "second"]));
    assert_eq!(ann.event_kinds(&task).await, json!(["task.created", "task.commented", "task.commented"]));
}
