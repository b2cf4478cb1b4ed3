//! Pages of lists, most of them as tables.

use chorus_shared::{
    commands::{
        checkouts::list::CheckoutPage,
        deliveries::list::DeliveryPage,
        identities::list::IdentityPage,
        inbox::{InboxItem, list::InboxPage},
        keys::list::KeyPage,
        landing::list::LandingPage,
        rings::list::RingPage,
        roles::list::RolePage,
        runs::{list::RunPage, list_log::LogPage},
        tasks::{list::TaskPage, list_comments::CommentPage, list_events::EventPage},
        webhooks::{list::WebhookPage, list_deliveries::WebhookDeliveryPage},
    },
    domain::ReceiverAnswer,
    paging::PageEnd,
    views::SignalPage,
};
use serde::Serialize;
use serde_json::json;

use super::{
    layout::{Layout, task_state},
    outline,
    table::{short, with_header},
};
use crate::terminal::cell;

fn table_page<const N: usize>(
    plural: &str,
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    end: &PageEnd,
) -> String {
    let listing = if rows.len() == 0 { format!("No {plural}.") } else { with_header(header, rows) };
    with_way_to_more(listing, end.cursor.as_deref().filter(|_| end.has_more))
}

/// For rows whose text is too long for a table.
fn outline_page(plural: &str, rows: &[impl Serialize], next_cursor: Option<&str>) -> String {
    let listing = if rows.is_empty() { format!("No {plural}.") } else { outline::of(&json!(rows)) };
    with_way_to_more(listing, next_cursor)
}

fn with_way_to_more(listing: String, next_cursor: Option<&str>) -> String {
    match next_cursor {
        Some(cursor) => format!("{listing}\n\nThere are more: add --after {}", cell(&cursor)),
        None => listing,
    }
}

fn answer(answer: &ReceiverAnswer) -> String {
    short(&format!("{} {}", cell(&answer.status), answer.text)).trim().into()
}

impl Layout for CommentPage {
    fn text(&self) -> String {
        outline_page("comments", &self.comments, self.end.cursor.as_deref())
    }
}

impl Layout for LogPage {
    fn text(&self) -> String {
        outline_page("chunks", &self.chunks, self.has_more.then(|| cell(&self.cursor)).as_deref())
    }
}

impl Layout for TaskPage {
    fn text(&self) -> String {
        let header = ["ID", "STATE", "PRIORITY", "CLAIMED BY", "TITLE"];
        let rows = self.tasks.iter().map(|task| {
            [
                cell(&task.id),
                task_state(task.state, task.execution_state, task.hold),
                short(&task.priority),
                short(&task.claimed_by),
                short(&task.title),
            ]
        });
        table_page("tasks", header, rows, &self.end)
    }
}

impl Layout for RunPage {
    fn text(&self) -> String {
        let header = ["ID", "STATE", "CLAIMED BY IDENTITY", "STARTED AT", "TERMINATION REASON", "SUMMARY"];
        let rows = self.runs.iter().map(|run| {
            [
                cell(&run.id),
                short(&run.state),
                short(&run.claimed_by_identity),
                short(&run.started_at),
                short(&run.termination_reason),
                short(&run.summary),
            ]
        });
        table_page("runs", header, rows, &self.end)
    }
}

impl Layout for DeliveryPage {
    fn text(&self) -> String {
        let header = ["ID", "KIND", "STATE", "IS PRIMARY", "HEAD", "SUMMARY"];
        let rows = self.deliveries.iter().map(|delivery| {
            [
                cell(&delivery.id),
                short(&delivery.kind),
                short(&delivery.state),
                short(&delivery.is_primary),
                short(&delivery.head),
                short(&delivery.summary),
            ]
        });
        table_page("deliveries", header, rows, &self.end)
    }
}

impl Layout for LandingPage {
    fn text(&self) -> String {
        let header = ["DELIVERY", "KIND", "APPROVED", "PRIORITY", "BASE BRANCH", "TITLE"];
        let rows = self.submissions.iter().map(|submission| {
            [
                cell(&submission.delivery_id),
                short(&submission.kind),
                short(&submission.approved),
                short(&submission.priority),
                short(&submission.base_branch),
                short(&submission.title),
            ]
        });
        table_page("submissions", header, rows, &self.end)
    }
}

impl Layout for WebhookDeliveryPage {
    fn text(&self) -> String {
        let header = ["ID", "TYPE", "STATUS", "ATTEMPTS", "NEXT ATTEMPT AT", "LAST ANSWER"];
        let rows = self.deliveries.iter().map(|delivery| {
            [
                cell(&delivery.id),
                short(&delivery.r#type),
                short(&delivery.status),
                short(&delivery.attempts),
                short(&delivery.next_attempt_at),
                delivery.last_answer.as_ref().map(answer).unwrap_or_default(),
            ]
        });
        table_page("deliveries", header, rows, &self.end)
    }
}

impl Layout for WebhookPage {
    fn text(&self) -> String {
        let header = ["ID", "URL", "ENABLED", "RINGS", "KINDS"];
        let rows = self.webhooks.iter().map(|webhook| {
            [
                cell(&webhook.id),
                cell(&webhook.url),
                short(&webhook.enabled),
                short(&webhook.rings),
                short(&webhook.kinds),
            ]
        });
        table_page("webhooks", header, rows, &self.end)
    }
}

impl Layout for CheckoutPage {
    fn text(&self) -> String {
        let header = ["ID", "KIND", "STATE", "HOST", "PATH"];
        let rows = self.checkouts.iter().map(|checkout| {
            [
                cell(&checkout.id),
                short(&checkout.kind),
                short(&checkout.state),
                short(&checkout.host),
                cell(&checkout.path),
            ]
        });
        table_page("checkouts", header, rows, &self.end)
    }
}

impl Layout for EventPage {
    fn text(&self) -> String {
        let header = ["AT", "KIND", "TASK ID", "FROM STATE", "TO STATE", "ACTOR", "REASON"];
        let rows = self.events.iter().map(|event| {
            [
                short(&event.at),
                short(&event.kind),
                short(&event.task_id),
                short(&event.from_state),
                short(&event.to_state),
                short(&event.actor),
                short(&event.reason),
            ]
        });
        table_page("events", header, rows, &self.end)
    }
}

impl Layout for SignalPage {
    fn text(&self) -> String {
        let header = ["ID", "DELIVERY STATE", "SIGNAL TYPE", "URGENCY", "FROM IDENTITY", "CONTENT"];
        let rows = self.signals.iter().map(|signal| {
            [
                cell(&signal.id),
                short(&signal.state.delivery_state),
                short(&signal.signal_type),
                short(&signal.urgency),
                short(&signal.from_identity),
                short(&signal.content),
            ]
        });
        table_page("signals", header, rows, &self.end)
    }
}

impl Layout for InboxPage {
    fn text(&self) -> String {
        let header = ["ID", "RECEIPT STATE", "SIGNAL TYPE", "URGENCY", "FROM IDENTITY", "CONTENT"];
        let rows = self.signals.iter().map(|InboxItem { signal, receipt_state, .. }| {
            [
                cell(&signal.id),
                short(receipt_state),
                short(&signal.signal_type),
                short(&signal.urgency),
                short(&signal.from_identity),
                short(&signal.content),
            ]
        });
        table_page("signals", header, rows, &self.end)
    }
}

impl Layout for IdentityPage {
    fn text(&self) -> String {
        let header = ["NAME", "TYPE", "IS ADMIN", "RINGS", "ROLES", "CAPABILITIES"];
        let rows = self.identities.iter().map(|identity| {
            [
                short(&identity.name),
                short(&identity.r#type),
                short(&identity.is_admin),
                short(&identity.rings),
                short(&identity.roles),
                short(&identity.capabilities),
            ]
        });
        table_page("identities", header, rows, &self.end)
    }
}

impl Layout for KeyPage {
    fn text(&self) -> String {
        let header = ["ID", "IDENTITY", "CREATED AT", "REVOKED AT"];
        let rows = self
            .keys
            .iter()
            .map(|key| [cell(&key.id), short(&key.identity), short(&key.created_at), short(&key.revoked_at)]);
        table_page("keys", header, rows, &self.end)
    }
}

impl Layout for RingPage {
    fn text(&self) -> String {
        let header = ["NAME", "PAUSED", "DONE WHEN"];
        let rows = self.rings.iter().map(|ring| [short(&ring.name), short(&ring.paused), short(&ring.done_when)]);
        table_page("rings", header, rows, &self.end)
    }
}

impl Layout for RolePage {
    fn text(&self) -> String {
        let header = ["NAME", "CREATED AT"];
        let rows = self.roles.iter().map(|role| [short(&role.name), short(&role.created_at)]);
        table_page("roles", header, rows, &self.end)
    }
}
