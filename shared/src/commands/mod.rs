//! The catalog. A command is declared once, in a file of its own; its route, RPC method, CLI verb,
//! OpenAPI operation, reference entry and Lambda function all derive from that.

mod advice;
mod catalog;
mod checkouts;
mod configure_github;
mod conform;
mod defaults;
mod deletion;
mod deliveries;
mod directory;
mod graph;
mod inbox;
mod paging;
mod reader;
mod run_scope;
mod runs;
mod shape;
mod signals;
mod size;
mod status;
mod tasks;
mod transfer;
pub mod typed;
mod views;
mod walk;
mod webhooks;
mod write;

pub use catalog::{Entry, Method, Spec};
pub use shape::{Field, Shape};
pub use size::{require_parsable, require_within};
pub use write::TRANSITION_ID;

const EMIT: Entry = Entry::write::<signals::emit::Emit>();

pub static CATALOG: &[Entry] = &[
    Entry::write::<tasks::create::CreateTask>(),
    Entry::read::<tasks::get::GetTask>(),
    Entry::read::<tasks::list::ListTasks>(),
    Entry::write::<tasks::update::UpdateTask>(),
    Entry::write::<tasks::claim::ClaimTask>(),
    Entry::write::<tasks::claim_next::ClaimNext>(),
    Entry::write::<tasks::heartbeat::HeartbeatTask>(),
    Entry::write::<tasks::release::ReleaseTask>(),
    Entry::write::<tasks::cancel::CancelTask>(),
    Entry::write::<tasks::retry::RetryTask>(),
    Entry::write::<tasks::reopen::ReopenTask>(),
    Entry::write::<tasks::archive::ArchiveTask>(),
    Entry::write::<deletion::task::DeleteTask>(),
    Entry::write::<deletion::prune::PruneTasks>(),
    Entry::write::<tasks::comment::CommentOnTask>(),
    Entry::read::<tasks::list_comments::ListComments>(),
    Entry::write::<deletion::comment::DeleteComment>(),
    Entry::read::<tasks::context::GetContext>(),
    Entry::read::<tasks::explain::ExplainTask>(),
    Entry::read::<tasks::list_events::ListEvents>(),
    Entry::write::<runs::progress::ProgressRun>(),
    Entry::write::<runs::heartbeat::HeartbeatRun>(),
    Entry::write::<runs::submit::SubmitRun>(),
    Entry::write::<runs::terminate::TerminateRun>(),
    Entry::write::<runs::create_key::CreateRunKey>(),
    Entry::read::<runs::get::GetRun>(),
    Entry::read::<runs::list::ListRuns>(),
    Entry::write::<runs::amend::AmendRun>(),
    Entry::write::<runs::append_log::AppendLog>(),
    Entry::read::<runs::list_log::ListLog>(),
    Entry::write::<runs::report_pauses::ReportPauses>(),
    Entry::read::<runs::usage::GetUsage>(),
    Entry::write::<deliveries::create::CreateDelivery>(),
    Entry::read::<deliveries::get::GetDelivery>(),
    Entry::read::<deliveries::list::ListDeliveries>(),
    Entry::write::<deliveries::update::UpdateDelivery>(),
    Entry::write::<deliveries::review::ReviewDelivery>(),
    Entry::write::<checkouts::create::CreateCheckout>(),
    Entry::read::<checkouts::get::GetCheckout>(),
    Entry::read::<checkouts::list::ListCheckouts>(),
    Entry::write::<checkouts::update::UpdateCheckout>(),
    Entry::write::<graph::add::AddDependency>(),
    Entry::write::<graph::update::UpdateDependency>(),
    Entry::write::<graph::remove::RemoveDependency>(),
    Entry::read::<graph::get::GetGraph>(),
    Entry::read::<graph::ring::GetRingGraph>(),
    Entry::write::<graph::apply_plan::ApplyPlan>(),
    Entry::write::<signals::ask::AskAboutTask>(),
    EMIT,
    EMIT.with_signal_type("signals.emit.pulse", r#"--content "Working on the parser""#),
    EMIT.with_signal_type("signals.emit.sense", r#"--content "The tests have got slower""#),
    EMIT.with_signal_type("signals.emit.query", r#"--content "Who owns the schema?""#),
    EMIT.with_signal_type("signals.emit.alert", r#"--content "The build is red" --urgency 0.9"#),
    EMIT.with_signal_type("signals.emit.artifact", r#"--content "The report is ready" --resources s3://reports/1"#),
    EMIT.with_signal_type("signals.emit.approval_request", r#"--content "May I deploy?" --to-role operator"#),
    EMIT.with_signal_type("signals.emit.proposal", r#"--content "Split the module""#),
    EMIT.with_signal_type("signals.emit.shift", r#"--content "Over to you" --to-identity builder-2"#),
    EMIT.with_signal_type("signals.emit.task", r#"--content "This is always refused""#),
    Entry::write::<signals::batch_emit::BatchEmit>(),
    Entry::read::<signals::get::GetSignal>(),
    Entry::read::<signals::list::ListSignals>(),
    Entry::read::<signals::thread::GetThread>(),
    Entry::read::<signals::poll::PollSignals>(),
    Entry::write::<signals::ack::AckSignal>(),
    Entry::write::<deletion::signal::DeleteSignal>(),
    Entry::write::<signals::task_signals::ClaimSignal>(),
    Entry::write::<signals::task_signals::ExtendClaim>(),
    Entry::write::<signals::task_signals::CancelSignal>(),
    Entry::write::<signals::handoff::CreateHandoff>(),
    Entry::write::<signals::decide::DecideApproval>(),
    Entry::read::<inbox::list::ListInbox>(),
    Entry::write::<inbox::receipts::Acknowledge>(),
    Entry::write::<inbox::receipts::Resolve>(),
    Entry::write::<inbox::receipts::Snooze>(),
    Entry::write::<inbox::receipts::Unsnooze>(),
    Entry::write::<webhooks::create::CreateWebhook>(),
    Entry::read::<webhooks::list::ListWebhooks>(),
    Entry::write::<webhooks::update::UpdateWebhook>(),
    Entry::write::<webhooks::delete::DeleteWebhook>(),
    Entry::write::<webhooks::rotate_secret::RotateSecret>(),
    Entry::read::<webhooks::list_deliveries::ListWebhookDeliveries>(),
    Entry::write::<webhooks::replay::ReplayWebhook>(),
    Entry::read::<directory::whoami::WhoAmI>(),
    Entry::write::<directory::create_identity::CreateIdentity>(),
    Entry::read::<directory::list_identities::ListIdentities>(),
    Entry::write::<directory::update_identity::UpdateIdentity>(),
    Entry::write::<directory::create_key::CreateKey>(),
    Entry::read::<directory::list_keys::ListKeys>(),
    Entry::write::<directory::revoke_key::RevokeKey>(),
    Entry::write::<directory::create_login::CreateLogin>(),
    Entry::write::<directory::create_ring::CreateRing>(),
    Entry::read::<directory::list_rings::ListRings>(),
    Entry::write::<directory::update_ring::UpdateRing>(),
    Entry::read::<status::GetRingStatus>(),
    Entry::read::<directory::ring_activity::GetRingActivity>(),
    Entry::write::<directory::create_role::CreateRole>(),
    Entry::read::<directory::list_roles::ListRoles>(),
    Entry::write::<configure_github::ConfigureGithub>(),
    Entry::write::<transfer::export::Export>(),
    Entry::write::<transfer::import::Import>(),
    Entry::write::<transfer::import_legacy::ImportLegacy>(),
];

pub fn find(name: &str) -> Option<&'static Entry> {
    CATALOG.iter().find(|entry| entry.spec.name == name)
}

/// What nearly every command's file needs.
mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use super::{
        catalog::{Command, Method::*, Outcome, Query, Spec},
        paging::{PageEnd, PageStart, Paging, Source},
        reader::Reader,
        views::*,
        walk::{Root, WALKED_TASKS, Walk},
    };
    pub use crate::{
        domain::{rules::*, *},
        engine::{Step, Tx},
        store::{Addition, Count, Index, keys, ranges},
    };
}
