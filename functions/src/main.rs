//! The one artifact behind every Lambda function. `CHORUS_COMMAND` says which of them this process is.

mod gateway;

use std::{env, sync::Arc, time::Duration};

use chorus_core::{
    background::reaper::reap,
    engine::{Engine, Settings},
    logging,
    store::dynamo::DynamoTable,
    transport::Route,
};
use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde_json::Value;
use tracing::{Instrument, Level};

/// Well inside the function's timeout, and over before the schedule fires again.
const REAPER_ALLOWANCE: Duration = Duration::from_secs(45);

fn setting(name: &str) -> Result<String, Error> {
    env::var(name).map_err(|error| format!("{name}: {error}").into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    logging::start(Level::INFO)?;
    let table = DynamoTable::new(&aws_config::load_from_env().await, &setting("CHORUS_TABLE")?);
    let engine = Arc::new(Engine::new(Arc::new(table), Settings::from_environment()?));
    match setting("CHORUS_COMMAND")?.as_str() {
        "reaper" => lambda_runtime::run(service_fn(|event| on_schedule(&engine, event))).await,
        name => {
            gateway::serve(engine, Route::named(name).ok_or_else(|| format!("no command is named `{name}`"))?).await
        }
    }
}

async fn on_schedule(engine: &Engine, event: LambdaEvent<Value>) -> Result<(), Error> {
    engine.is_set_up().await?;
    let span = tracing::error_span!("request", request_id = event.context.request_id);
    match reap(engine, REAPER_ALLOWANCE).instrument(span).await?.failures {
        0 => Ok(()),
        failures => Err(format!("{failures} chores failed and are left for the next pass").into()),
    }
}
