use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::commands::prelude::*;

/// Send a signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Emit {
    /// What kind of thing it says. `task` is refused: work is made with `tasks.create`.
    signal_type: SignalType,
    /// What it says.
    content: Prose,
    #[serde(flatten)]
    envelope: Envelope,
    /// The signal that this one answers. With no address, the reply goes to that signal's ring, or else to its sender.
    parent_id: Option<SignalId>,
    #[serde(flatten)]
    extras: Extras,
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
    tags: Option<BTreeSet<Label>>,
    /// Links or paths that it is about.
    #[schemars(length(max = limits::SIGNAL_RESOURCES))]
    resources: Option<Vec<Location>>,
    /// Any JSON object of your own.
    metadata: Option<Metadata>,
    /// Data for the recipient, as a JSON object.
    payload: Option<Metadata>,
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
    pub async fn seal(&self, tx: &Tx<'_>, signal_type: SignalType, field: &str, content: &Prose) -> Result<Signal> {
        let caller = &tx.caller;
        if content.is_blank() {
            return Err(Error::invalid(field, "must not be blank"));
        }
        if self.from_identity.as_ref().is_some_and(|name| *name != caller.name) {
            return Err(Code::Forbidden.because(format!("`from_identity` must be you, `{}`", caller.name)));
        }
        if !caller.roles.contains(&self.from_role) {
            let held = Vec::from_iter(caller.roles.iter().map(Name::as_str)).join(", ");
            let message = format!("you don't fill the role `{}`; your roles are: {held}", self.from_role);
            return Err(Code::SignalRoleNotHeld.because(message).with("roles", &caller.roles));
        }
        self.check_address(tx, signal_type).await?;
        let confined_to = caller.ring_of_run().cloned();
        let mut to = self.to.clone();
        if caller.run.is_some() {
            let left = || Code::Forbidden.because(format!("`{}` is no longer in this run's ring", caller.name));
            let ring = confined_to.as_ref().ok_or_else(left)?;
            if let Some(name) = &to.to_identity {
                tx.engine.member("to_identity", name, ring).await?;
            }
            if to == Address::default() {
                to.to_ring = Some(ring.clone());
            }
        }
        let (id, sender) = (SignalId::new(tx.engine.unique()), (caller.name.clone(), self.from_role.clone()));
        let signal = Signal::new(id, signal_type, content.0.clone(), sender, to, tx.engine.now());
        Ok(Signal { urgency: self.urgency.unwrap_or_default(), from_run: caller.run.clone(), confined_to, ..signal })
    }

    async fn check_address(&self, tx: &Tx<'_>, signal_type: SignalType) -> Result<()> {
        if let Some(ring) = &self.to.to_ring {
            tx.engine.ring(&tx.caller, ring).await?;
        }
        if let Some(role) = &self.to.to_role {
            tx.engine.role(role).await?;
        }
        let Some(name) = &self.to.to_identity else { return Ok(()) };
        tx.engine.identity(name).await?;
        if signal_type == SignalType::ApprovalRequest && *name == tx.caller.name {
            return Err(Error::invalid(
                "to_identity",
                "is you, and no one decides their own request; name someone else, or a `to_role`",
            ));
        }
        Ok(())
    }
}

impl Emit {
    pub async fn draft(&self, tx: &Tx<'_>) -> Result<Signal> {
        let mut signal =
            self.extras.added_to(self.envelope.seal(tx, self.signal_type, "content", &self.content).await?);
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
        tx.engine.member("to_identity", name, ring).await?;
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
        Spec::new("signals.emit", Post, "/emit", r#"--type alert --content "The build is red" --to-ring dev"#);
    type Outcome = SavedSignal;

    fn screen(input: &Map<String, Value>) -> Result<()> {
        refuse_task(input.get("signal_type"))
    }

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedSignal> {
        let signal = self.draft(tx).await?;
        tx.count_additions(Addition::Signals, 1).await?;
        Ok(SavedSignal::emit(tx, signal)?)
    }
}
