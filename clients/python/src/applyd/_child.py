"""Runs `applyd serve` for as long as this process lives, and no longer."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from applyd._binary import find_binary

# Enough for a complaint about a flag, which the usage follows.
_QUOTED_LINES = 10
# A credential plugin can keep the log's pipe open after applyd has gone.
_LOG_PATIENCE = 1.0


@dataclass(frozen=True)
class Announcement:
    """What applyd prints once it listens. Only a private one has a token."""

    endpoint: str
    token: str = field(repr=False)


class Child:
    """One process. Threads do all that can block, so an event loop can use it, and Windows' pipes are no obstacle.

    Args:
        flags: For `applyd serve`. They must make it exit when its stdin closes, as that does if we are killed.
        grace: Seconds from `stop` until it is killed.
        environment: In place of ours.
        quiet: Do not relay its log.
    """

    def __init__(
        self, flags: Sequence[str], *, grace: float, environment: Mapping[str, str] | None = None, quiet: bool = False
    ) -> None:
        self.started: Future[Announcement] = Future()
        """Fails with OSError if the program cannot be run, and with RuntimeError if it ends before it listens."""
        self.ended: Future[None] = Future()
        """Done as soon as it has died or is told to stop."""
        self.usable = True
        self._grace = grace
        self._quiet = quiet
        self._last_lines: deque[str] = deque(maxlen=_QUOTED_LINES)
        self._stops: SimpleQueue[None] = SimpleQueue()
        self._keeper = threading.Thread(target=self._keep, args=(flags, environment), name="applyd-child", daemon=True)
        self._keeper.start()

    def stop(self) -> None:
        """Does not wait, and takes no lock, so a finalizer may call it."""
        self.usable = False
        self._stops.put(None)

    def join(self) -> None:
        """Waits until the process has gone."""
        self._keeper.join()

    def _keep(self, flags: Sequence[str], environment: Mapping[str, str] | None) -> None:
        pipe = subprocess.PIPE
        try:
            command = [find_binary(), "serve", *flags]
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        except Exception as error:
            self.stop()
            self.started.set_exception(error)
            self.ended.set_result(None)
            return

        log = threading.Thread(target=self._read_log, args=(process,), name="applyd-log", daemon=True)
        log.start()
        threading.Thread(target=self._follow, args=(process, log), name="applyd-exit", daemon=True).start()

        self._stops.get()
        self.ended.set_result(None)
        assert process.stdin
        process.stdin.close()
        try:
            process.wait(self._grace)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        log.join(_LOG_PATIENCE)

    def _follow(self, process: "subprocess.Popen[bytes]", log: threading.Thread) -> None:
        assert process.stdout
        with process.stdout:
            line = process.stdout.readline()
            if announcement := _read_announcement(line):
                self.started.set_result(announcement)
                process.wait()
                self.stop()
                return

        self.stop()
        status = process.wait()
        log.join(_LOG_PATIENCE)
        # The line is not quoted, as it may hold the token.
        cause = "its first line names no endpoint" if line else f"exit status {status}"
        quoted = " ".join(self._last_lines.copy()) or "it logged nothing"
        self.started.set_exception(RuntimeError(f"applyd did not start ({cause}): {quoted}"))

    def _read_log(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stderr
        with process.stderr:
            for line in process.stderr:
                if text := line.decode(errors="replace").strip():
                    self._last_lines.append(text)
                if not self._quiet and sys.__stderr__:
                    # Not through sys.stderr: Python aborts at exit if a daemon thread holds that one's lock.
                    with suppress(OSError):
                        os.write(2, line)


def _read_announcement(line: bytes) -> Announcement | None:
    with suppress(ValueError):
        match json.loads(line):
            case {"endpoints": [str(endpoint), *_], **rest}:
                return Announcement(endpoint, str(rest.get("token") or ""))
    return None
