use std::{cmp::Reverse, collections::BTreeMap};

use crate::commands::prelude::*;

/// Add up the tokens and dollars of the runs that started in a period.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetUsage {
    /// The ring whose runs to count.
    pub ring: Name,
    /// What to group them by. Default `day`. Days are in UTC.
    pub by: Option<Grouping>,
    /// When the period starts. Default: 30 days before it ends.
    pub since: Option<Time>,
    /// When the period ends. Default: now.
    pub until: Option<Time>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Day,
    Agent,
    Model,
    Repo,
    Plan,
    Identity,
}
display_as_wire_name!(Grouping);

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UsageReport {
    pub by: Grouping,
    pub since: Time,
    pub until: Time,
    /// Days in order; anything else with the most dollars first, then the most tokens.
    pub groups: Vec<UsageGroup>,
    pub total: UsageTotal,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UsageGroup {
    /// Null for the runs that have no agent, model, repo or plan.
    pub name: Option<String>,
    pub usage: UsageTotal,
}

const DEFAULT_PERIOD_MILLIS: i64 = 30 * 24 * 3600 * 1000;
const ENTRIES_PER_READ: usize = 5000;

impl Grouping {
    fn name_of(self, entry: &LedgerEntry) -> Option<String> {
        let text = |label: &Option<Label>| label.as_ref().map(|Label(text)| text.clone());
        match self {
            Grouping::Day => entry.started_at.to_string().split('T').next().map(str::to_owned),
            Grouping::Agent => text(&entry.agent),
            Grouping::Model => text(&entry.usage.model),
            Grouping::Repo => entry.repo.as_ref().map(|Location(repo)| repo.clone()),
            Grouping::Plan => text(&entry.plan),
            Grouping::Identity => Some(entry.identity.to_string()),
        }
    }
}

impl Query for GetUsage {
    const SPEC: Spec = Spec::new("usage.get", Get, "/usage", "--by model --since 7d");
    type View = UsageReport;

    async fn read(self, reader: &Reader<'_>) -> Result<UsageReport> {
        let ring = reader.ring(&self.ring).await?;
        let by = self.by.unwrap_or_default();
        let until = self.until.unwrap_or_else(|| reader.engine.now().plus_millis(1));
        let since = self.since.unwrap_or(until.plus_millis(-DEFAULT_PERIOD_MILLIS));
        if since > until {
            return Err(Error::invalid("since", format!("is after the end of the period, {until}")));
        }

        let (mut groups, mut total) = (BTreeMap::<_, UsageTotal>::new(), UsageTotal::default());
        let mut unread = ranges::ledger(&ring.name).between(since, until).first(ENTRIES_PER_READ);
        loop {
            let rows = reader.engine.store.query_rows(&unread).await?;
            for row in &rows {
                let entry: LedgerEntry = row.decode()?;
                groups.entry(by.name_of(&entry)).or_default().count(&entry.usage, None);
                total.count(&entry.usage, None);
            }
            ensure_at_most(total.runs as usize, limits::USAGE_RUNS, "runs a period (ask for a shorter one)")?;
            ensure_at_most(groups.len(), limits::USAGE_GROUPS, "groups a period (ask for a shorter one)")?;
            let Some(last) = rows.get(ENTRIES_PER_READ - 1) else { break };
            unread = unread.after(&last.key.sort);
        }

        let mut groups = Vec::from_iter(groups.into_iter().map(|(name, usage)| UsageGroup { name, usage }));
        if by != Grouping::Day {
            groups.sort_by_key(|UsageGroup { usage, .. }| {
                Reverse((usage.cost_usd, usage.input_tokens + usage.output_tokens))
            });
        }
        Ok(UsageReport { by, since, until, groups, total })
    }
}
