//! The cycle rate of a store that is full of other things.

use chorus::server::sqlite::SqliteTable;
use chorus_shared::{
    domain::Time,
    engine::{Clock, SystemClock, position_at},
    random_token,
    store::{Action, Expect, Key, Placement, Table, Transaction, Write},
};
use futures_util::future::join_all;
use serde_json::json;

use crate::{cycles, fleet::Fleet, support::Home};

const CYCLES: usize = 20_000;
const FINISHED: usize = 1_000_000;

/// The rows that one real cycle leaves, its receipts among them, and the task's id without its prefix.
async fn one_cycle() -> (Vec<Write>, String) {
    let home = Home::new();
    let fleet = Fleet::on(SqliteTable::open(home.path()).unwrap()).await;
    fleet.table.take_calls();
    cycles::rate(&fleet.client().await, 1).await;
    let last = std::collections::BTreeMap::from_iter(
        fleet.table.take_calls().writes.into_iter().map(|it| (it.key.clone(), it)),
    );
    let id = last.keys().find_map(|key| key.partition.strip_prefix("task:")).unwrap().to_owned();
    (last.into_values().collect(), id)
}

/// The same row for another task, which was made at `time`.
fn copy(row: &Write, id: &str, time: Time) -> Write {
    let Action::Put { version, data, placement } = &row.action else { unreachable!("a cycle deletes nothing") };
    let new_id = position_at(time);
    let partition = match row.key.partition.rsplit_once('#') {
        Some((receipts, _)) => format!("{receipts}#{}", random_token()),
        None => row.key.partition.replace(id, &new_id),
    };
    let feed = placement.feed.as_ref().map(|place| Key::new(&place.partition, &new_id));
    let action = Action::Put {
        version: *version,
        data: data.replace(id, &new_id),
        placement: Placement { feed, ..placement.clone() },
    };
    Write { key: Key::new(partition, &row.key.sort), expect: Expect::Absent, action }
}

/// Copying takes minutes, where a million real cycles would take a quarter of an hour.
async fn add_finished_tasks(home: &Home) {
    let ((rows, id), table) = (one_cycle().await, SqliteTable::open(home.key_file().parent().unwrap()).unwrap());
    let first = SystemClock.now().plus_millis(-(FINISHED as i64));
    let (mut numbers, tasks_a_commit) = (0..FINISHED as i64, 100 / rows.len());
    while !numbers.is_empty() {
        let commits = (0..256).map(|_| {
            let times = numbers.by_ref().take(tasks_a_commit).map(|number| first.plus_millis(number));
            let writes = times.flat_map(|time| rows.iter().map(|row| copy(row, &id, time)).collect::<Vec<_>>());
            table.commit(Transaction::new(writes.collect()).unwrap())
        });
        join_all(commits).await.into_iter().for_each(|outcome| _ = outcome.unwrap());
    }
}

async fn add_untakeable_tasks(home: &Home) {
    let server = home.serve("");
    let client = home.client(&server);
    client.call_by_name("identities.create", json!({"name": "other"})).await.unwrap();
    let task = |key: usize| {
        let mut task = match fastrand::u8(..5) {
            0 => json!({"assignee": "other"}),
            1 => json!({"not_before": "2999-01-01T00:00:00Z"}),
            2 => json!({"blocked_by": {"external": {"system": "ci", "id": "1"}}}),
            _ => json!({"capabilities": [format!("a{}", fastrand::u8(..)), format!("b{}", fastrand::u8(..))]}),
        };
        (task["key"], task["title"], task["priority"]) = (key.to_string().into(), "t".into(), fastrand::i8(..).into());
        task
    };
    for plan in 0..100 {
        let tasks = Vec::from_iter((0..1000).map(task));
        client
            .call_by_name("plans.apply", json!({"ring": "dev", "name": plan.to_string(), "tasks": tasks}))
            .await
            .unwrap();
    }
}

/// Each is timed beside an empty store, in turns, so that a change in the machine's mood meets both.
pub async fn run() {
    for what in ["100,000 tasks that the workers can't take", "1,000,000 finished tasks"] {
        let homes = [Home::new(), Home::new()];
        drop(homes[1].serve(""));
        if what.ends_with("take") {
            add_untakeable_tasks(&homes[1]).await
        } else {
            add_finished_tasks(&homes[1]).await
        }
        let servers = homes.each_ref().map(|home| home.serve(""));
        let mut seconds = [0.0; 2];
        for turn in 0..8 {
            let client = homes[turn % 2].client(&servers[turn % 2]);
            seconds[turn % 2] += (CYCLES / 4) as f64 / cycles::rate(&client, CYCLES / 4).await;
        }
        let (rate, share) = (CYCLES as f64 / seconds[1], 100.0 * seconds[0] / seconds[1]);
        let figure =
            format!("{rate:.0} a second, {share:.0}% of an empty store's, in {} MB", servers[1].peak_megabytes());
        crate::report(&format!("Cycles beside {what}"), figure);
    }
}
