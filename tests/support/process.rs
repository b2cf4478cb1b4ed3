//! The real `chorus` program, run by a user with an empty home folder.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
};

use chorus::client::Client;
use serde_json::Value;
use tempfile::TempDir;

pub struct Home {
    folder: TempDir,
    pub variables: Vec<(&'static str, String)>,
}

/// Killed when dropped.
pub struct Server {
    pub process: Child,
    pub url: String,
}

/// They can lead only to `endpoint`.
pub fn aws_variables(endpoint: &str) -> Vec<(&'static str, String)> {
    let variables = [
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
    ];
    variables.map(|(name, value)| (name, value.to_owned())).into()
}

impl Home {
    pub fn new() -> Self {
        // Beside the build, because a system's temporary folder may be in memory, where an fsync costs nothing.
        Self { folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), variables: Vec::new() }
    }

    pub fn with_dynamo(endpoint: &str) -> Self {
        Self { variables: aws_variables(endpoint), ..Self::new() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn key_file(&self) -> PathBuf {
        self.path().join(".local/share/chorus/admin.key")
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chorus"));
        command.args(shlex::split(line).unwrap()).current_dir(self.path()).env_clear().env("HOME", self.path());
        command.env("AWS_EC2_METADATA_DISABLED", "true").envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, line: &str, input: &[u8]) -> Output {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // It may refuse before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn piped(&self, line: &str, input: &[u8]) -> String {
        let output = self.run(line, input);
        assert!(output.status.success(), "chorus {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.piped(line, b"")
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Returns standard error.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let output = self.run(line, b"");
        assert!(!output.status.success() && output.stdout.is_empty(), "chorus {line}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn serve(&self, options: &str) -> Server {
        self.serve_on("127.0.0.1:0", options)
    }

    pub fn serve_on(&self, address: &str, options: &str) -> Server {
        Server::start(self.command(&format!("serve --listen {address} {options}")))
    }

    pub fn client(&self, server: &Server) -> Client {
        Client::new(&server.url, fs::read_to_string(self.key_file()).unwrap().trim()).unwrap()
    }
}

impl Server {
    pub fn start(mut serve: Command) -> Self {
        let mut process = serve.stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url: greeting.rsplit(' ').next().unwrap().to_owned(), process }
    }

    pub fn peak_megabytes(&self) -> u64 {
        peak_megabytes(&self.process)
    }
}

/// The most that has been resident at once. Only Linux tells.
pub fn peak_megabytes(process: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let kilobytes = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    kilobytes.parse::<u64>().unwrap().div_ceil(1024)
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
