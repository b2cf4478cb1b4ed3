//! The list of all commands, and the one way to call any of them.
//!
//! A command's route, RPC method, CLI verb, OpenAPI operation, reference entry and Lambda function all derive from
//! its entry here.

mod conform;
mod defaults;
mod entry;
mod plan_defaults;
mod plan_text;
mod run_keys;
mod shape;
mod size;
mod write;

pub use entry::Entry;
pub use plan_defaults::{set_default, set_task_defaults};
pub use plan_text::parse_plan;
pub use shape::{Field, Shape};
pub use size::{require_parsable, require_within};
pub use write::TRANSITION_ID;

use crate::commands::{
    checkouts, deletion, deliveries, graph, identities, inbox, integrations, keys, landing, rings, roles, runs,
    signals, tasks, transfer, webhooks,
};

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
    Entry::write::<runs::report_runner::ReportRunner>(),
    Entry::read::<runs::usage::GetUsage>(),
    Entry::write::<deliveries::create::CreateDelivery>(),
    Entry::read::<deliveries::get::GetDelivery>(),
    Entry::read::<deliveries::list::ListDeliveries>(),
    Entry::write::<deliveries::update::UpdateDelivery>(),
    Entry::write::<deliveries::review::ReviewDelivery>(),
    Entry::read::<deliveries::diff::GetDiff>(),
    Entry::write::<deliveries::send_back::SendDeliveryBack>(),
    Entry::read::<landing::list::ListLanding>(),
    Entry::write::<landing::report::ReportLanding>(),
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
    Entry::write::<inbox::marks::Acknowledge>(),
    Entry::write::<inbox::marks::Resolve>(),
    Entry::write::<inbox::marks::Snooze>(),
    Entry::write::<inbox::marks::Unsnooze>(),
    Entry::write::<webhooks::create::CreateWebhook>(),
    Entry::read::<webhooks::list::ListWebhooks>(),
    Entry::write::<webhooks::update::UpdateWebhook>(),
    Entry::write::<webhooks::delete::DeleteWebhook>(),
    Entry::write::<webhooks::rotate_secret::RotateSecret>(),
    Entry::read::<webhooks::list_deliveries::ListWebhookDeliveries>(),
    Entry::write::<webhooks::replay::ReplayWebhook>(),
    Entry::read::<identities::whoami::WhoAmI>(),
    Entry::write::<identities::create::CreateIdentity>(),
    Entry::read::<identities::list::ListIdentities>(),
    Entry::write::<identities::update::UpdateIdentity>(),
    Entry::write::<keys::create::CreateKey>(),
    Entry::read::<keys::list::ListKeys>(),
    Entry::write::<keys::revoke::RevokeKey>(),
    Entry::write::<keys::create_login::CreateLogin>(),
    Entry::write::<rings::create::CreateRing>(),
    Entry::read::<rings::list::ListRings>(),
    Entry::write::<rings::update::UpdateRing>(),
    Entry::read::<rings::status::GetRingStatus>(),
    Entry::read::<rings::activity::GetRingActivity>(),
    Entry::write::<roles::create::CreateRole>(),
    Entry::read::<roles::list::ListRoles>(),
    Entry::write::<integrations::configure_github::ConfigureGithub>(),
    Entry::write::<transfer::export::Export>(),
    Entry::write::<transfer::import::Import>(),
    Entry::write::<transfer::import_legacy::ImportLegacy>(),
];

pub fn find(name: &str) -> Option<&'static Entry> {
    CATALOG.iter().find(|entry| entry.spec.name == name)
}
