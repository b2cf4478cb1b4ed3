//! The signals of a legacy import. They keep their ids, senders and states, and are not announced again.

use std::collections::{BTreeMap, HashMap};

use super::legacy_ids::{ID_RULE, kept_id};
use crate::commands::{prelude::*, signals::emit::Extras};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LegacySignal {
    pub id: Label,
    pub signal_type: SignalType,
    pub content: Prose,
    pub urgency: Option<Urgency>,
    pub from_identity: Option<Name>,
    pub from_role: Option<Name>,
    #[serde(flatten)]
    pub to: Address,
    pub parent_id: Option<Label>,
    #[serde(flatten)]
    pub extras: Extras,
    pub delivery_state: Option<Routing>,
    pub task_status: Option<TaskStatus>,
    #[schemars(range(max = limits::FAILURES))]
    pub delivery_count: Option<u32>,
    pub claimed_by: Option<Name>,
    pub lease_expires_at: Option<Time>,
    pub created_at: Option<Time>,
}

fn signal_id(given: &Label) -> Option<SignalId> {
    kept_id(SignalId::PREFIX, &given.0).map(SignalId::from_text)
}

impl LegacySignal {
    fn adopt(&self, id: SignalId, importer: &Name, now: Time) -> Signal {
        let sender = (
            self.from_identity.as_ref().unwrap_or(importer).clone(),
            self.from_role.clone().unwrap_or_else(Name::default_role),
        );
        let signal = Signal::new(
            id,
            self.signal_type,
            self.content.0.clone(),
            sender,
            self.to.clone(),
            self.created_at.unwrap_or(now),
        );
        let (is_task, routing) =
            (self.signal_type == SignalType::Task, self.delivery_state.unwrap_or(Routing::Pending));
        let is_leased = is_task && routing == Routing::Leased;
        Signal {
            urgency: self.urgency.unwrap_or_default(),
            parent: self.parent_id.as_ref().and_then(signal_id),
            routing,
            is_imported: true,
            task_status: is_task
                .then(|| self.task_status.unwrap_or(if is_leased { TaskStatus::Claimed } else { TaskStatus::Open })),
            claimed_by: self.claimed_by.clone(),
            lease_expires_at: is_leased.then(|| self.lease_expires_at.unwrap_or(now)),
            delivery_count: self.delivery_count.unwrap_or(is_leased.into()),
            ..self.extras.added_to(signal)
        }
    }
}

/// Those that aren't here yet, oldest first.
pub async fn new_ones(tx: &Tx<'_>, given: &[LegacySignal]) -> Result<Vec<Signal>> {
    let (now, mut signals, mut parents) = (tx.engine.now(), Vec::new(), BTreeMap::new());
    for (position, old) in given.iter().enumerate() {
        if old.content.is_blank() {
            return Err(Error::invalid(&format!("signals[{position}].content"), "must not be blank"));
        }
        let id = signal_id(&old.id).filter(|id| !parents.contains_key(id));
        let mut signal = old.adopt(
            id.ok_or_else(|| Error::invalid(&format!("signals[{position}].id"), ID_RULE))?,
            &tx.caller.name,
            now,
        );
        signal.age(now);
        ensure_at_most(json_bytes(&signal), limits::ROW_BYTES - 4096, "bytes a signal")?;
        parents.insert(signal.id.clone(), signal.parent.clone());
        signals.push(signal);
    }

    let named = parents.keys().chain(parents.values().flatten());
    let stored: Vec<Signal> = tx.engine.store.find_many(named.map(keys::signal).collect()).await?;
    let mut threads: HashMap<_, _> = stored.iter().map(|signal| (signal.id.clone(), signal.thread().clone())).collect();
    signals.retain(|signal| !threads.contains_key(&signal.id));
    for signal in &mut signals {
        let mut path = vec![&signal.id];
        // The bound is for parents that go round in a ring.
        while let Some(Some(parent)) = path
            .last()
            .filter(|id| !threads.contains_key(**id) && path.len() <= given.len())
            .and_then(|id| parents.get(*id))
        {
            path.push(parent);
        }
        let root = threads.get(path[path.len() - 1]).unwrap_or(path[path.len() - 1]).clone();
        threads.extend(path.into_iter().map(|id| (id.clone(), root.clone())));
        signal.root = Some(root).filter(|root| *root != signal.id);
    }
    signals.sort_by_key(|signal| signal.created_at);
    Ok(signals)
}
