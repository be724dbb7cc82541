"""A private applyd that a client starts by itself, and again if it dies."""

import os
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from applyd._child import Child
from applyd._failure import ErrorKind, Failure
from applyd._outcome import ApplydError
from applyd._transport import Endpoint

# The client's calls are cancelled by then, so applyd has only its telemetry to flush.
_GRACE = 5.0


@dataclass(frozen=True, kw_only=True)
class Spawn:
    """How a client starts its own applyd. `spawn=True` is `Spawn()`."""

    kubeconfig: str | os.PathLike[str] | None = None
    """The default is KUBECONFIG, then ~/.kube/config, then the pod's service account."""
    context: str | None = None
    """The default is the kubeconfig's current one."""
    args: Sequence[str] = ()
    """More flags for `applyd serve`."""

    def __post_init__(self) -> None:
        if isinstance(self.args, str):
            raise TypeError("args takes a list of flags, not one string")


class Spawner:
    """Has at most one usable child, from the first time that one is asked for."""

    name = "its private endpoint"

    def __init__(self, spawn: Spawn) -> None:
        self._flags = ["--private"]
        if spawn.kubeconfig is not None:
            # A later child must get the same cluster, whatever the working directory is by then.
            self._flags.append(f"--kubeconfig={Path(spawn.kubeconfig).absolute()}")
        if spawn.context is not None:
            self._flags.append(f"--context={spawn.context}")
        self._flags.extend(spawn.args)
        self._child: Child | None = None
        self._lock = threading.Lock()
        self._closed = False

    def child(self) -> Child:
        """It may still be starting."""
        with self._lock:
            if self._closed:
                raise ValueError("the client is closed")
            if self._child is None or not self._child.usable:
                self._child = Child(self._flags, grace=_GRACE)
                # For a client that is dropped without a close. At exit, other handlers may still have calls to make.
                weakref.finalize(self, self._child.stop).atexit = False
            return self._child

    def stop(self) -> Child | None:
        """For good. Gives the child to wait for."""
        with self._lock:
            self._closed = True
        if self._child:
            self._child.stop()
        return self._child


def choose_sidecar(endpoint: str | None, spawn: bool | Spawn) -> Endpoint | Spawner:
    if not spawn:
        return Endpoint.resolve(endpoint)
    if endpoint is not None:
        raise ValueError("give endpoint or spawn, not both: a spawned applyd chooses its own endpoint")
    if spawn is not True and not isinstance(spawn, Spawn):
        raise TypeError(f"spawn takes a bool or an applyd.Spawn, not {type(spawn).__name__}")
    return Spawner(Spawn() if spawn is True else spawn)


def endpoint_of(child: Child) -> Endpoint:
    """Judges a wait for a child's start."""
    if not child.started.done():
        raise ApplydError(
            Failure(ErrorKind.TIMEOUT, retryable=True, message="applyd did not start before the deadline")
        )
    if error := child.started.exception():
        has_run = isinstance(error, RuntimeError)
        message = str(error) if has_run else f"cannot start applyd: {error}"
        raise ApplydError(Failure(ErrorKind.UNAVAILABLE, retryable=has_run, message=message))
    if not child.usable:
        raise child_ended()
    announcement = child.started.result()
    return replace(Endpoint.resolve(announcement.endpoint), token=announcement.token)


def child_ended() -> ApplydError:
    return ApplydError(Failure(ErrorKind.UNAVAILABLE, retryable=True, message="the spawned applyd has ended"))
