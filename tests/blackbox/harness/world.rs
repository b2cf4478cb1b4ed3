//! The Chorus that one scenario runs against.

use std::{env, sync::Arc, time::Duration};

use chorus_shared::{
    access::{Secret, bootstrap},
    background::reaper::{Reaped, reap},
    domain::{Task, TaskId, Time},
    engine::{AddressGuard, Clock, Engine, ManualClock, Settings, SystemClock},
    random_token,
    store::{Action, Expect, Record, Row, Table, Transaction, Write, keys},
};
use tempfile::TempDir;

use super::{support::Tap, *};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Sqlite,
    SqliteOverRpc,
    DynamoDb,
    Deployed,
}

impl Target {
    pub fn all() -> Vec<Self> {
        match env::var_os("CHORUS_TEST_URL") {
            Some(_) => vec![Self::Deployed],
            None => vec![Self::Sqlite, Self::SqliteOverRpc, Self::DynamoDb],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::SqliteOverRpc => "sqlite_rpc",
            Self::DynamoDb => "dynamodb",
            Self::Deployed => "deployed",
        }
    }

    pub fn can_run(self, case: &Case) -> bool {
        case.needs == Needs::Anywhere || self != Self::Deployed
    }
}

pub struct World {
    pub ring: String,
    pub admin: Actor,
    pub ann: Actor,
    pub bob: Actor,
    local: Option<Local>,
}

pub struct Local {
    pub engine: Arc<Engine>,
    pub table: Arc<Tap>,
    pub clock: Arc<ManualClock>,
    pub dynamo: Option<support::Dynamo>,
    pub folder: TempDir,
}

impl Local {
    async fn start(target: Target) -> Self {
        Self::open(target == Target::DynamoDb, TempDir::new().unwrap(), SystemClock.now()).await
    }

    pub async fn open(is_dynamo: bool, folder: TempDir, now: Time) -> Self {
        let clock = Arc::new(ManualClock::starting_at(now));
        let dynamo = if is_dynamo { Some(support::Dynamo::start(clock.clone()).await) } else { None };
        let table = Arc::new(Tap::on(match &dynamo {
            Some(dynamo) => Arc::new(dynamo.table().await),
            None => Arc::new(chorus::server::sqlite::SqliteTable::open(folder.path()).unwrap()),
        }));
        Self { engine: Self::engine(&table, &clock), table, clock, dynamo, folder }
    }

    /// Every row of the store that has `text` in it.
    pub async fn rows_with(&self, text: &str) -> Vec<Row> {
        let (mut found, mut after) = (Vec::new(), None);
        loop {
            let (rows, next) = self.table.scan(after.as_ref()).await.unwrap();
            found.extend(rows.into_iter().map(|(row, _)| row).filter(|row| row.data.contains(text)));
            after = next;
            if after.is_none() {
                return found;
            }
        }
    }

    /// Returns the URL and the admin's key.
    async fn set_up(&self) -> (String, String) {
        let secret = Secret::generate();
        bootstrap::set_up(&self.engine, &secret, false).await.unwrap();
        (support::serve(self.engine.clone()).await, secret.expose().to_owned())
    }

    fn engine(table: &Arc<Tap>, clock: &Arc<ManualClock>) -> Arc<Engine> {
        Arc::new(Engine::new(
            table.clone(),
            Settings {
                clock: clock.clone(),
                address_guard: AddressGuard { allows_private: true },
                ..Settings::default()
            },
        ))
    }
}

impl World {
    pub async fn start(target: Target) -> Self {
        let local = if target == Target::Deployed { None } else { Some(Local::start(target).await) };
        let (url, key) = match &local {
            None => (env::var("CHORUS_TEST_URL").unwrap(), env::var("CHORUS_TEST_KEY").unwrap()),
            Some(local) => local.set_up().await,
        };
        let ring = format!("r{}", &random_token()[..10]);
        let uses_rpc = target == Target::SqliteOverRpc;
        let admin = Actor { name: "admin".into(), key, url, ring: ring.clone(), http: support::http(), uses_rpc };
        admin.ok("rings.create", json!({"name": ring})).await;
        let (ann, bob) = join(member(&admin, "ann", json!({})), member(&admin, "bob", json!({}))).await;
        Self { ring, admin, ann, bob, local }
    }

    /// Another instance on the same kind of store, as its first set-up left it. It has only its admin.
    pub async fn fresh_twin(&self) -> Self {
        let local = Local::start(if self.local().dynamo.is_some() { Target::DynamoDb } else { Target::Sqlite }).await;
        let (url, key) = local.set_up().await;
        let admin = Actor { url, key, ..self.admin.clone() };
        Self { ring: "dev".into(), ann: admin.clone(), bob: admin.clone(), admin, local: Some(local) }
    }

    pub fn local(&self) -> &Local {
        self.local.as_ref().unwrap()
    }

    pub async fn member(&self, name: &str, fields: Value) -> Actor {
        member(&self.admin, name, fields).await
    }

    pub fn stage_for(&self, caller: &Actor) -> support::Stage {
        let [other, admin, client] =
            [&self.bob, &self.admin, caller].map(|actor| chorus::client::Client::new(&actor.url, &actor.key).unwrap());
        support::Stage { ring: self.ring.clone(), caller: client, caller_name: caller.name.clone(), other, admin }
    }

    /// A member of a new ring, and of no other.
    pub async fn outsider(&self) -> Actor {
        let ring = format!("{}-other", self.ring);
        self.admin.ok("rings.create", json!({"name": ring})).await;
        member(&Actor { ring, ..self.admin.clone() }, "eve", json!({})).await
    }

    /// The same caller on a second server, which shares only the store and the clock.
    pub async fn elsewhere(&self, actor: &Actor) -> Actor {
        match &self.local {
            Some(local) => {
                Actor { url: support::serve(Local::engine(&local.table, &local.clock)).await, ..actor.clone() }
            }
            None => actor.clone(),
        }
    }

    pub async fn on_default_settings(&self, actor: &Actor) -> Actor {
        let engine = Engine::new(self.local().table.clone(), Settings::default());
        Actor { url: support::serve(Arc::new(engine)).await, ..actor.clone() }
    }

    /// Starts what `chorus serve` runs beside its API. A deployment has its own.
    pub fn run_background(&self) {
        if let Some(local) = &self.local {
            tokio::spawn(chorus::server::background::start(local.engine.clone()).unwrap());
        }
    }

    pub async fn eventually(&self, is_done: impl AsyncFn() -> bool) {
        let deadline = tokio::time::Instant::now() + Duration::from_secs(180);
        while !is_done().await {
            assert!(tokio::time::Instant::now() < deadline, "it never happened");
            tokio::time::sleep(Duration::from_millis(if self.local.is_some() { 20 } else { 500 })).await;
        }
    }

    pub async fn pass(&self, seconds: u32) {
        match &self.local {
            Some(local) => local.clock.advance_millis(i64::from(seconds) * 1000),
            None => tokio::time::sleep(Duration::from_secs(seconds.into())).await,
        }
    }

    /// Waits until every function has dropped what it had cached of keys, identities and rings.
    pub async fn let_caches_expire(&self) {
        if self.local.is_none() {
            self.pass(5).await;
        }
    }

    pub async fn rows_with(&self, text: &str) -> Vec<Row> {
        self.local().rows_with(text).await
    }

    /// Changes a task's row behind the service's back.
    pub async fn rewrite(&self, task: &Value, change: impl FnOnce(&mut Value)) {
        let (table, key) = (&self.local().table, keys::task(&TaskId::from_text(task.as_str().unwrap())));
        let row = table.get(std::slice::from_ref(&key)).await.unwrap().remove(0);
        let placement = row.decode::<Task>().unwrap().placement(self.local().clock.now());
        let mut data = serde_json::from_str(&row.data).unwrap();
        change(&mut data);
        let action = Action::Put { version: 1, data: data.to_string(), placement };
        table.commit(Transaction::new(vec![Write { key, expect: Expect::Anything, action }]).unwrap()).await.unwrap();
    }

    /// Also lets DynamoDB expire rows.
    pub async fn reap(&self) -> Reaped {
        if let Some(dynamo) = &self.local().dynamo {
            dynamo.database.sweep_ttl().unwrap();
        }
        reap(&self.local().engine, Duration::from_secs(60)).await.unwrap()
    }

    /// Runs the reaper, or waits for its schedule, until `is_done`.
    pub async fn reap_until(&self, is_done: impl AsyncFn() -> bool) {
        for _ in 0..150 {
            if self.local.is_some() {
                self.reap().await;
            }
            if is_done().await {
                return;
            }
            self.pass(1).await;
        }
        panic!("the reaper didn't get to it");
    }
}

async fn member(admin: &Actor, name: &str, fields: Value) -> Actor {
    let name = format!("{name}-{}", admin.ring);
    let created = admin.ok("identities.create", with(json!({"name": name, "rings": [admin.ring]}), fields)).await;
    Actor { name, ..admin.with_key(&created["api_key"]) }
}
