//! What scheduled functions do when Chorus is deployed.

use std::{convert::Infallible, time::Duration};

use chorus_core::{background::reaper::reap, engine::Engine};

const TICK: Duration = Duration::from_secs(1);
const REAPER_ALLOWANCE: Duration = Duration::from_secs(30);

pub async fn run(engine: &Engine) -> Infallible {
    loop {
        if let Err(error) = reap(engine, REAPER_ALLOWANCE).await {
            tracing::warn!(%error, "the reaper will try again");
        }
        tokio::time::sleep(TICK).await;
    }
}
