//! Stores and servers on loopback, for tests and benchmarks.
#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

pub mod github;
mod process;
mod receiver;
mod samples;
mod tap;

use std::sync::Arc;

use aws_config::SdkConfig;
use aws_sdk_dynamodb::config::Credentials;
use chorus_shared::{
    engine::{Clock, Engine, SystemClock},
    store::dynamo::DynamoTable,
};
pub use process::{Home, Server, aws_variables, peak_megabytes};
pub use receiver::{Manner, Received, Receiver};
pub use samples::Stage;
pub use tap::{Calls, Tap};
use tokio::net::TcpListener;

pub async fn loopback() -> (TcpListener, String) {
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([])
        .build()
        .unwrap()
}

/// Returns its URL.
pub async fn serve(engine: Arc<Engine>) -> String {
    let (socket, url) = loopback().await;
    tokio::spawn(chorus::server::listen(socket, engine, std::future::pending()));
    url
}

struct EmulatorClock(Arc<dyn Clock>);

impl dynoxide::storage_backend::Clock for EmulatorClock {
    fn now_unix_secs(&self) -> u64 {
        self.now_unix_secs_f64() as u64
    }

    fn now_unix_secs_f64(&self) -> f64 {
        self.0.now().millis() as f64 / 1000.0
    }
}

/// An empty DynamoDB emulator.
pub struct Dynamo {
    pub url: String,
    pub database: dynoxide::Database,
}

impl Dynamo {
    pub async fn start(clock: Arc<dyn Clock>) -> Self {
        let (socket, url) = loopback().await;
        let database = dynoxide::Database::memory_with_clock(Arc::new(EmulatorClock(clock))).unwrap();
        tokio::spawn(dynoxide::server::serve_on(socket, database.clone()));
        Self { url, database }
    }

    pub async fn table(&self) -> DynamoTable {
        let table = DynamoTable::new(&aws_at(&self.url), "chorus");
        table.create().await.unwrap();
        table
    }
}

pub async fn dynamo() -> Dynamo {
    Dynamo::start(Arc::new(SystemClock)).await
}

/// Settings that come from neither the environment nor a profile, so they can't lead to AWS.
pub fn aws_at(endpoint: &str) -> SdkConfig {
    let credentials = Credentials::new("test", "test", None, None, "tests");
    chorus_functions::aws::config("us-east-1".into(), credentials, Some(endpoint.into())).unwrap()
}
