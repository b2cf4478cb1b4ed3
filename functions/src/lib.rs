//! What the Lambda entry points share.

pub mod aws;
pub mod sqs;

use std::{env, sync::Arc};

use aws_types::SdkConfig;
use chorus_shared::{
    engine::{Engine, Settings},
    logging,
    store::dynamo::DynamoTable,
};
use lambda_runtime::Error;
use tracing::Level;

pub fn setting(name: &str) -> Result<String, Error> {
    env::var(name).map_err(|error| format!("{name}: {error}").into())
}

pub async fn start() -> Result<(Arc<Engine>, SdkConfig), Error> {
    logging::start(Level::INFO)?;
    let aws = aws::from_environment()?;
    let table = DynamoTable::new(&aws, &setting("CHORUS_TABLE")?);
    Ok((Arc::new(Engine::new(Arc::new(table), Settings::from_environment()?)), aws))
}
