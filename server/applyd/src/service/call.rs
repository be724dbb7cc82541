//! The life of one call: its deadline, its cancellation and its stream.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_engine::{Engine, Unsent};
use futures::{StreamExt, stream::BoxStream};
use prost::Message;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker},
};
use tonic::{Request, Status};
use tracing::Instrument;

use super::{
    admission::Ticket,
    deadline::{self, Deadline},
    record::Record,
};
use crate::status;

/// How far the engine may run ahead of a caller who does not read.
const QUEUED_EVENTS: usize = 6;

/// Smaller events are not worth counting as memory in use.
const COUNTED_EVENT_BYTES: usize = 16 << 10;

/// A call's events, and then its failure if it fails.
pub type Events<T> = BoxStream<'static, Result<T, Status>>;

/// All calls in flight.
#[derive(Clone)]
pub struct Calls {
    engine: Engine,
    default_deadline: Duration,
    /// Calls whose work is going on.
    working: TaskTracker,
    /// Streams that have not been sent to their end.
    sending: TaskTracker,
    stopping: CancellationToken,
    cut: CancellationToken,
}

impl Calls {
    pub fn new(engine: Engine, default_deadline: Duration) -> Self {
        let (working, sending) = (TaskTracker::new(), TaskTracker::new());
        // A closed tracker still takes tasks, and can be waited for.
        working.close();
        sending.close();
        Self {
            engine,
            default_deadline,
            working,
            sending,
            stopping: CancellationToken::new(),
            cut: CancellationToken::new(),
        }
    }

    /// Starts a call, which may wait for objects as long as `wait` says.
    pub fn begin<T>(
        &self,
        method: &str,
        request: Request<T>,
        wait: Option<prost_types::Duration>,
    ) -> (Call, T) {
        let wait = wait.and_then(|wait| Duration::try_from(wait).ok());
        let timeout = self
            .default_deadline
            .saturating_add(wait.unwrap_or_default());

        self.begin_within(method, request, timeout)
    }

    /// Starts a call that has no deadline unless it brings one.
    pub fn begin_endless<T>(&self, method: &str, request: Request<T>) -> (Call, T) {
        self.begin_within(method, request, Duration::MAX)
    }

    fn begin_within<T>(&self, method: &str, request: Request<T>, default: Duration) -> (Call, T) {
        let (metadata, mut extensions, message) = request.into_parts();
        let headers = metadata.into_headers();
        let ticket = extensions.remove::<Ticket>();
        let arrived = ticket
            .as_ref()
            .map_or_else(Instant::now, |ticket| ticket.arrived);
        let timeout = deadline::requested(&headers).unwrap_or(default);
        let record = Record::begin(method, &headers, arrived);
        (
            Call {
                deadline: Deadline::new(arrived, timeout),
                record,
                calls: self.clone(),
                _ticket: ticket,
            },
            message,
        )
    }

    pub fn count(&self) -> usize {
        self.working.len()
    }

    /// Ends the work of an endless call as soon as the server begins to stop.
    pub async fn until_stop(
        &self,
        work: impl Future<Output = Result<(), ApplyError>>,
    ) -> Result<(), ApplyError> {
        let ended = self.stopping.run_until_cancelled(work).await;

        ended.unwrap_or_else(|| {
            Err(failure(
                ErrorKind::Unavailable,
                "applyd is shutting down".into(),
            ))
        })
    }

    /// Ends the endless calls, and returns when no call is in flight.
    pub async fn finished(&self) {
        self.stopping.cancel();
        self.working.wait().await;
        self.sending.wait().await;
    }

    /// Drops the work of every call, present and future.
    pub async fn cut(&self) {
        self.cut.cancel();
        self.working.wait().await;
    }
}

/// One call. Dropping it, as tonic does when the caller goes away, stops its work.
pub struct Call {
    deadline: Deadline,
    record: Record,
    calls: Calls,
    _ticket: Option<Ticket>,
}

impl Call {
    /// When the engine should be done.
    pub fn deadline(&self) -> Instant {
        self.deadline.work
    }

    /// Does the call's work, unless the deadline or a shutdown comes first.
    pub async fn run<T>(
        self,
        work: impl Future<Output = Result<T, ApplyError>>,
    ) -> Result<T, Status> {
        let _working = self.calls.working.token();
        let outcome = tokio::select! {
            biased;
            () = self.calls.cut.cancelled() => Err(interrupted(ErrorKind::Unavailable, "applyd is shutting down")),
            outcome = work.instrument(self.record.span.clone()) => outcome,
            () = sleep_until(self.deadline.last) => Err(interrupted(ErrorKind::Timeout, "the deadline passed")),
        };
        let outcome = outcome.map_err(status::from_error);
        self.record.end(outcome.as_ref().err());
        outcome
    }

    /// The same for work that sends events. It runs as a task of its own, so that a caller who does not
    /// read cannot freeze it in the middle of a request, or hold it past the deadline.
    pub async fn stream<T, W>(
        self,
        work: impl FnOnce(mpsc::Sender<T>) -> W,
    ) -> Result<Events<T>, Status>
    where
        T: Message + 'static,
        W: Future<Output = Result<(), ApplyError>> + Send + 'static,
    {
        let (sender, made) = mpsc::channel(1);
        let (queue, mut receiver) = mpsc::channel(QUEUED_EVENTS);
        let counting = count_events(self.calls.engine.clone(), made, queue);
        let work = Box::pin(work(sender));
        let work = async { futures::join!(work, counting).0 };

        let sending = self.calls.sending.token();
        let task = AbortOnDropHandle::new(tokio::spawn(self.run(work)));
        let outcome = async move {
            let outcome = task
                .await
                .unwrap_or_else(|_| Err(Status::internal("applyd hit a bug: see its log")));
            drop(sending);
            outcome
        };
        // A refusal goes out with no headers before it, which is when gRPC's retry policies may act.
        let Some(first) = receiver.recv().await else {
            return outcome.await.map(|()| futures::stream::empty().boxed());
        };
        let rest = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        let failure =
            futures::stream::once(outcome).filter_map(async |outcome| outcome.err().map(Err));

        // An event waits in the transport's buffers until the next is asked for.
        let mut _in_transport = None;
        Ok(futures::stream::iter([first])
            .chain(rest)
            .map(move |(event, unsent)| {
                _in_transport = unsent;
                Ok(event)
            })
            .chain(failure)
            .boxed())
    }
}

/// Passes events on, each with its entry in the account of memory.
async fn count_events<T: Message>(
    engine: Engine,
    mut made: mpsc::Receiver<T>,
    queue: mpsc::Sender<(T, Option<Unsent>)>,
) {
    while let Some(event) = made.recv().await {
        let bytes = event.encoded_len();
        let unsent = (bytes >= COUNTED_EVENT_BYTES).then(|| engine.count_unsent(bytes));

        if queue.send((event, unsent)).await.is_err() {
            return;
        }
    }
}

fn interrupted(kind: ErrorKind, cause: &str) -> ApplyError {
    failure(
        kind,
        format!("{cause}, and some writes may have landed: call again"),
    )
}

fn failure(kind: ErrorKind, message: String) -> ApplyError {
    ApplyError {
        kind: kind.into(),
        retryable: true,
        message,
        ..Default::default()
    }
}
