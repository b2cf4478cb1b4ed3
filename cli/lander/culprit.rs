//! Testing a batch, and halving one that fails until it is known how much of it can land.

use std::time::Duration;

use anyhow::Result;

use super::{Lander, base::Base, chain::Link};
use crate::machine::script::ScriptFailure;

/// A base that fails may do so because of the machine or the network, and that can pass.
const RETRY_BASE_AFTER: Duration = Duration::from_secs(300);

pub enum Finding {
    /// The first links pass together.
    Passes {
        count: usize,
    },
    /// The first link has failed twice, and the base has passed in between.
    FirstFails(ScriptFailure),
    BaseFails(ScriptFailure),
}

impl Lander {
    /// A patch is only blamed when it is first in line. Those ahead of it land first, and the next step finds it there.
    pub(super) async fn examine(&self, base: &Base, tip: &str, links: &[Link<'_>]) -> Result<Finding> {
        let passes =
            async |count: usize| anyhow::Ok(self.test(tip, &links[..count], &links[count - 1].commit).await?.is_none());
        let known_failure = links.iter().position(|link| self.tester.is_known_to_fail(&link.commit));
        if known_failure.is_none() && passes(links.len()).await? {
            return Ok(Finding::Passes { count: links.len() });
        }
        let (mut passing, mut failing) = (0, known_failure.map_or(links.len(), |position| position + 1));
        while passing + 1 < failing {
            let middle = usize::midpoint(passing, failing);
            if passes(middle).await? { passing = middle } else { failing = middle }
        }
        if passing > 0 {
            return Ok(Finding::Passes { count: passing });
        }
        self.blame_first_or_base(base, tip, &links[..1]).await
    }

    async fn blame_first_or_base(&self, base: &Base, tip: &str, first: &[Link<'_>]) -> Result<Finding> {
        // An earlier pass of the base is not enough, because the machine may have broken since.
        let is_news = !self.tester.is_known_to_fail(tip);
        if !self.tester.has_failed_within(tip, RETRY_BASE_AFTER) {
            self.shift.display.say(&format!("Finding out whether {base} passes by itself."));
            self.tester.forget(tip);
        }
        if let Some(failure) = self.test(tip, &[], tip).await? {
            if is_news {
                self.shift.display.quote(&failure.output);
            }
            return Ok(Finding::BaseFails(failure));
        }
        self.tester.forget(&first[0].commit);
        let Some(failure) = self.test(tip, first, &first[0].commit).await? else {
            // The check has failed on something that passes, so its other failures prove nothing.
            self.tester.forget_failures();
            return Ok(Finding::Passes { count: 1 });
        };
        Ok(Finding::FirstFails(failure))
    }
}
