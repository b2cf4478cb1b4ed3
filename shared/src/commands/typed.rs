//! Commands as a client in Rust calls them: an input type, paired with the type of its reply.

use serde::{Serialize, de::DeserializeOwned};

use super::catalog::{Command, Outcome, Query, Spec};
pub use super::{
    checkouts::{create::CreateCheckout, update::UpdateCheckout},
    deletion::prune::{PruneTasks, Pruned},
    deliveries::{create::CreateDelivery, get::GetDelivery, update::UpdateDelivery},
    directory::whoami::WhoAmI,
    paging::{PageStart, Paging},
    runs::{
        amend::AmendRun,
        append_log::AppendLog,
        create_key::CreateRunKey,
        get::GetRun,
        heartbeat::{HeartbeatFields, HeartbeatRun},
        list_log::{ListLog, LogPage},
        progress::ProgressRun,
        report_pauses::ReportPauses,
        submit::SubmitRun,
        terminate::TerminateRun,
        usage::{GetUsage, UsageReport},
    },
    tasks::{
        claim::ClaimFields, claim_next::ClaimNext, context::GetContext, get::GetTask, list::ListTasks,
        release::ReleaseTask,
    },
    views::{
        Answer, BlockerResult, ClaimedView, CommentView, Context, DeliveryView, EarlierAttempt, RunView, TaskView,
    },
};

/// A command's input.
pub trait Call: Serialize {
    const SPEC: Spec;
    type Reply: DeserializeOwned;
}

// One blanket implementation for queries and another for commands would overlap, so they are listed.
macro_rules! calls {
    (queries: $($query:ty),+; commands: $($command:ty),+;) => {
        $(impl Call for $query {
            const SPEC: Spec = <Self as Query>::SPEC;
            type Reply = <Self as Query>::View;
        })+
        $(impl Call for $command {
            const SPEC: Spec = <Self as Command>::SPEC;
            type Reply = <<Self as Command>::Outcome as Outcome>::View;
        })+
    };
}

calls! {
    queries: GetContext, GetDelivery, GetRun, GetTask, GetUsage, ListLog, ListTasks, WhoAmI;
    commands: AmendRun, AppendLog, ClaimNext, CreateCheckout, CreateDelivery, CreateRunKey, HeartbeatRun, ProgressRun,
        PruneTasks, ReleaseTask, ReportPauses, SubmitRun, TerminateRun, UpdateCheckout, UpdateDelivery;
}
