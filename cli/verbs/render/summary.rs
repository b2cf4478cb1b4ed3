//! What a write did: an id and a state first, then only what the caller needs next.

use chorus_shared::{
    commands::{inbox::InboxItem, signals::ask::AskedView},
    domain::SignalView,
    views::{
        CheckoutView, ClaimedView, DeliveryView, RenewedView, RunView, SavedEdgeView, TaskAndRunView, TaskView,
        WithUnblocked,
    },
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::outline;
use crate::terminal::cell;

pub struct Summary {
    headline: String,
    /// Empty ones are not shown.
    details: Map<String, Value>,
}

pub trait Summarised {
    fn summary(&self) -> Summary;
}

impl Summary {
    fn new(id: &impl Serialize, state: &impl Serialize) -> Self {
        Self { headline: format!("{}   State: {}", cell(id), cell(state)), details: Map::new() }
    }

    fn with(mut self, name: &str, detail: &impl Serialize) -> Self {
        self.details.insert(name.to_owned(), json!(detail));
        self
    }

    fn of_run(run: &RunView, task: &TaskView) -> Self {
        Self::new(&run.id, &run.state)
            .with("task", &format!("{}   {}", task.summary().headline, cell(&task.title)))
            .with("claim_lock", &task.claim_lock)
            .with("claim_expires", &task.claim_expires)
            .with("retry_at", &task.retry_at)
    }

    pub fn text(self) -> String {
        let details = Value::Object(self.details);
        if outline::is_empty(&details) {
            self.headline
        } else {
            format!("{}\n{}", self.headline, outline::of(&details))
        }
    }
}

impl Summarised for TaskView {
    fn summary(&self) -> Summary {
        match self.hold {
            Some(hold) => Summary::new(&self.id, &format!("{} ({})", self.state, hold.reason)),
            None => Summary::new(&self.id, &self.state),
        }
    }
}

impl Summarised for TaskAndRunView {
    fn summary(&self) -> Summary {
        self.run.as_ref().map_or_else(|| self.task.summary(), |run| Summary::of_run(run, &self.task))
    }
}

impl Summarised for ClaimedView {
    fn summary(&self) -> Summary {
        let (Some(task), Some(run)) = (&self.task, &self.run) else {
            return Summary { headline: "No task to take.".into(), details: Map::new() };
        };
        Summary::of_run(run, task).with("body", &task.body()).with("context", &self.context)
    }
}

impl Summarised for RenewedView {
    fn summary(&self) -> Summary {
        self.saved.summary().with("new_comments", &self.new_comments)
    }
}

impl Summarised for AskedView {
    fn summary(&self) -> Summary {
        self.saved.summary().with("signal", &self.signal.id)
    }
}

impl Summarised for SavedEdgeView {
    fn summary(&self) -> Summary {
        self.task.summary().with("dependency", &self.dependency.id)
    }
}

impl Summarised for DeliveryView {
    fn summary(&self) -> Summary {
        Summary::new(&self.id, &self.state)
    }
}

impl Summarised for CheckoutView {
    fn summary(&self) -> Summary {
        Summary::new(&self.id, &self.state)
    }
}

impl Summarised for SignalView {
    fn summary(&self) -> Summary {
        match &self.approval {
            Some(approval) => Summary::new(&self.id, &approval.decision),
            None => Summary::new(&self.id, &self.state.delivery_state),
        }
    }
}

impl Summarised for InboxItem {
    fn summary(&self) -> Summary {
        Summary::new(&self.signal.id, &self.receipt_state)
    }
}

impl<View: Summarised> Summarised for WithUnblocked<View> {
    fn summary(&self) -> Summary {
        self.view.summary().with("unblocked", &self.unblocked)
    }
}

pub fn signal_line(signal: &SignalView) -> String {
    let (from, content) = (cell(&signal.from_identity), cell(&signal.content));
    format!("{}  {}  {from}: {content}  {}", signal.created_at, signal.signal_type, cell(&signal.id))
}
