//! What tells `serve` to stop.

use std::{io, thread};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::options::ShutdownOptions;

/// SIGTERM, SIGINT and, if asked for, the end of standard input.
pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
    stdin_closed: CancellationToken,
}

impl Signals {
    /// From here on, none of them is missed or kills the process.
    pub fn catch(options: &ShutdownOptions) -> io::Result<Self> {
        let stdin_closed = CancellationToken::new();
        if options.exit_with_stdin {
            let closed = stdin_closed.clone().drop_guard();
            // Not one of the runtime's threads: a read of standard input cannot be cancelled.
            thread::Builder::new().name("stdin".into()).spawn(move || {
                let _closed = closed;
                io::copy(&mut io::stdin(), &mut io::sink())
            })?;
        }
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            stdin_closed,
        })
    }

    /// Waits for one, and names it.
    pub async fn next(&mut self) -> &'static str {
        tokio::select! {
            _ = self.terminate.recv() => "SIGTERM",
            _ = self.interrupt.recv() => "SIGINT",
            () = self.stdin_closed.cancelled() => "standard input closed",
        }
    }
}
