//! `applyd serve` as a process: how it starts, where it listens, and what it offers beside the verbs.

mod credentials;
mod fake_service;
mod flags;
mod listeners;
mod private;
mod services;

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use applyd_harness::{Sandbox, Serve};
use serde_json::json;

use crate::APPLYD;

fn serve() -> Serve {
    Serve::new(APPLYD).unwrap()
}

fn applyd(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command(APPLYD);
    command.args(args);
    command
}

/// What a command that must fail says. Should it serve instead, it stops at once, for want of an input.
#[track_caller]
fn complaint(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command
        .env("APPLYD_EXIT_WITH_STDIN", "true")
        .output()
        .unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(
        matches!(status.code(), Some(1 | 2)) && stdout.is_empty(),
        "{status}: {stderr}"
    );
    stderr
}

/// The same, which must be one line.
#[track_caller]
fn one_line(command: &mut Command) -> String {
    let text = complaint(command);
    assert_eq!(text.lines().count(), 1, "{text}");
    text.trim_end().to_owned()
}

/// A kubeconfig for an API server that is down, and has this user.
fn dead_cluster(sandbox: &Sandbox, user: serde_json::Value) -> PathBuf {
    // A connected socket keeps its port from everyone else, and refuses whoever dials it.
    static HELD: LazyLock<(TcpStream, TcpListener)> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        (
            TcpStream::connect(listener.local_addr().unwrap()).unwrap(),
            listener,
        )
    });
    let server = format!("https://{}", HELD.0.local_addr().unwrap());
    let kubeconfig = json!({
        "current-context": "down",
        "contexts": [{"name": "down", "context": {"cluster": "down", "user": "me"}}],
        "clusters": [{"name": "down", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "me", "user": user}],
    });
    sandbox
        .write("dead.kubeconfig", kubeconfig.to_string())
        .unwrap()
}
