use std::time::Duration;

use chorus_functions::sqs::SqsQueue;
use chorus_shared::{
    background::{Message, Queue},
    domain::{WebhookDeliveryId, WebhookId},
};
use serde_json::{Value, json};

use crate::script::{Line, Script, fault, ok};

/// The entries of each request.
async fn send(count: usize, delay_seconds: u64, lines: impl Into<Vec<Line>>) -> Vec<Vec<Value>> {
    let script = Script::start(lines).await;
    let message = |number| Message { webhook: WebhookId::new("w"), delivery: WebhookDeliveryId::new(number) };
    let queue = SqsQueue::new(&script.aws, "http://127.0.0.1/queue".into());
    queue.send((0..count).map(message).collect(), Duration::from_secs(delay_seconds)).await;
    script.heard().iter().map(|request| request["Entries"].as_array().unwrap().clone()).collect()
}

fn failing(ids: &[&str]) -> Line {
    let failed = ids.iter().map(|id| json!({"Id": id, "SenderFault": false, "Code": "InternalError"}));
    ok(json!({"Successful": [], "Failed": Vec::from_iter(failed)}))
}

#[tokio::test]
async fn messages_hold_only_ids_and_go_ten_at_a_time_in_their_subscriptions_group() {
    let requests = send(23, 900, [failing(&[])]).await;
    let mut sizes = Vec::from_iter(requests.iter().map(Vec::len));
    sizes.sort();
    assert_eq!(sizes, [3, 10, 10]);
    let body = r#"{"webhook":"webhook:w","delivery":"webhook_delivery:0"}"#;
    assert!(
        requests
            .concat()
            .contains(&json!({"Id": "0", "MessageBody": body, "DelaySeconds": 900, "MessageGroupId": "webhook:w"}))
    );
}

#[tokio::test]
async fn only_the_failed_part_of_a_batch_is_sent_again_and_not_for_ever() {
    let requests = send(3, 0, [failing(&["0", "2"]), failing(&["2"]), failing(&[])]).await;
    let ids = requests.iter().map(|entries| Vec::from_iter(entries.iter().map(|entry| &entry["Id"])));
    assert_eq!(json!(Vec::from_iter(ids)), json!([["0", "1", "2"], ["0", "2"], ["2"]]));
    assert_eq!(send(1, 0, [failing(&["0"])]).await.len(), 3);
}

#[tokio::test]
async fn a_server_error_or_a_lost_connection_is_retried() {
    for line in [fault(500, "InternalError"), Line::DropsTheConnection] {
        assert_eq!(send(1, 0, [line, failing(&[])]).await.len(), 2);
    }
}

#[tokio::test]
async fn a_delay_too_long_for_sqs_is_left_to_the_due_index() {
    assert!(send(1, 901, [failing(&[])]).await.is_empty());
}

/// The clock is virtual, so this reads the timeout and doesn't wait for it.
#[tokio::test(start_paused = true)]
async fn a_send_that_hangs_is_given_up() {
    assert!(tokio::time::timeout(Duration::from_secs(6), send(1, 0, [Line::Hangs])).await.is_ok());
}
