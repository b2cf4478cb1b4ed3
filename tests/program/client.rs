//! What the CLI does when the network lets it down.

use tokio::{
    io::{AsyncReadExt, copy, copy_bidirectional},
    net::TcpStream,
};

use crate::{
    assert_has,
    support::{self, Home},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_reply_is_retried_under_the_same_transition_id() {
    let mut home = Home::new();
    let server = home.serve("");
    let (proxy, url) = support::loopback().await;
    let upstream = server.url.trim_start_matches("http://").to_owned();
    tokio::spawn(async move {
        for connection in 0.. {
            let (mut client, mut server) =
                (proxy.accept().await.unwrap().0, TcpStream::connect(&upstream).await.unwrap());
            if connection < 2 {
                let (mut replies, mut requests) = server.split();
                tokio::select! {
                    _ = copy(&mut client, &mut requests) => {}
                    _ = replies.read_u8() => {}
                }
            } else {
                let _ = copy_bidirectional(&mut client, &mut server).await;
            }
        }
    });
    home.variables.extend([("CHORUS_URL", url), ("CHORUS_API_KEY", std::fs::read_to_string(home.key_file()).unwrap())]);
    home.ok("tasks create once --ring dev");
    assert_eq!(home.json("tasks list")["tasks"].as_array().unwrap().len(), 1);
}

#[test]
fn a_server_that_is_down_is_named() {
    let home = Home::new();
    let url = home.serve("").url.clone();
    assert_has(&home.fails("tasks list"), &format!("no answer from {url}"));
}
