use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::{access::directory, commands::prelude::*, features::additions};

/// Send a signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Emit {
    /// What kind of thing it says. `task` is refused: work is made with `tasks.create`.
    pub signal_type: SignalType,
    /// What it says.
    pub content: Prose,
    #[serde(flatten)]
    pub envelope: Envelope,
    /// The signal that this one answers. With no address, the reply goes to that signal's ring, or else to its sender.
    pub parent_id: Option<SignalId>,
    #[serde(flatten)]
    pub extras: Extras,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    /// The role that you speak in, which you must fill.
    pub from_role: Name,
    /// If given, yourself.
    pub from_identity: Option<Name>,
    #[serde(flatten)]
    pub to: Address,
    /// From 0 to 1. Default 0.5. Inboxes are sorted by it.
    pub urgency: Option<Urgency>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Extras {
    /// Words to find it by.
    #[schemars(length(max = limits::SIGNAL_TAGS))]
    pub tags: Option<BTreeSet<Label>>,
    /// Links or paths that it is about.
    #[schemars(length(max = limits::SIGNAL_RESOURCES))]
    pub resources: Option<Vec<Location>>,
    /// Any JSON object of your own.
    pub metadata: Option<Metadata>,
    /// Data for the recipient, as a JSON object.
    pub payload: Option<Metadata>,
}

impl Extras {
    pub fn added_to(&self, signal: Signal) -> Signal {
        Signal {
            tags: self.tags.clone().unwrap_or_default(),
            resources: self.resources.clone().unwrap_or_default(),
            metadata: raw_json(&self.metadata),
            payload: raw_json(&self.payload),
            ..signal
        }
    }
}

impl Envelope {
    /// `field` is where the content came from.
    pub async fn to_signal(
        &self,
        tx: &Tx<'_>,
        signal_type: SignalType,
        field: &str,
        content: &Prose,
    ) -> Result<Signal> {
        let caller = &tx.caller;
        if content.is_blank() {
            return Err(Error::invalid(field, "must not be blank"));
        }
        caller.require_may_send_as(self.from_identity.as_ref(), &self.from_role)?;
        self.check_address(tx, signal_type).await?;
        let (id, sender) = (SignalId::new(tx.engine.unique()), (caller.name.clone(), self.from_role.clone()));
        let mut signal = Signal {
            urgency: self.urgency.unwrap_or_default(),
            from_run: caller.run.clone(),
            ..Signal::new(id, signal_type, content.0.clone(), sender, self.to.clone(), tx.engine.now())
        };
        if caller.run.is_some() {
            let left = || Code::Forbidden.because(format!("`{}` is no longer in this run's ring", caller.name));
            let ring = caller.ring_of_run().ok_or_else(left)?;
            confine(tx, &mut signal, ring).await?;
            if signal.to == Address::default() {
                signal.to.to_ring = Some(ring.clone());
            }
        }
        Ok(signal)
    }

    async fn check_address(&self, tx: &Tx<'_>, signal_type: SignalType) -> Result<()> {
        if let Some(ring) = &self.to.to_ring {
            directory::ring(tx.engine, &tx.caller, ring).await?;
        }
        if let Some(role) = &self.to.to_role {
            directory::role(tx.engine, role).await?;
        }
        let Some(name) = &self.to.to_identity else { return Ok(()) };
        directory::identity(tx.engine, name).await?;
        tx.caller.require_may_send_to(&self.to, signal_type)
    }
}

impl Emit {
    pub async fn draft(&self, tx: &Tx<'_>) -> Result<Signal> {
        let mut signal =
            self.extras.added_to(self.envelope.to_signal(tx, self.signal_type, "content", &self.content).await?);
        if let Some(id) = &self.parent_id {
            // A signal's thread never changes, so the commit needn't assert this read.
            let parent = tx.engine.store.get::<Signal>(keys::signal(id)).await?;
            let parent = parent.filter(|parent| parent.is_visible_to(&tx.caller)).ok_or_else(|| id.not_found())?;
            signal.root = Some(parent.thread().clone());
            signal.thread_task = parent.task.clone().or(parent.thread_task.clone());
            signal.parent = Some(parent.id.clone());
            if let Some(ring) = &parent.confined_to {
                confine(tx, &mut signal, ring).await?;
            } else if self.envelope.to == Address::default() && tx.caller.run.is_none() {
                signal.to = parent.address_for_reply(&tx.caller.name);
            }
        }
        Ok(signal)
    }
}

/// Keeps a signal that is about one ring's work inside that ring.
pub async fn confine(tx: &Tx<'_>, signal: &mut Signal, ring: &Name) -> Result<()> {
    if let Some(name) = &signal.to.to_identity {
        directory::member(tx.engine, "to_identity", name, ring).await?;
    }
    if signal.to.to_ring.as_ref().is_some_and(|other| other != ring) {
        return Err(Error::invalid("to_ring", format!("must be `{ring}`, since this is about that ring's work")));
    }
    signal.confined_to = Some(ring.clone());
    Ok(())
}

/// The one place that refuses a task signal, whichever way it came.
pub fn refuse_task(signal_type: Option<&Value>) -> Result<()> {
    if signal_type.is_some_and(|signal_type| signal_type == "task") {
        return Err(Code::LegacyTaskEmitRemoved
            .because("task signals can't be emitted; make work with `tasks.create` (`chorus_task_create`)"));
    }
    Ok(())
}

impl Command for Emit {
    const SPEC: Spec =
        Spec::new("signals.emit", Post, "/emit", r#"--type alert --content "The build is red" --to-ring dev"#)
            .open_to_run_keys();
    type Outcome = SavedSignal;

    fn refuse_early(input: &Map<String, Value>) -> Result<()> {
        refuse_task(input.get("signal_type"))
    }

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        let signal = self.draft(tx).await?;
        additions::count(tx, Addition::Signals, 1).await?;
        Ok(SavedSignal::emit(tx, signal)?)
    }
}
