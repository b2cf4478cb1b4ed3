use crate::commands::prelude::*;

/// List a task's comments, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListComments {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CommentPage {
    pub comments: Vec<CommentView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListComments {
    const SPEC: Spec = Spec::new("tasks.comments.list", Get, "/tasks/{task_id}/comments", "$TASK").open_to_run_keys();
    type View = CommentPage;

    async fn read(self, reader: &Reader<'_>) -> Result<CommentPage> {
        let count = reader.task(&self.task_id).await?.task.comments;
        let (numbers, _) = self.paging.numbers("comments", count, limits::PAGE_ROWS)?;
        let keys = numbers.iter().map(|number| keys::comment(&self.task_id, *number));
        let mut comments: Vec<Comment> = reader.engine.store.get_many(keys.collect()).await?;

        // A comment can't be read by itself, so the page ends early sooner than leave a text out.
        let mut bytes = 0;
        comments.retain(|comment| {
            bytes += comment.text.bytes();
            bytes <= limits::PAGE_TEXT_BYTES
        });
        let is_cut = bytes > limits::PAGE_TEXT_BYTES;
        let last = comments.last().filter(|_| is_cut).map(|comment| comment.number);
        // Deleted comments leave gaps in the numbers.
        let given = numbers.iter().position(|number| Some(*number) == last).map_or(numbers.len(), |at| at + 1);
        let (_, end) = self.paging.numbers("comments", count, given.max(1))?;
        let comments =
            reader.render(|texts| comments.iter().map(|comment| CommentView::new(comment, texts)).collect()).await?;
        Ok(CommentPage { comments, end })
    }
}
