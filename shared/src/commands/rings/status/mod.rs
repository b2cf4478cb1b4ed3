//! `rings.status`. Each kind of stuck task has an index range of its own, so none can hide behind a backlog.

use futures_util::future::try_join3;
use view::LISTED;
pub use view::{Counts, Item, LanderItem, PauseItem, RingStatus, RunnerItem};

use self::{lists::Lists, sample::Sample};
use crate::{commands::prelude::*, features::upgrade};

mod lists;
mod questions;
mod roots;
mod sample;
mod slice;
mod staffing;
mod view;

/// Show what in a ring needs a person, each with its age and the command that moves it on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetRingStatus {
    pub name: Name,
    /// Leave out `root_blockers`, which takes more reading.
    pub brief: Option<bool>,
}

impl Query for GetRingStatus {
    const SPEC: Spec = Spec::new("rings.status", Get, "/rings/{name}/status", "dev");
    type View = RingStatus;

    async fn read(self, reader: &Reader<'_>) -> Result<RingStatus> {
        let (ring, wants_roots) = (reader.current_ring(&self.name).await?, self.brief != Some(true));
        let (sample, (mut runners, mut runner_pauses), is_upgraded) = try_join3(
            Sample::read(reader, &ring.name, wants_roots),
            runners_and_pauses(reader, &ring.name),
            upgrade::is_finished(reader.engine),
        )
        .await?;
        let lists = Lists::of(reader, &sample);
        let (mut questions, question_count) = questions::of(reader, &sample, &ring.name).await?;
        let (root_blockers, has_more_roots) =
            if wants_roots { roots::of(&sample, reader.engine.now()) } else { Default::default() };

        let mut counts = lists.counts(&sample, question_count);
        // Until then, older tasks may be missing from these ranges.
        counts.questions.at_least |= !is_upgraded;
        counts.dead_ended.at_least |= !is_upgraded;

        let mut truncated = has_more_roots || runner_pauses.len() > LISTED;
        truncated |= runners.len() > LISTED;
        runner_pauses.truncate(LISTED);
        runners.truncate(LISTED);
        let Lists { mut holds, mut submitted, mut disputed, mut unstaffed, mut live_runs, mut waiting } = lists;
        for (list, count) in [
            (&mut holds, counts.holds),
            (&mut questions, counts.questions),
            (&mut submitted, counts.submitted),
            (&mut disputed, counts.disputed),
            (&mut unstaffed, counts.unstaffed),
            (&mut live_runs, counts.live_runs),
            (&mut waiting, counts.waiting),
        ] {
            list.sort_by_key(|item| item.since);
            list.truncate(LISTED);
            truncated |= count != Count::exactly(list.len());
        }
        lists::add_causes(reader, &sample, &mut holds).await?;
        Ok(RingStatus {
            ring: ring.name,
            paused: ring.paused,
            counts,
            runner_pauses,
            runners,
            landers: landers_at_work(sample.landers),
            holds,
            questions,
            submitted,
            disputed,
            root_blockers,
            unstaffed,
            live_runs,
            waiting,
            truncated,
        })
    }
}

async fn runners_and_pauses(reader: &Reader<'_>, ring: &Name) -> Result<(Vec<RunnerItem>, Vec<PauseItem>)> {
    let (now, mut runners, mut pauses) = (reader.engine.now(), Vec::new(), Vec::new());
    for report in reader.engine.store.query::<RunnerReport>(&ranges::runner_reports(ring)).await? {
        pauses.extend(report.pauses.into_iter().filter(|pause| pause.until > now).map(|pause| PauseItem {
            identity: report.identity.clone(),
            runner: report.runner.clone(),
            seconds_left: pause.until.seconds_since(now),
            pause,
        }));
        let presence = report.presence.filter(|_| report.present_until > now);
        runners.extend(presence.map(|presence| RunnerItem {
            identity: report.identity,
            runner: report.runner,
            presence,
        }));
    }
    pauses.sort_by_key(|item| item.pause.until);
    Ok((runners, pauses))
}

fn landers_at_work(reports: Vec<LanderReport>) -> Vec<LanderItem> {
    let at_work = reports.into_iter().filter(|report| !report.activity.repos.is_empty());
    let item = |LanderReport { identity, lander, activity, .. }| LanderItem {
        identity,
        lander,
        without_review: activity.without_review,
        testing: activity.testing.len(),
    };
    at_work.map(item).take(LISTED).collect()
}
