use crate::{commands::prelude::*, views::advice::hold_causes};

/// Say why a task is not being picked up.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExplainTask {
    pub task_id: TaskId,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    /// True when nothing stands in the way.
    pub claimable: bool,
    pub reasons: Vec<Obstacle>,
}

const NAMED_ROOTS: usize = 100;

impl Query for ExplainTask {
    const SPEC: Spec = Spec::new("tasks.explain", Get, "/tasks/{task_id}/explain", "$TASK").open_to_run_keys();
    type View = Explanation;

    async fn read(self, reader: &Reader<'_>) -> Result<Explanation> {
        let Change { task, now, .. } = reader.task(&self.task_id).await?;
        let ring = reader.current_ring(&task.ring).await?;
        let mut identities = Vec::new();
        if task.has_requirements() {
            identities = reader.engine.store.query(&ranges::identities()).await?;
        }
        let claim = ClaimKind::ByAnyOf { identities: &identities, reader: &reader.caller.name };
        let mut reasons = task.obstacles(&ring, claim, now);
        if let Some(run) = task.run.as_ref().filter(|run| run.is_submitted()) {
            let landers =
                if task.awaiting_landing().is_some() { reader.landers(&task.ring).await? } else { Vec::new() };
            let messages = match task.standing(&landers) {
                Some(standing) => vec![format!("its patch has to be merged. Where it stands: {}", standing.words)],
                None => completion_gaps(&task, run).into_iter().map(|gap| gap.message).collect(),
            };
            reasons.extend(messages.into_iter().map(|message| ObstacleCode::Submitted.because(message)));
            let ignored = run.deliveries.iter().flat_map(|delivery| &delivery.ignored_reviews);
            reasons.extend(ignored.map(|review| ObstacleCode::Submitted.because(review.explanation())));
        }

        if let Some(cause) = hold_causes(reader, &Vec::from_iter(task.hold.map(|_| &task))).await?.remove(&task.id) {
            reasons
                .iter_mut()
                .filter(|reason| reason.code == ObstacleCode::Held)
                .for_each(|reason| reason.message += &format!(". Its last run: {cause}"));
        }

        let (id, is_held) = (task.id.clone(), task.hold.is_some());
        let mut walk = Walk::from([task]);
        walk.follow_waits(reader).await?;
        let roots = walk.roots();
        if !roots.is_empty() {
            reasons.retain(|reason| reason.code != ObstacleCode::Blocked);
            let repeats_the_hold =
                |root: &&Root<'_>| is_held && root.waiter.id == id && root.dependency.on.approval_id().is_some();
            reasons.extend(roots.iter().filter(|root| !repeats_the_hold(root)).take(NAMED_ROOTS).map(root_obstacle));
        }
        if walk.is_cut_short || roots.len() > NAMED_ROOTS {
            reasons.push(ObstacleCode::Blocked.because("it waits on more than can be listed here".into()));
        }
        Ok(Explanation { claimable: reasons.is_empty(), reasons })
    }
}

fn root_obstacle(root: &Root<'_>) -> Obstacle {
    let (state, command) = root.advice();
    let task = root.blocker.unwrap_or(root.waiter);
    ObstacleCode::Blocked.because(format!(
        "at the root, {} ({}) is {state}; try `{command}`",
        task.id,
        excerpt(&task.title.0)
    ))
}
