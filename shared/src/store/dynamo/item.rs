//! Rows as DynamoDB items. Attribute names are short because each item is billed for them.

use std::collections::HashMap;

use aws_sdk_dynamodb::{
    error::BuildError,
    types::{AttributeValue, ConditionCheck, Delete, Put, TransactWriteItem},
};

use crate::{
    domain::Time,
    store::{Action, Expect, Index, IndexEntry, Key, Placement, Row, TableError, TableResult, Write},
};

pub type Item = HashMap<String, AttributeValue>;

const VERSION: &str = "v";
const DATA: &str = "d";
pub const EXPIRY: &str = "exp";

/// The partition and sort attributes of an index, or of the table.
pub fn key_attributes(index: Option<Index>) -> (&'static str, &'static str) {
    match index {
        None => ("pk", "sk"),
        Some(Index::Feed) => ("fp", "fs"),
        Some(Index::Status) => ("sp", "ss"),
        Some(Index::Work) => ("wp", "ws"),
    }
}

fn place(index: Option<Index>, key: &Key) -> [(String, AttributeValue); 2] {
    let (partition, sort) = key_attributes(index);
    [(partition, &key.partition), (sort, &key.sort)]
        .map(|(name, value)| (name.into(), AttributeValue::S(value.clone())))
}

pub fn key(key: &Key) -> Item {
    place(None, key).into()
}

fn take(item: &mut Item, name: &str) -> TableResult<String> {
    match item.remove(name) {
        Some(AttributeValue::S(value) | AttributeValue::N(value)) => Ok(value),
        _ => Err(TableError::Unusable(format!("an item has no `{name}`, so Chorus didn't write it"))),
    }
}

pub fn take_key(item: &mut Item) -> TableResult<Key> {
    let (partition, sort) = key_attributes(None);
    Ok(Key::new(take(item, partition)?, take(item, sort)?))
}

pub fn row(mut item: Item) -> TableResult<Row> {
    let version =
        take(&mut item, VERSION)?.parse().map_err(|_| TableError::Unusable("a version is no integer".into()))?;
    Ok(Row { key: take_key(&mut item)?, version, data: take(&mut item, DATA)? })
}

pub fn placed_row(mut item: Item) -> TableResult<(Row, Placement)> {
    let [feed, status, work] = Index::ALL.map(|index| {
        let (partition, sort) = key_attributes(Some(index));
        Some(Key::new(take(&mut item, partition).ok()?, take(&mut item, sort).ok()?))
    });
    let seconds = take(&mut item, EXPIRY).ok().and_then(|seconds| seconds.parse::<i64>().ok());
    Ok((
        row(item)?,
        Placement { feed, status, work, expires_at: seconds.map(|seconds| Time::from_millis(seconds * 1000)) },
    ))
}

pub fn index_entry(mut item: Item, index: Index) -> TableResult<IndexEntry> {
    Ok(IndexEntry { sort: take(&mut item, key_attributes(Some(index)).1)?, key: take_key(&mut item)? })
}

pub fn action(table: &str, write: &Write) -> Result<TransactWriteItem, BuildError> {
    let number = |value: i64| AttributeValue::N(value.to_string());
    let (condition, values) = match write.expect {
        Expect::Absent => (Some(format!("attribute_not_exists({VERSION})")), None),
        Expect::Version(version) => {
            (Some(format!("{VERSION} = :read")), Some(Item::from([(":read".into(), number(version))])))
        }
        Expect::Anything => (None, None),
    };
    // The three builders have the same setters and no common trait.
    macro_rules! guarded {
        ($builder:expr) => {
            $builder
                .table_name(table)
                .set_condition_expression(condition)
                .set_expression_attribute_values(values)
                .build()?
        };
    }
    let mut item = key(&write.key);
    let action = TransactWriteItem::builder();
    Ok(match &write.action {
        Action::Put { version, data, placement } => {
            item.insert(VERSION.into(), number(*version));
            item.insert(DATA.into(), AttributeValue::S(data.clone()));
            item.extend(placement.expires_at.map(|time| (EXPIRY.into(), number((time.millis() + 999) / 1000))));
            for index in Index::ALL {
                item.extend(placement.within(index).into_iter().flat_map(|key| place(Some(index), key)));
            }
            action.put(guarded!(Put::builder().set_item(Some(item))))
        }
        Action::Delete => action.delete(guarded!(Delete::builder().set_key(Some(item)))),
        Action::Check => action.condition_check(guarded!(ConditionCheck::builder().set_key(Some(item)))),
    }
    .build())
}
