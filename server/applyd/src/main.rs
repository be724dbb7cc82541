//! The applyd binary: the gRPC sidecar, and a command line that is its client.

mod client;
mod cluster;
mod connect;
mod endpoint;
mod generate;
mod health;
mod serve;
mod service;
mod signals;
mod status;
mod telemetry;
mod tls;

use std::{io, num::NonZero, process::ExitCode, thread};

use clap::Parser;
use tokio::runtime::{self, Runtime};

/// An object is thousands of small allocations, on which the system's allocator spends a third of an apply.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A sidecar sees all of its node's cores, and would only spend memory on a thread for each.
const MAX_WORKERS: usize = 4;

/// Objects are walked recursively. Only the pages that a thread touches cost memory.
const STACK_BYTES: usize = 8 << 20;

/// Server-side apply for Kubernetes operators, as a gRPC sidecar.
#[derive(Parser)]
#[command(name = "applyd", version)]
enum Command {
    /// Serve the gRPC API
    Serve(Box<serve::Options>),
    #[command(flatten)]
    Client(Box<client::Command>),
    /// Write typed apply configurations for Python, Java or C#
    Generate(Box<generate::Options>),
    /// Exit with 0 if an applyd is serving, for exec probes
    Health(health::Options),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let outcome = runtime().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command));
        // Dropping it would wait for threads that are stuck, such as one on a dead collector.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(options) => serve::run(*options).await.map(|()| ExitCode::SUCCESS),
        Command::Client(command) => Ok(client::run(*command).await),
        Command::Generate(options) => generate::run(*options).await.map(|()| ExitCode::SUCCESS),
        Command::Health(options) => health::run(options).await.map(|()| ExitCode::SUCCESS),
    }
}

fn runtime() -> io::Result<Runtime> {
    let workers = thread::available_parallelism()
        .map_or(1, NonZero::get)
        .clamp(2, MAX_WORKERS);
    runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
}
