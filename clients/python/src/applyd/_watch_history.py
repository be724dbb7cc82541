"""What follows from a watch's streams so far, for the blocking and the asyncio watch alike. It does no I/O."""

import copy
import random
import time

from applyd._failure import ErrorKind, Failure
from applyd._outcome import ApplydError
from applyd._watch_decode import read_watch_event
from applyd._watch_events import Health, Synced, WatchEvent
from applyd.v1 import watch_pb2

# Three heartbeats.
_SILENCE = 30.0
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0


class WatchHistory:
    """Is told what each stream does, and says what to yield, how long to wait and when to give up."""

    def __init__(self, endpoint: str, request: watch_pb2.WatchRequest) -> None:
        self.request = request
        """For the next stream."""
        self.members = request.members
        self.ever_synced = False
        self.healthy = False
        self.pause = 0.0
        """Seconds to wait before the next stream."""
        self.silence_limit: float | None = None
        """None until this stream has synced: heartbeats start there, and a large cluster takes long."""
        self._endpoint = endpoint
        self._failure: Failure | None = None
        self._backoff = _FIRST_PAUSE
        self._opened_at = 0.0
        self._heard = False

    @property
    def failed(self) -> bool:
        """No retry can help."""
        return self._failure is not None and not self._failure.retryable

    def opened(self) -> None:
        self._opened_at = time.monotonic()

    def received(self, response: watch_pb2.WatchResponse) -> WatchEvent | None:
        event = read_watch_event(response)
        if isinstance(event, Synced):
            self.ever_synced = self.healthy = True
            self.silence_limit = _SILENCE
            # Only a resync makes up for what is missed between two streams.
            self.request = copy.copy(self.request)
            self.request.skip_initial_resync = False
        elif isinstance(event, Health):
            self.healthy = event.healthy
        self._heard = self._heard or event is not None
        return event

    def lost(self, failure: Failure | None) -> Health | None:
        """The failure is None for a stream that just ended, or was silent. Only an outage's first loss is an event."""
        message = f"applyd at {self._endpoint}: the stream was cut short"
        self._failure = failure or Failure(ErrorKind.UNAVAILABLE, retryable=True, message=message)

        # Having synced is not enough: each stream reconciles every owner, so one that keeps breaking must slow down.
        if time.monotonic() - self._opened_at > _LONGEST_PAUSE:
            self._backoff = _FIRST_PAUSE
        self.pause = (self._failure.retry_after or 0) + random.uniform(self._backoff / 2, self._backoff)
        self._backoff = min(2 * self._backoff, _LONGEST_PAUSE)

        heard = self._heard
        self._heard = self.healthy = False
        self.silence_limit = None
        return Health(healthy=False) if heard and not self.failed else None

    def raise_if_failed(self) -> None:
        if self._failure and self.failed:
            raise ApplydError(self._failure)

    def raise_unless_synced(self, *, closed: bool) -> None:
        """Judges a wait that has ended."""
        if self.ever_synced:
            return
        self.raise_if_failed()
        if closed:
            raise ValueError("the watch was closed before it had synced")

        message = f"the watch of applyd at {self._endpoint} has not synced in time"
        if self._failure:
            message += f": {self._failure.message}"
        elif self.members:
            message += "; with members, something must iterate it meanwhile"
        raise ApplydError(Failure(ErrorKind.TIMEOUT, retryable=True, message=message))
