//! Stores and servers on loopback, for tests and benchmarks.
#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

mod process;
mod tap;

use std::sync::Arc;

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_dynamodb::config::{Credentials, SharedCredentialsProvider};
use chorus_core::{engine::Engine, store::dynamo::DynamoTable};
pub use process::{Home, Server};
pub use tap::{Calls, Tap};
use tokio::net::TcpListener;

pub async fn loopback() -> (TcpListener, String) {
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// Returns its URL.
pub async fn serve(engine: Arc<Engine>) -> String {
    let (socket, url) = loopback().await;
    tokio::spawn(chorus::server::listen(socket, engine, std::future::pending()));
    url
}

/// Starts an empty DynamoDB emulator, and returns its URL.
pub async fn dynamo_endpoint() -> String {
    let (socket, url) = loopback().await;
    tokio::spawn(dynoxide::server::serve_on(socket, dynoxide::Database::memory().unwrap()));
    url
}

/// Settings that come from neither the environment nor a profile, so they can't lead to AWS.
pub fn aws_at(endpoint: &str) -> SdkConfig {
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new("us-east-1"))
        .credentials_provider(SharedCredentialsProvider::new(Credentials::new("test", "test", None, None, "tests")))
        .endpoint_url(endpoint)
        .build()
}

pub async fn dynamo_table() -> DynamoTable {
    let table = DynamoTable::new(&aws_at(&dynamo_endpoint().await), "chorus");
    table.create().await.unwrap();
    table
}
