//! What tells `serve` to stop.

use std::{io, thread};

use tokio_util::sync::CancellationToken;

use super::options::Options;
use crate::signals::{Signals, Stop};

/// SIGTERM, SIGINT and, if asked for, the end of standard input or of the parent.
pub struct Causes {
    signals: Signals,
    stdin_closed: CancellationToken,
    parent_gone: CancellationToken,
    /// Its parent gets Ctrl-C too, and may have calls to make before it ends.
    is_private: bool,
}

impl Causes {
    /// From here on, none of them is missed or kills the process.
    pub fn catch(options: &Options) -> io::Result<Self> {
        let causes = Self {
            signals: Signals::catch()?,
            stdin_closed: CancellationToken::new(),
            parent_gone: CancellationToken::new(),
            is_private: options.private,
        };

        if options.shutdown.exit_with_stdin || options.private {
            let closed = causes.stdin_closed.clone().drop_guard();
            // Not one of the runtime's threads: a read of standard input cannot be cancelled.
            thread::Builder::new().name("stdin".into()).spawn(move || {
                let _closed = closed;
                io::copy(&mut io::stdin(), &mut io::sink())
            })?;
        }
        #[cfg(unix)]
        if options.private {
            watch_parent(causes.parent_gone.clone());
        }
        Ok(causes)
    }

    /// Waits for one, and names it.
    pub async fn next(&mut self) -> &'static str {
        loop {
            tokio::select! {
                signal = self.signals.next() => match signal {
                    Stop::Terminate => return "SIGTERM",
                    Stop::Interrupt if self.is_private => {}
                    Stop::Interrupt => return "SIGINT",
                },
                () = self.stdin_closed.cancelled() => return "standard input closed",
                () = self.parent_gone.cancelled() => return "the parent has ended",
            }
        }
    }
}

/// A fork of the parent would keep our standard input open.
#[cfg(unix)]
fn watch_parent(gone: CancellationToken) {
    use std::{os::unix::process::parent_id, time::Duration};

    let parent = parent_id();
    tokio::spawn(async move {
        while parent_id() == parent {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        gone.cancel();
    });
}
