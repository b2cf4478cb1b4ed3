//! The relay, the dispatcher and the reaper. `CHORUS_COMMAND` says which.

use std::time::Duration;

use chorus_functions::{
    setting,
    sqs::{SqsQueue, dispatch_batch},
    start,
};
use chorus_shared::{
    background::{
        reaper::reap,
        relay::relay,
        sender::{Sender, TIMEOUT},
        sweep::{Until, queue_due, sweep_outbox},
    },
    engine::Engine,
    store::{Key, dynamo::schema::key_attributes},
};
use lambda_runtime::{Error, LambdaEvent, run, service_fn};
use serde_json::Value;

/// Over before the schedule fires again.
const ALLOWANCE: Duration = Duration::from_secs(45);
/// Longer than an attempt takes, so that one under way is not sent twice.
const MESSAGE_HEAD_START: Duration = Duration::from_secs(20);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (engine, aws) = start().await?;
    engine.is_set_up().await?;
    let (engine, queue) = (&*engine, &SqsQueue::new(&aws, setting("CHORUS_QUEUE_URL")?));
    match setting("CHORUS_COMMAND")?.as_str() {
        // A failure fails the whole batch. Relaying a record twice does no harm.
        "relay" => {
            run(service_fn(|event: LambdaEvent<Value>| async move {
                relay(engine, queue, streamed_keys(&event.payload)).await.map_err(Error::from)
            }))
            .await
        }
        "dispatcher" => {
            let sender = &Sender::new(engine.settings.address_guard, TIMEOUT)?;
            run(service_fn(|event: LambdaEvent<_>| async move {
                Ok::<_, Error>(dispatch_batch(engine, sender, queue, event.payload).await)
            }))
            .await
        }
        "reaper" => run(service_fn(|_: LambdaEvent<Value>| on_schedule(engine, queue))).await,
        other => Err(format!("no background function is named `{other}`").into()),
    }
}

fn streamed_keys(event: &Value) -> Vec<Key> {
    let (partition, sort) = key_attributes(None);
    let key = |record: &Value| {
        let keys = &record["dynamodb"]["Keys"];
        Some(Key::new(keys[partition]["S"].as_str()?, keys[sort]["S"].as_str()?))
    };
    event["Records"].as_array().into_iter().flatten().filter_map(key).collect()
}

async fn on_schedule(engine: &Engine, queue: &SqsQueue) -> Result<(), Error> {
    let (reaped, swept, queued) = tokio::join!(
        reap(engine, ALLOWANCE),
        sweep_outbox(engine, queue, Until::Settled, ALLOWANCE),
        queue_due(engine, queue, MESSAGE_HEAD_START),
    );
    match swept.and(queued).and(reaped)?.failures {
        0 => tracing::info!(reaper_passes = 1, "passed"),
        failures => return Err(format!("{failures} chores failed and are left for the next pass").into()),
    }
    Ok(())
}
