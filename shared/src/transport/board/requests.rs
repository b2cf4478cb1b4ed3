//! Questions and approval requests, each with the controls that answer it.

use maud::{Html, html};

use super::{
    forms::{Form, text_box},
    visit::Visit,
    widgets::{location, prose, time},
};
use crate::domain::{Decision, SignalType, SignalView};

pub fn is_open(signal: &SignalView) -> bool {
    signal.signal_type == SignalType::ApprovalRequest
        && signal.approval.is_none()
        && signal.state.delivery_state.is_active()
}

pub fn is_addressed_to_visitor(visit: &Visit<'_>, signal: &SignalView) -> bool {
    signal.address().reaches(&visit.caller)
}

/// What was asked, and by whom.
pub fn text(signal: &SignalView) -> Html {
    html! {
        (prose(Some(&signal.content)))
        @for resource in &signal.resources { p { (location(resource)) } }
        p.quiet { (signal.from_identity) " asks · " (time(signal.created_at)) }
    }
}

pub fn answer(decision: &Decision) -> Html {
    html! {
        p.quiet { (decision.decided_by) " " (decision.decision) " it · " (time(decision.decided_at)) }
        (prose(decision.reason.as_deref()))
    }
}

pub fn answered(question: Option<&str>, decision: &Decision) -> Html {
    html! { div.panel { (prose(question)) (answer(decision)) } }
}

/// For an open request. Someone who may not decide it is told who may.
pub fn controls(visit: &Visit<'_>, signal: &SignalView) -> Html {
    let is_party = visit.caller.is_admin || is_addressed_to_visitor(visit, signal);
    if !is_party || signal.address().require_may_decide(&signal.from_identity, &visit.caller).is_err() {
        let addressee =
            signal.to_identity.as_ref().or(signal.to_role.as_ref()).filter(|name| **name != visit.caller.name);
        return html! { p.quiet { "This is for " (addressee.map_or("someone else", |name| name.as_str())) " to answer." } };
    }
    let (id, is_question) = (("signal_id", signal.id.as_str()), signal.task_id.is_some());
    let yes = html! {
        (text_box("reason", if is_question { "Your answer" } else { "Your reason, if you have one" }, is_question))
        button.primary { @if is_question { "Answer" } @else { "Approve" } }
    };
    let no = html! {
        p { "This is final. Each task that waits on it is put on hold." }
        (text_box("reason", "Why not", false))
        button.danger { "Reject it" }
    };
    html! {
        div.decide {
            (Form::new(visit, "approvals.decide", &[id, ("decision", "approved")]).around("inline", yes))
            details.confirm id={ "reject-" (signal.id) } {
                summary.button { "Reject…" }
                (Form::new(visit, "approvals.decide", &[id, ("decision", "rejected")]).around("stack", no))
            }
        }
    }
}
