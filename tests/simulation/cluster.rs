//! The servers, and calling them as a careful client does: again under the same id, until one answers.

use std::{panic::AssertUnwindSafe, sync::Arc};

use chorus_shared::{
    access::callers,
    catalog,
    domain::{Code, Time},
    engine::{AddressGuard, Clock, Engine, Entropy, Settings},
};
use futures_util::{FutureExt, future::join};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::Notify, time::Instant};

use crate::{
    dice::{Dice, Fault},
    model::Model,
    request::Request,
    store::{Link, Rows},
};

const SERVERS: usize = 3;
const SKEW_MILLIS: u64 = 1500;

tokio::task_local! {
    /// What a server is working on, which tells the model whose commit it sees.
    pub static REQUEST: Arc<Request>;
}

struct SkewedClock {
    origin: Instant,
    at_origin: Time,
}

impl Clock for SkewedClock {
    fn now(&self) -> Time {
        self.at_origin.plus_millis(self.origin.elapsed().as_millis() as i64)
    }
}

#[derive(Clone)]
struct Server {
    engine: Arc<Engine>,
    crashed: Arc<Notify>,
}

pub struct Cluster {
    pub dice: Dice,
    pub rows: Mutex<Rows>,
    pub model: Mutex<Model>,
    origin: Instant,
    servers: Mutex<[Option<Server>; SERVERS]>,
    failure: Mutex<Option<String>>,
    failed: Notify,
}

impl Cluster {
    pub fn new(dice: Dice) -> Arc<Self> {
        Arc::new(Self {
            dice,
            rows: Mutex::default(),
            model: Mutex::default(),
            origin: Instant::now(),
            servers: Mutex::default(),
            failure: Mutex::default(),
            failed: Notify::new(),
        })
    }

    /// Runs it alongside the rest. If it panics, the run has failed.
    pub fn spawn(self: &Arc<Self>, work: impl Future<Output = ()> + Send + 'static) -> tokio::task::JoinHandle<()> {
        let cluster = self.clone();
        tokio::spawn(AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
            if let Err(panic) = outcome {
                let message = panic.downcast_ref::<String>().cloned().unwrap_or_else(|| "a panic".into());
                cluster.failure.lock().get_or_insert(message);
                cluster.failed.notify_one();
            }
        }))
    }

    pub async fn failure(&self) -> Option<String> {
        self.failed.notified().await;
        self.failure.lock().clone()
    }

    pub fn crash(&self, server: usize) {
        self.servers.lock()[server].take().iter().for_each(|server| server.crashed.notify_waiters());
    }

    /// Servers point back at the cluster.
    pub fn shut_down(&self) {
        *self.servers.lock() = Default::default();
    }

    fn start(self: &Arc<Self>, server: usize) -> Server {
        let at_origin = Time::from_millis(1_900_000_000_000 + self.dice.below(2 * SKEW_MILLIS) as i64);
        let settings = Settings {
            clock: Arc::new(SkewedClock { origin: self.origin, at_origin }),
            entropy: Entropy::seeded(self.dice.below(u64::MAX)),
            address_guard: AddressGuard { allows_private: true },
            ..Settings::default()
        };
        let table = Arc::new(Link { cluster: self.clone(), server });
        Server { engine: Arc::new(Engine::new(table, settings)), crashed: Arc::default() }
    }

    /// None if the server crashed.
    pub async fn on_any_server<Work: Future>(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Engine>) -> Work,
    ) -> Option<Work::Output> {
        let number = self.dice.below(SERVERS as u64) as usize;
        let Server { engine, crashed } = self.servers.lock()[number].get_or_insert_with(|| self.start(number)).clone();
        tokio::select! {
            biased;
            () = crashed.notified() => None,
            outcome = work(engine) => Some(outcome),
        }
    }
}

#[derive(Clone)]
pub struct Client {
    pub cluster: Arc<Cluster>,
    pub name: &'static str,
    pub key: String,
    /// Its key is one that can die.
    pub may_be_refused: bool,
}

impl Client {
    /// None if it was refused.
    pub async fn call(&self, command: &'static str, mut input: Value) -> Option<Value> {
        let dice = &self.cluster.dice;
        let writes = catalog::find(command).unwrap().writes();
        if writes {
            input["transition_id"] = self.cluster.model.lock().unique("id").into();
        }
        let request = Arc::new(Request { caller: self.name, command, input });
        loop {
            let answer = if writes && dice.strikes(Fault::DoubledRequest) {
                let copy = async {
                    dice.pause(80).await;
                    self.send(&request).await
                };
                let (first, second) = join(self.send(&request), copy).await;
                first.or(second)
            } else {
                self.send(&request).await
            };
            match answer {
                Some(answer) if !dice.strikes(Fault::LostReply) => return answer,
                _ => dice.pause(400).await,
            }
        }
    }

    /// None if it is worth sending again.
    async fn send(&self, request: &Arc<Request>) -> Option<Option<Value>> {
        let Cluster { dice, model, .. } = &*self.cluster;
        let had_effect = model.lock().has_had_effect(request);
        let serve = |engine: Arc<Engine>| async move {
            let (caller, input) =
                (callers::authenticate(&engine, &self.key).await?, request.input.as_object().unwrap().clone());
            catalog::find(request.command).unwrap().call(&engine, &caller, input).await
        };
        let answer = match REQUEST.scope(request.clone(), self.cluster.on_any_server(serve)).await? {
            Ok(reply) => Some(serde_json::from_str(reply.get()).unwrap()),
            Err(error) if error.code == Code::StoreBusy => return None,
            Err(error) => {
                dice.meet(&error.code.to_string());
                dice.note(format_args!("{request} is refused: {error}"));
                let is_about_the_deleted = error.code.status() == 404 || error.code == Code::ResultDeleted;
                if (is_about_the_deleted && model.lock().has_deleted_any())
                    || (error.code.status() == 401 && self.may_be_refused)
                {
                    return Some(None);
                }
                // A worker names only runs that it has been given.
                let is_fair = [404, 409, 422].contains(&error.code.status()) && error.code != Code::RunNotFound;
                assert!(is_fair, "{request} gave {error}");
                None
            }
        };
        if had_effect {
            dice.meet("replay");
        }
        model.lock().check_answer(request, had_effect, answer.as_ref());
        Some(answer)
    }
}
