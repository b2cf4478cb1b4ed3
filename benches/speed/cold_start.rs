//! A function's process, from its start to its first reply, on a loopback runtime and table.

use std::{
    convert::Infallible,
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::{fleet::Fleet, support};

/// Lambda's runtime API, with one event to give. Returns its address, and where the function's reply comes.
async fn runtime(event: &Value) -> (String, mpsc::UnboundedReceiver<Bytes>) {
    let ((socket, url), (replies, reply)) = (support::loopback().await, mpsc::unbounded_channel());
    let event = Arc::new(Mutex::new(Some(event.to_string())));
    let service = service_fn(move |request: Request<Incoming>| {
        let (event, replies) = (event.lock().take_if(|_| request.method() == Method::GET), replies.clone());
        async move {
            if request.method() == Method::POST {
                replies.send(request.into_body().collect().await.unwrap().to_bytes()).unwrap();
            }
            let Some(event) = event else { return std::future::pending().await };
            let response = Response::builder().header("lambda-runtime-aws-request-id", "1");
            let response = response.header("lambda-runtime-deadline-ms", "9999999999999");
            Ok::<_, Infallible>(response.body(Full::<Bytes>::from(event)).unwrap())
        }
    });
    tokio::spawn(async move {
        loop {
            let (stream, _) = socket.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
        }
    });
    (url.trim_start_matches("http://").into(), reply)
}

/// The time, and the megabytes resident.
async fn start(program: &Path, table: &str, event: &Value) -> (Duration, u64) {
    let (address, mut reply) = runtime(event).await;
    let mut command = Command::new(program);
    command.env_clear().stdout(Stdio::null()).stderr(Stdio::null()).envs(support::aws_variables(table)).envs([
        ("AWS_LAMBDA_RUNTIME_API", &*address),
        ("AWS_LAMBDA_FUNCTION_NAME", "bench"),
        ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
        ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
        ("CHORUS_TABLE", "chorus"),
        ("CHORUS_COMMAND", "tasks.create"),
    ]);
    let (started, mut process) = (Instant::now(), command.spawn().unwrap());
    let reply = reply.recv().await.unwrap();
    let measured = (started.elapsed(), support::peak_megabytes(&process));
    process.kill().and_then(|()| process.wait()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&reply).unwrap()["statusCode"], 200, "{reply:?}");
    measured
}

pub async fn run() {
    // Apart, or the plain handler's features would find their way into the command's build.
    for targets in ["--bin command", "--examples"] {
        let build = format!("build --quiet --profile lambda --target host-tuple --package chorus-functions {targets}");
        assert!(Command::new(env!("CARGO")).args(build.split(' ')).status().unwrap().success());
    }
    // Named, because `cargo lambda` keeps folders where a build for no target would put the programs.
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout;
    let built =
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(str::from_utf8(&host).unwrap().trim()).join("lambda");
    let dynamo = support::dynamo().await;
    let fleet = Fleet::on(dynamo.table().await).await;
    let event = json!({
        "version": "2.0", "routeKey": "POST /tasks", "rawPath": "/tasks", "rawQueryString": "",
            "isBase64Encoded": false,
        "headers": {"host": "chorus", "authorization": format!("Bearer {}", fleet.secret.expose())},
        "requestContext": {"http": {"method": "POST", "path": "/tasks"}, "timeEpoch": 0},
        "body": json!({"ring": "dev", "title": "t"}).to_string(),
    });

    let programs = [
        ("`tasks.create`", built.join("command")),
        ("a plain GetItem handler", built.join("examples/plain_handler")),
        ("a handler with no SDK", built.join("examples/bare_handler")),
    ];
    let mut starts = [const { Vec::new() }; 3];
    for turn in 0..120 {
        starts[turn % 3].push(start(&programs[turn % 3].1, &dynamo.url, &event).await);
    }
    for ((what, program), starts) in programs.iter().zip(starts) {
        let (mut times, megabytes): (Vec<_>, Vec<_>) = starts.into_iter().unzip();
        let zipped = Command::new("gzip").arg("-c").arg(program).output().unwrap().stdout.len() as f64 / 1e6;
        let (median, resident) = (crate::percentile(&mut times, 50), megabytes.iter().max().unwrap());
        crate::report(
            &format!("Cold start of {what}"),
            format!("{median:.1} ms, {resident} MB resident, {zipped:.1} MB deflated"),
        );
    }
}
