//! Replies as text for people. A reply whose type has no layout here is shown as an outline.

pub mod diff;
mod drawing;
mod layout;
mod outline;
mod pages;
mod reports;
pub mod review;
mod status;
mod summary;
mod table;
mod usage;

use std::any::TypeId;

use chorus_shared::{
    catalog::Entry,
    commands::{
        checkouts::list::CheckoutPage,
        deletion::{Deleted, prune::Pruned},
        deliveries::list::DeliveryPage,
        graph::apply_plan::AppliedPlan,
        identities::list::IdentityPage,
        inbox::{InboxItem, list::InboxPage},
        keys::list::KeyPage,
        landing::list::LandingPage,
        rings::{list::RingPage, status::RingStatus},
        roles::list::RolePage,
        runs::{list::RunPage, list_log::LogPage, usage::UsageReport},
        signals::ask::AskedView,
        tasks::{explain::Explanation, list::TaskPage, list_comments::CommentPage, list_events::EventPage},
        transfer::import_legacy::ImportedLegacy,
        webhooks::{list::WebhookPage, list_deliveries::WebhookDeliveryPage},
    },
    domain::SignalView,
    views::{
        CheckoutView, ClaimedView, DeliveryView, Drawing, RenewedView, SavedEdgeView, SignalPage, TaskAndRunView,
        TaskView, WithUnblocked,
    },
};
pub use drawing::Format;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
pub use summary::signal_line;

use self::{layout::Layout, summary::Summarised};

/// The type of a reply, and the function that lays it out.
type Renderer = (TypeId, fn(&Value) -> Option<String>);

fn read<View: DeserializeOwned>(reply: &Value) -> Option<View> {
    let view = crate::client::typed(reply);
    // The tests run every command's example, so this catches a type that can't read its own reply.
    debug_assert!(view.is_ok(), "{:?}", view.err());
    view.ok()
}

const fn laid_out<View: Layout + DeserializeOwned + 'static>() -> Renderer {
    (TypeId::of::<View>(), |reply| read::<View>(reply).map(|view| view.text()))
}

const fn summarised<View: Summarised + DeserializeOwned + 'static>() -> Renderer {
    (TypeId::of::<View>(), |reply| read::<View>(reply).map(|view| view.summary().text()))
}

const LAYOUTS: &[Renderer] = &[
    laid_out::<RingStatus>(),
    laid_out::<Explanation>(),
    laid_out::<Drawing>(),
    laid_out::<UsageReport>(),
    laid_out::<Pruned>(),
    laid_out::<Deleted>(),
    laid_out::<ImportedLegacy>(),
    laid_out::<TaskPage>(),
    laid_out::<RunPage>(),
    laid_out::<LogPage>(),
    laid_out::<CommentPage>(),
    laid_out::<EventPage>(),
    laid_out::<DeliveryPage>(),
    laid_out::<LandingPage>(),
    laid_out::<CheckoutPage>(),
    laid_out::<SignalPage>(),
    laid_out::<InboxPage>(),
    laid_out::<WebhookPage>(),
    laid_out::<WebhookDeliveryPage>(),
    laid_out::<IdentityPage>(),
    laid_out::<KeyPage>(),
    laid_out::<RingPage>(),
    laid_out::<RolePage>(),
];

/// These are for the reply to a write. A read of the same type shows all of it.
const SUMMARIES: &[Renderer] = &[
    summarised::<TaskView>(),
    summarised::<WithUnblocked<TaskView>>(),
    summarised::<TaskAndRunView>(),
    summarised::<WithUnblocked<TaskAndRunView>>(),
    summarised::<ClaimedView>(),
    summarised::<RenewedView>(),
    summarised::<AskedView>(),
    summarised::<SavedEdgeView>(),
    summarised::<DeliveryView>(),
    summarised::<WithUnblocked<DeliveryView>>(),
    summarised::<CheckoutView>(),
    summarised::<SignalView>(),
    summarised::<WithUnblocked<SignalView>>(),
    summarised::<InboxItem>(),
];

pub fn result(entry: &Entry, input: Map<String, Value>, reply: &Value) -> String {
    let text = if entry.view_type == TypeId::of::<AppliedPlan>() {
        // A plan's table also shows what was sent.
        let plan = entry.parse_input(input).ok();
        plan.zip(read::<AppliedPlan>(reply)).map(|(plan, applied)| reports::plan(&plan, &applied))
    } else {
        let mut renderers = LAYOUTS.iter().chain(SUMMARIES.iter().filter(|_| entry.writes()));
        renderers.find(|(view_type, _)| *view_type == entry.view_type).and_then(|(_, render)| render(reply))
    };
    // A reply from another version of the server may not fit its type here, and is still worth showing.
    text.unwrap_or_else(|| outline::of(reply))
}
