//! What the cold-start benchmark compares a command function with: one GetItem, on the SDK's defaults.

use aws_sdk_dynamodb::{Client, types::AttributeValue};
use lambda_http::{Error, Request, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (client, table) = (&Client::new(&aws_config::load_from_env().await), &std::env::var("CHORUS_TABLE")?);
    lambda_http::run(service_fn(|_: Request| async move {
        let key = || AttributeValue::S("instance".into());
        let found = client.get_item().table_name(table).key("pk", key()).key("sk", key()).send().await?;
        Ok::<_, Error>(found.item.is_some().to_string())
    }))
    .await
}
