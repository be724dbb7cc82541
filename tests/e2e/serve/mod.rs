//! `applyd serve` as a process: how it starts, where it listens, and what it offers beside the verbs.

mod credentials;
mod fake_service;
mod flags;
mod listeners;
mod private;
mod services;

use std::process::{Command, Output};

use applyd_harness::{Sandbox, Serve, dead_cluster};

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
