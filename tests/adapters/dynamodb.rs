use std::{collections::BTreeSet, sync::Arc, time::Duration};

use chorus_shared::{
    domain::Time,
    store::{
        Action, Commit, Expect, Index, Key, Placement, Range, Store, Table, TableError, TableResult, Transaction,
        Write, dynamo::DynamoTable,
    },
};
use serde_json::{Value, json};

use crate::script::{Line, Script, fault, ok};

async fn table(lines: impl Into<Vec<Line>>) -> (DynamoTable, Script) {
    let script = Script::start(lines).await;
    (DynamoTable::new(&script.aws, "chorus"), script)
}

fn key(sort: &str) -> Key {
    Key::new("p", sort)
}

fn wire_key(sort: &str) -> Value {
    json!({"pk": {"S": "p"}, "sk": {"S": sort}})
}

fn item(sort: &str) -> Value {
    json!({"pk": {"S": "p"}, "sk": {"S": sort}, "ws": {"S": sort}, "v": {"N": "1"}, "d": {"S": format!("\"{sort}\"")}})
}

fn cancelled(codes: &[&str]) -> Line {
    let reasons = Vec::from_iter(codes.iter().map(|code| json!({"Code": code})));
    Line::Reply(400, json!({"__type": "TransactionCanceledException", "CancellationReasons": reasons}))
}

async fn commit(table: &DynamoTable) -> TableResult<Commit> {
    let placement = Placement { expires_at: Some(Time::from_millis(1_900_000_000_001)), ..Placement::default() };
    let action = Action::Put { version: 2, data: "{}".into(), placement };
    table.commit(Transaction::new(vec![Write { key: key("a"), expect: Expect::Version(1), action }]).unwrap()).await
}

fn tokens(script: &Script) -> BTreeSet<String> {
    script.heard().iter().map(|request| request["ClientRequestToken"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_cancelled_transaction_is_a_conflict_for_the_engine_to_retry() {
    for reason in ["ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"]
    {
        let (table, script) = table([cancelled(&["None", reason])]).await;
        assert_eq!((commit(&table).await.unwrap(), script.heard().len()), (Commit::Conflict, 1), "{reason}");
    }
    let (table, _) = table([cancelled(&["None", "ValidationError"])]).await;
    assert!(matches!(commit(&table).await, Err(TableError::Unusable(_))));
}

#[tokio::test]
async fn a_write_is_a_transaction_with_its_conditions_and_an_expiry_in_seconds() {
    let (table, script) = table([ok(json!({}))]).await;
    commit(&table).await.unwrap();
    let unwritten = [(key("read"), Expect::Version(7)), (key("missing"), Expect::Absent)];
    let checks = unwritten.map(|(key, expect)| Write { key, expect, action: Action::Check });
    table.commit(Transaction::new(checks.into()).unwrap()).await.unwrap();

    let heard = script.heard();
    let (put, checks) = (&heard[0]["TransactItems"][0]["Put"], &heard[1]["TransactItems"]);
    assert_eq!(heard[0]["call"], "TransactWriteItems");
    assert_eq!((&put["ConditionExpression"], &put["Item"]["exp"]["N"]), (&json!("v = :read"), &json!("1900000001")));
    assert_eq!(checks[0]["ConditionCheck"]["ExpressionAttributeValues"][":read"]["N"], "7");
    assert_eq!(checks[1]["ConditionCheck"]["ConditionExpression"], "attribute_not_exists(v)");
    assert_eq!(tokens(&script).len(), 2);
}

#[tokio::test]
async fn a_write_that_may_have_committed_is_repeated_under_its_own_token() {
    let in_progress = fault(400, "TransactionInProgressException");
    let (table, script) =
        table([fault(500, "InternalServerError"), Line::DropsTheConnection, in_progress, ok(json!({}))]).await;
    assert_eq!(commit(&table).await.unwrap(), Commit::Committed);
    assert_eq!((script.heard().len(), tokens(&script).len()), (4, 1));
}

#[tokio::test]
async fn a_write_whose_fate_stays_unknown_is_never_called_a_conflict() {
    for line in [fault(500, "InternalServerError"), fault(400, "TransactionInProgressException")] {
        let (table, script) = table([line]).await;
        assert!(matches!(commit(&table).await, Err(TableError::Unavailable(_))));
        assert!((2..=32).contains(&script.heard().len()));
    }
}

#[tokio::test]
async fn a_throttle_is_retried_a_few_times_and_a_lasting_fault_is_not() {
    for name in ["ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded"] {
        let (passing, _) = table([fault(400, name), ok(json!({}))]).await;
        assert_eq!(commit(&passing).await.unwrap(), Commit::Committed, "{name}");
        let (lasting, script) = table([fault(400, name)]).await;
        assert!(matches!(lasting.get(&[key("a")]).await, Err(TableError::Unavailable(_))));
        assert_eq!(script.heard().len(), 4, "{name}");
    }
    for name in ["AccessDeniedException", "ResourceNotFoundException"] {
        let (table, script) = table([fault(400, name)]).await;
        assert!(matches!(commit(&table).await, Err(TableError::Unusable(why)) if why.contains(name)));
        assert_eq!(script.heard().len(), 1);
    }
}

#[tokio::test]
async fn unprocessed_keys_are_asked_for_again_but_not_for_ever() {
    let left = json!({"chorus": {"Keys": [wire_key("b")], "ConsistentRead": true}});
    let part = |found: Value, left: &Value| ok(json!({"Responses": {"chorus": found}, "UnprocessedKeys": left}));
    let lines = [part(json!([item("a")]), &left), part(json!([]), &left), part(json!([item("b")]), &json!({}))];
    let (partial, script) = table(lines).await;
    assert_eq!(partial.get(&[key("a"), key("b")]).await.unwrap().len(), 2);
    assert_eq!(script.heard()[0]["RequestItems"]["chorus"]["ConsistentRead"], true);
    assert_eq!(script.heard()[2]["RequestItems"], left);

    let (stalled, _) = table([part(json!([]), &left)]).await;
    assert!(matches!(stalled.get(&[key("b")]).await, Err(TableError::Unavailable(_))));
}

#[tokio::test]
async fn a_short_or_empty_page_is_not_the_end_of_a_range() {
    let page = |items: Value, last: &str| ok(json!({"Items": items, "LastEvaluatedKey": wire_key(last)}));
    let lines = [page(json!([item("a")]), "a"), page(json!([]), "b"), ok(json!({"Items": [item("c")]}))];
    let (short, script) = table(lines.clone()).await;
    assert_eq!(short.query(&Range::all("p").first(5)).await.unwrap().len(), 2);
    let last = &script.heard()[2];
    assert_eq!(
        json!([last["ExclusiveStartKey"], last["Limit"], last["ConsistentRead"]]),
        json!([wire_key("b"), 4, true])
    );

    let (index, script) = table(lines).await;
    assert_eq!(index.seek(Index::Work, &Range::all("p")).await.unwrap().len(), 2);
    assert_eq!(json!([script.heard()[0]["IndexName"], script.heard()[0]["ConsistentRead"]]), json!(["work", false]));

    let (endless, _) = table([page(json!([]), "a")]).await;
    assert!(matches!(endless.query(&Range::all("p")).await, Err(TableError::Unavailable(_))));
}

#[tokio::test]
async fn a_row_missing_from_half_a_transaction_is_found_in_a_snapshot() {
    let half = ok(json!({"Responses": {"chorus": [item("a")]}}));
    let whole = ok(json!({"Responses": [{"Item": item("b")}, {}]}));
    let (table, script) = table([half, cancelled(&["TransactionConflict", "None"]), whole]).await;
    let found: Vec<String> = Store::new(Arc::new(table)).get_many(["a", "b", "c"].map(key).into()).await.unwrap();
    assert_eq!(found, ["a", "b"]);
    assert_eq!(script.heard()[2]["call"], "TransactGetItems");
}

/// The clock is virtual, so this reads the timeouts and waits for none of them.
#[tokio::test(start_paused = true)]
async fn a_call_that_hangs_ends_well_inside_the_gateways_time() {
    let (table, _) = table([Line::Hangs]).await;
    let outcome = tokio::time::timeout(Duration::from_secs(10), commit(&table)).await;
    assert!(matches!(outcome, Ok(Err(TableError::Unavailable(_)))));
}
