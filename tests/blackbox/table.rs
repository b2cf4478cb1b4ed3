//! The contract of `Table`, which both adapters keep.

use chorus_shared::store::{Action, Commit, Expect, Index, Key, Placement, Range, Table, Transaction, Write};

use crate::harness::*;

cases! {
    Local: [
        a_commit_is_all_or_nothing,
        ranges_are_ordered_bounded_and_longer_than_a_page,
        an_index_follows_its_rows,
        what_dynamodb_refuses_is_refused_before_either_store,
    ],
}

fn key(sort: &str) -> Key {
    Key::new("contract", sort)
}

fn write(key: Key, expect: Expect, version: i64, data: &str, placement: Placement) -> Write {
    Write { key, expect, action: Action::Put { version, data: data.into(), placement } }
}

async fn commit(world: &World, writes: impl IntoIterator<Item = Write>) -> Commit {
    world.local().table.commit(Transaction::new(writes.into_iter().collect()).unwrap()).await.unwrap()
}

pub async fn put(world: &World, key: Key, data: &str) {
    assert_eq!(commit(world, [write(key, Expect::Anything, 1, data, Placement::default())]).await, Commit::Committed);
}

async fn a_commit_is_all_or_nothing(world: &World) {
    let table = &world.local().table;
    let new = || write(key("new"), Expect::Absent, 5, "é\0", Placement::default());
    put(world, key("old"), "{}").await;
    for (sort, expect) in [("old", Expect::Absent), ("old", Expect::Version(2)), ("none", Expect::Version(1))] {
        for action in [Action::Check, Action::Delete, new().action] {
            assert_eq!(commit(world, [new(), Write { key: key(sort), expect, action }]).await, Commit::Conflict);
        }
    }
    let keys = ["new", "old", "none"].map(key);
    assert_eq!(table.get(&keys).await.unwrap().len(), 1);

    let delete = Write { key: key("old"), expect: Expect::Version(1), action: Action::Delete };
    let check = Write { key: key("none"), expect: Expect::Absent, action: Action::Check };
    assert_eq!(commit(world, [new(), delete, check]).await, Commit::Committed);
    let rows = table.snapshot(&keys).await.unwrap().unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| (row.version, &*row.data))), [(5, "é\0")]);
}

async fn ranges_are_ordered_bounded_and_longer_than_a_page(world: &World) {
    for sort in ["b", "a", "B", "a1", "c", "d"] {
        put(world, key(sort), &"x".repeat(390_000)).await;
    }
    let sorts = async |range: Range| {
        Vec::from_iter(world.local().table.query(&range).await.unwrap().into_iter().map(|row| row.key.sort))
    };
    let all = || Range::all("contract");
    assert_eq!(sorts(all()).await, ["B", "a", "a1", "b", "c", "d"]);
    assert_eq!(sorts(all().after("a").first(4)).await, ["a1", "b", "c", "d"]);
    assert_eq!(sorts(all().reversed_if(true).after("b").first(2)).await, ["a1", "a"]);
}

async fn an_index_follows_its_rows(world: &World) {
    let places = async |index| {
        Vec::from_iter(
            world.local().table.seek(index, &Range::all("contract")).await.unwrap().into_iter().map(|hint| hint.sort),
        )
    };
    let placed = |feed: Option<&str>, work: Option<&str>| {
        [write(
            key("row"),
            Expect::Anything,
            1,
            "{}",
            Placement { feed: feed.map(key), work: work.map(key), ..Placement::default() },
        )]
    };
    commit(world, placed(Some("1"), Some("2"))).await;
    assert_eq!(
        json!([places(Index::Feed).await, places(Index::Status).await, places(Index::Work).await]),
        json!([["1"], [], ["2"]])
    );
    commit(world, placed(None, Some("3"))).await;
    assert_eq!(json!([places(Index::Feed).await, places(Index::Work).await]), json!([[], ["3"]]));
}

async fn what_dynamodb_refuses_is_refused_before_either_store(world: &World) {
    let rows =
        |count: usize, bytes: usize| {
            Vec::from_iter((0..count).map(|sort| {
                write(key(&sort.to_string()), Expect::Anything, 1, &"x".repeat(bytes), Placement::default())
            }))
        };
    for fitting in [rows(100, 1), rows(10, 409_500)] {
        assert_eq!(commit(world, fitting).await, Commit::Committed);
    }
    for refused in [rows(101, 1), rows(11, 400_000), rows(1, 409_600), [rows(1, 1), rows(1, 1)].concat()] {
        assert!(Transaction::new(refused).is_err());
    }
}
