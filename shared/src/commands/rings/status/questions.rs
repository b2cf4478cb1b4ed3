//! The questions and approval requests that are open.

use std::collections::{BTreeSet, HashMap};

use futures_util::future::try_join;

use super::{
    sample::Sample,
    view::{Item, LISTED},
};
use crate::{
    commands::{inbox::open_approvals, prelude::*},
    views::advice::answering_command,
};

/// The oldest of them, and how many there are.
pub async fn of(reader: &Reader<'_>, sample: &Sample, ring: &Name) -> Result<(Vec<Item>, Count)> {
    let (now, mut edges) = (reader.engine.now(), Vec::new());
    for task in sample.walk.tasks.values().filter(|task| !task.is_terminal()) {
        let undecided = task.unsatisfied().filter(|edge| !edge.on.is_decided_approval());
        edges.extend(undecided.filter_map(|edge| Some((edge.created_at, edge.on.approval_id()?, task))));
    }
    edges.sort_by_key(|(since, ..)| *since);
    let awaited: BTreeSet<_> = edges.iter().map(|(_, id, _)| id.clone()).collect();
    let unlisted = edges.split_off(edges.len().min(LISTED)).len();
    let requests =
        reader.engine.store.get_readable::<Signal>(edges.iter().map(|(_, id, _)| keys::signal(id)).collect());
    let (requests, (mut others, has_more_in_inbox)) = try_join(requests, open_approvals(reader)).await?;
    let open: HashMap<_, _> =
        requests.iter().filter(|request| request.is_open_approval()).map(|request| (&request.id, request)).collect();

    let mut items = Vec::new();
    for (since, id, task) in &edges {
        let Some(request) = open.get(id) else { continue };
        let asks = |question| format!("{} asks: {}", request.from_identity, excerpt(question));
        let mut detail = request.question_for(task, reader.caller).map_or("waits for an approval".into(), asks);
        if !request.reaches(reader.caller) && !reader.caller.is_admin {
            let addressee = request.to.to_identity.as_ref().or(request.to.to_role.as_ref());
            let addressee = addressee.filter(|_| request.is_question()).map_or("its recipient", Name::as_str);
            detail += &format!(" (only {addressee} or an admin can answer)");
        }
        items.push(Item {
            subject_id: Some(id.to_string()),
            ..Item::of(task, *since, now, (detail, command_for(request)))
        });
    }

    let has_read_every_waiter = sample.unread.asking == Count::default();
    let is_here = |request: &Signal| {
        request.waiters_ring.iter().chain(&request.to.to_ring).chain(&request.confined_to).all(|named| named == ring)
    };
    // One that has waiters is counted with them, unless they have all been read and none waits for it any more.
    others.retain(|request| {
        is_here(request) && !awaited.contains(&request.id) && (has_read_every_waiter || request.waiters.is_empty())
    });
    items.extend(others.iter().map(|request| {
        let advice = (format!("{} asks for approval", request.from_identity), command_for(request));
        let item = Item::titled(Title(excerpt(&request.content).into()), request.created_at, now, advice);
        Item { subject_id: Some(request.id.to_string()), ..item }
    }));
    let count = Count { value: items.len() + unlisted, at_least: has_more_in_inbox } + sample.unread.asking;
    Ok((items, count))
}

fn command_for(request: &Signal) -> String {
    if request.is_question() {
        answering_command(&request.id)
    } else {
        format!("chorus approvals decide {} --decision approved", request.id)
    }
}
