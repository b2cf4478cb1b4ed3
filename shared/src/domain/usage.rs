//! What runs have spent, in tokens and dollars.
//!
//! A worker reports its run's totals so far, so a repeated report counts once. Dollars that no one reported are
//! unknown, which is not the same as zero.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    Label, Location, Name, RunId, Time,
    limits::{RUN_DOLLARS, RUN_TOKENS},
};

// Kept in millionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(inline, with = "f64", extend("x-chorus" = "dollars", "minimum" = 0))]
pub struct Dollars(u64);

impl Dollars {
    const MILLIONTHS: f64 = 1e6;

    /// None unless `amount` is one that a single run may report.
    pub fn of_run(amount: f64) -> Option<Self> {
        (0.0..=f64::from(RUN_DOLLARS)).contains(&amount).then(|| Self::rounded(amount))
    }

    fn rounded(amount: f64) -> Self {
        Self((amount * Self::MILLIONTHS).round() as u64)
    }

    pub fn amount(self) -> f64 {
        self.0 as f64 / Self::MILLIONTHS
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if self.amount() < 1.0 { 4 } else { 2 };
        write!(formatter, "${:.decimals$}", self.amount())
    }
}

impl Serialize for Dollars {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.amount())
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // With serde_json's arbitrary precision, only `Number` can read a fraction inside a flattened struct.
        let amount = serde_json::Number::deserialize(deserializer)?.as_f64();
        amount.map(Self::rounded).ok_or_else(|| de::Error::custom("is not an amount of dollars"))
    }
}

/// What one run has spent so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// Input tokens, without those that were read from a cache.
    #[schemars(range(max = RUN_TOKENS))]
    pub input_tokens: u64,
    #[schemars(range(max = RUN_TOKENS))]
    pub cached_input_tokens: u64,
    #[schemars(range(max = RUN_TOKENS))]
    pub output_tokens: u64,
    /// The agent's own figure. Null if it gives none.
    pub cost_usd: Option<Dollars>,
    pub model: Option<Label>,
}

impl Usage {
    /// The higher of each figure. Reports can arrive out of order, and spending never falls.
    pub fn at_least(&self, other: &Usage) -> Usage {
        self.combined(other, u64::max)
    }

    pub fn plus(&self, other: &Usage) -> Usage {
        self.combined(other, u64::saturating_add)
    }

    /// What has been spent since the totals were `earlier`.
    pub fn since(&self, earlier: &Usage) -> Usage {
        let difference = earlier.combined(self, |earlier, now| now.saturating_sub(earlier));
        Usage { cost_usd: self.cost_usd.and(difference.cost_usd), ..difference }
    }

    fn combined(&self, later: &Usage, combine: fn(u64, u64) -> u64) -> Usage {
        let millionths = |usage: &Usage| usage.cost_usd.unwrap_or_default().0;
        let cost = Dollars(combine(millionths(self), millionths(later)));
        Usage {
            input_tokens: combine(self.input_tokens, later.input_tokens),
            cached_input_tokens: combine(self.cached_input_tokens, later.cached_input_tokens),
            output_tokens: combine(self.output_tokens, later.output_tokens),
            cost_usd: self.cost_usd.or(later.cost_usd).and(Some(cost)),
            model: later.model.clone().or_else(|| self.model.clone()),
        }
    }
}

/// The sum of several runs' usage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageTotal {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    /// The sum of the dollars that were reported. Null if no run reported any.
    pub cost_usd: Option<Dollars>,
    /// How many runs reported usage.
    pub runs: u32,
    /// How many of them reported no dollars. Unless this is 0, the true cost is more than `cost_usd`.
    pub runs_without_cost: u32,
}

impl UsageTotal {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.cached_input_tokens + self.output_tokens
    }

    /// A cost that no agent reported is unknown, never zero.
    pub fn cost_in_words(&self) -> String {
        match (self.cost_usd, self.runs_without_cost) {
            (None, _) => "unknown".to_owned(),
            (Some(cost), 0) => cost.to_string(),
            (Some(cost), unknown) => format!("at least {cost} ({unknown} unknown)"),
        }
    }

    /// As part of a sentence.
    pub fn in_words(&self) -> String {
        format!("{} tokens, cost {}", self.tokens(), self.cost_in_words())
    }

    pub fn plus(self, other: UsageTotal) -> UsageTotal {
        let costs = self.cost_usd.into_iter().chain(other.cost_usd);
        UsageTotal {
            input_tokens: self.input_tokens + other.input_tokens,
            cached_input_tokens: self.cached_input_tokens + other.cached_input_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            cost_usd: costs.reduce(|Dollars(one), Dollars(other)| Dollars(one + other)),
            runs: self.runs + other.runs,
            runs_without_cost: self.runs_without_cost + other.runs_without_cost,
        }
    }

    /// Counts a run's usage. `counted` is what this total already holds of the same run.
    pub fn count(&mut self, usage: &Usage, counted: Option<&Usage>) {
        let added = counted.map_or_else(|| usage.clone(), |counted| usage.since(counted));
        self.input_tokens += added.input_tokens;
        self.cached_input_tokens += added.cached_input_tokens;
        self.output_tokens += added.output_tokens;
        if let Some(Dollars(millionths)) = added.cost_usd {
            self.cost_usd.get_or_insert_default().0 += millionths;
        }
        self.runs += u32::from(counted.is_none());
        self.runs_without_cost += u32::from(usage.cost_usd.is_none());
        self.runs_without_cost -= u32::from(counted.is_some_and(|counted| counted.cost_usd.is_none()));
    }
}

/// A run's entry in its ring's ledger, with everything that `usage.get` can group it by.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LedgerEntry {
    pub ring: Name,
    pub run: RunId,
    pub started_at: Time,
    pub identity: Name,
    pub agent: Option<Label>,
    pub repo: Option<Location>,
    pub plan: Option<Label>,
    pub usage: Usage,
}
