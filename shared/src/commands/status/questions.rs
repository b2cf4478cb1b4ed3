//! The questions and approval requests that are open.

use std::collections::{BTreeSet, HashMap};

use futures_util::future::try_join;

use super::{Item, LISTED, sample::Sample};
use crate::commands::{advice::answering_command, inbox::open_gates, prelude::*};

/// The oldest of them, and how many there are.
pub async fn of(reader: &Reader<'_>, sample: &Sample, ring: &Name) -> Result<(Vec<Item>, Count)> {
    let (now, mut edges) = (reader.engine.now(), Vec::new());
    for task in sample.walk.tasks.values().filter(|task| !task.is_terminal()) {
        let undecided = task.unsatisfied().filter(|edge| !edge.on.is_decided_gate());
        edges.extend(undecided.filter_map(|edge| Some((edge.created_at, edge.on.gate()?, task))));
    }
    edges.sort_by_key(|(since, ..)| *since);
    let awaited: BTreeSet<_> = edges.iter().map(|(_, id, _)| id.clone()).collect();
    let unlisted = edges.split_off(edges.len().min(LISTED)).len();
    let gates = reader.engine.store.get_readable::<Signal>(edges.iter().map(|(_, id, _)| keys::signal(id)).collect());
    let (gates, (mut others, has_more_in_inbox)) = try_join(gates, open_gates(reader)).await?;
    let open: HashMap<_, _> = gates.iter().filter(|gate| gate.is_open_gate()).map(|gate| (&gate.id, gate)).collect();

    let mut items = Vec::new();
    for (since, id, task) in &edges {
        let Some(gate) = open.get(id) else { continue };
        let asks = |question| format!("{} asks: {}", gate.from_identity, excerpt(question));
        let mut detail = gate.question_for(task, reader.caller).map_or("waits for an approval".into(), asks);
        if !gate.reaches(reader.caller) && !reader.caller.is_admin {
            let addressee = gate.to.to_identity.as_ref().or(gate.to.to_role.as_ref());
            let addressee = addressee.filter(|_| gate.is_question()).map_or("its recipient", Name::as_str);
            detail += &format!(" (only {addressee} or an admin can answer)");
        }
        items.push(Item {
            subject_id: Some(id.to_string()),
            ..Item::of(task, *since, now, (detail, command_for(gate)))
        });
    }

    let has_read_every_waiter = sample.unread.asking == Count::default();
    let is_here = |gate: &Signal| {
        gate.waiters_ring.iter().chain(&gate.to.to_ring).chain(&gate.confined_to).all(|named| named == ring)
    };
    // One that has waiters is counted with them, unless they have all been read and none waits for it any more.
    others.retain(|gate| {
        is_here(gate) && !awaited.contains(&gate.id) && (has_read_every_waiter || gate.waiters.is_empty())
    });
    items.extend(others.iter().map(|gate| {
        let advice = (format!("{} asks for approval", gate.from_identity), command_for(gate));
        let item = Item::titled(Title(excerpt(&gate.content).into()), gate.created_at, now, advice);
        Item { subject_id: Some(gate.id.to_string()), ..item }
    }));
    let count = Count { value: items.len() + unlisted, at_least: has_more_in_inbox } + sample.unread.asking;
    Ok((items, count))
}

fn command_for(gate: &Signal) -> String {
    if gate.is_question() {
        answering_command(&gate.id)
    } else {
        format!("chorus approvals decide {} --decision approved", gate.id)
    }
}
