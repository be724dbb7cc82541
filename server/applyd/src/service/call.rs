//! The life of one call: its deadline, its cancellation and its stream.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_engine::Queued;
use futures::{StreamExt, stream::BoxStream};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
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
const QUEUED_EVENTS: usize = 8;

/// The first events wait this long for the rest. Most calls are over by then, and
/// go out in one write: waking the caller costs more than a no-op does.
const GATHER_TIME: Duration = Duration::from_millis(20);
const MOST_GATHERED: usize = 32;

/// A call's events, and then its failure if it fails.
pub type Events<T> = BoxStream<'static, Result<T, Status>>;

/// All calls in flight.
#[derive(Clone)]
pub struct Calls {
    default_deadline: Duration,
    /// Calls whose work is going on.
    working: TaskTracker,
    /// Streams that have not been sent to their end.
    sending: TaskTracker,
    stopping: CancellationToken,
    cut: CancellationToken,
}

impl Calls {
    pub fn new(default_deadline: Duration) -> Self {
        let (working, sending) = (TaskTracker::new(), TaskTracker::new());
        // A closed tracker still takes tasks, and can be waited for.
        working.close();
        sending.close();
        Self {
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
        work: impl FnOnce(mpsc::Sender<Queued<T>>) -> W,
    ) -> Result<Events<T>, Status>
    where
        T: Send + 'static,
        W: Future<Output = Result<(), ApplyError>> + Send + 'static,
    {
        let (queue, mut receiver) = mpsc::channel(QUEUED_EVENTS);
        let work = Box::pin(work(queue));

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
        let first = gather(first, &mut receiver).await;
        let rest = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        let failure =
            futures::stream::once(outcome).filter_map(async |outcome| outcome.err().map(Err));

        // An event waits in the transport's buffers until the next is asked for.
        let mut _in_transport = None;
        Ok(futures::stream::iter(first)
            .chain(rest)
            .map(move |Queued { event, unsent }| {
                _in_transport = unsent;
                Ok(event)
            })
            .chain(failure)
            .boxed())
    }
}

/// A large event is worth a write of its own.
async fn gather<T>(first: Queued<T>, rest: &mut mpsc::Receiver<Queued<T>>) -> Vec<Queued<T>> {
    let mut events = vec![first];

    let has_room = |events: &[Queued<T>]| {
        events.len() < MOST_GATHERED && events.last().is_some_and(|it| it.unsent.is_none())
    };
    let _ = timeout(GATHER_TIME, async {
        while has_room(&events)
            && let Some(event) = rest.recv().await
        {
            events.push(event);
        }
    })
    .await;
    events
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
