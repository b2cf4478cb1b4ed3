//! Many instances of the service on one table, as Lambda runs it, each called with no HTTP in between.

use std::sync::Arc;

use chorus::client::Client;
use chorus_shared::{
    access::{Secret, bootstrap, callers},
    catalog,
    engine::{Engine, Settings},
    random_token,
    store::Table,
};
use serde_json::Value;

use crate::support::{self, Tap};

pub struct Fleet {
    pub table: Arc<Tap>,
    pub secret: Secret,
}

pub struct Instance {
    engine: Engine,
    key: String,
}

impl Fleet {
    pub async fn on(table: impl Table + 'static) -> Self {
        let fleet = Self { table: Arc::new(Tap::on(Arc::new(table))), secret: Secret::generate() };
        bootstrap::set_up(&fleet.instance().engine, &fleet.secret, false).await.unwrap();
        fleet
    }

    pub async fn on_dynamodb() -> Self {
        Self::on(support::dynamo().await.table().await).await
    }

    pub fn instance(&self) -> Instance {
        Instance { engine: Engine::new(self.table.clone(), Settings::default()), key: self.secret.expose().into() }
    }

    /// Of a new instance, over REST.
    pub async fn client(&self) -> Client {
        Client::new(&support::serve(Arc::new(self.instance().engine)).await, self.secret.expose()).unwrap()
    }
}

impl Instance {
    pub async fn write(&self, command: &str, mut input: Value) -> Value {
        input["transition_id"] = random_token().into();
        let (caller, input) =
            (callers::authenticate(&self.engine, &self.key).await.unwrap(), input.as_object().unwrap().clone());
        let reply = catalog::find(command).unwrap().call(&self.engine, &caller, input).await.unwrap();
        serde_json::from_str(reply.get()).unwrap()
    }
}
