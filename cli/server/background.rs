//! What the stream, the queue and the schedule set off when Chorus is deployed.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::Result;
use chorus_shared::{
    background::{
        reaper::reap,
        relay::relay,
        sender::{Sender, TIMEOUT},
        sweep::{Until, queue_due, sweep_outbox},
    },
    engine::Engine,
};
use tokio::time::sleep;

use super::queue::{LocalQueue, note_failure};

const TICK: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(5);
const ALLOWANCE: Duration = Duration::from_secs(30);
const RELAYED_AT_ONCE: usize = 256;

/// Hears of commits from this call on, and works while the future is polled.
pub fn start(engine: Arc<Engine>) -> Result<impl Future<Output = Infallible>> {
    let queue = LocalQueue::new(engine.clone(), Sender::new(engine.settings.address_guard, TIMEOUT)?);
    let mut outbox = engine.watch_outbox();
    Ok(async move {
        let (engine, queue) = (&*engine, &queue);
        let relaying = async {
            loop {
                let mut keys = Vec::new();
                outbox.recv_many(&mut keys, RELAYED_AT_ONCE).await;
                note_failure("relay", relay(engine, queue, keys).await);
            }
        };
        let sweeping = async {
            let mut until = Until::Latest;
            loop {
                note_failure("sweep", sweep_outbox(engine, queue, until, ALLOWANCE).await);
                until = Until::Settled;
                sleep(SWEEP_EVERY).await;
            }
        };
        let reaping = async {
            loop {
                note_failure("due deliveries", queue_due(engine, queue, Duration::ZERO).await);
                note_failure("reaper", reap(engine, ALLOWANCE).await);
                sleep(TICK).await;
            }
        };
        tokio::select! {
            never = relaying => never,
            never = sweeping => never,
            never = reaping => never,
        }
    })
}
