//! The commands that are clients of the service. They know it only through gRPC.
//! `rbac` is here for the flags that it shares with them.

mod apply;
mod apply_flags;
mod call;
mod connection;
mod delete;
mod details;
mod extract;
mod failure;
mod features;
mod files;
mod finalize;
mod inventory;
mod kubectl_flags;
mod object_flags;
mod object_name;
mod owner;
mod owners;
mod previous_set;
mod rbac;
mod report;
mod selector;
mod stream;
mod terminal;
mod watch;

use std::process::ExitCode;

pub use files::Files;
use terminal::Terminal;

/// The client commands.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Make the cluster hold the objects of some files, and show what changes
    Apply(apply::Apply),
    /// Show what an apply would change; exits with 0 for nothing, 1 for something, 2 for a failure
    Diff(apply::Diff),
    /// Delete objects, in the reverse of the order in which they are applied
    Delete(delete::Delete),
    /// Remove what was applied with --prune for an owner; exits with 0 once its finalizer may go
    Finalize(finalize::Finalize),
    /// Print each change that calls for another apply of what was applied with --prune
    Watch(watch::Watch),
    /// Print the fields that one manager has applied to an object, ready to apply again
    Extract(extract::Extract),
    /// Show who owns each field of an object
    Owners(owners::Owners),
    /// Print the smallest roles with which applyd can apply some files with these options
    Rbac(rbac::Rbac),
}

/// Runs a command to its end. The exit codes are kubectl's.
pub async fn run(command: Command) -> ExitCode {
    let mut terminal = Terminal::new();
    let success = |()| ExitCode::SUCCESS;
    let failure = if matches!(command, Command::Diff(_)) {
        ExitCode::from(2)
    } else {
        ExitCode::FAILURE
    };
    let outcome = match command {
        Command::Apply(apply) => apply.run(&mut terminal).await.map(success),
        Command::Diff(diff) => diff
            .run(&mut terminal)
            .await
            .map(|differs| ExitCode::from(u8::from(differs))),
        Command::Delete(delete) => delete.run(&mut terminal).await.map(success),
        Command::Finalize(finalize) => finalize.run(&mut terminal).await.map(success),
        Command::Watch(watch) => watch.run(&mut terminal).await.map(success),
        Command::Extract(extract) => extract.run(&mut terminal).await.map(success),
        Command::Owners(owners) => owners.run(&mut terminal).await.map(success),
        Command::Rbac(rbac) => rbac.run(&mut terminal).await.map(success),
    };
    outcome
        .and_then(|code| terminal.finish().map(|()| code))
        .unwrap_or_else(|error| {
            terminal.last_error(&format!("{error:#}"));
            failure
        })
}
