//! The one loop that waits for the cluster to get somewhere.

use std::ops::ControlFlow;
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// How often, and for how long, to look.
#[derive(Clone, Copy)]
pub struct Poll {
    pause: Duration,
    longest_pause: Duration,
    deadline: Instant,
}

impl Poll {
    pub fn every(pause: Duration, deadline: Instant) -> Self {
        Self {
            pause,
            longest_pause: pause,
            deadline,
        }
    }

    /// The pause doubles each time, up to `longest_pause`.
    pub fn backing_off_to(self, longest_pause: Duration) -> Self {
        Self {
            longest_pause,
            ..self
        }
    }

    /// Calls `look` at once, and again with the state that it returns, until it
    /// breaks or fails. `Continue` means that the time ran out.
    pub async fn run<S, T, E, F>(
        mut self,
        mut state: S,
        mut look: impl FnMut(S) -> F,
    ) -> Result<ControlFlow<T, S>, E>
    where
        F: Future<Output = Result<ControlFlow<T, S>, E>>,
    {
        loop {
            state = match look(state).await? {
                ControlFlow::Continue(state) if self.has_time() => state,
                ended => return Ok(ended),
            };

            sleep(self.pause).await;
            self.pause = self.longest_pause.min(self.pause * 2);
        }
    }

    fn has_time(&self) -> bool {
        Instant::now() + self.pause < self.deadline
    }
}
