"""Runs `applyd serve` for a test."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager

from applyd._child import Child

_START_TIMEOUT = 60.0


@contextmanager
def serve(flags: Sequence[str]) -> Iterator[str]:
    """Gives the first endpoint once applyd listens."""
    # The APPLYD_ variables of a developer's shell are flags, and may name a real cluster.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("APPLYD_")}
    # A graceful stop would wait for the calls that a failed test left open.
    child = Child(["--exit-with-stdin", *flags], grace=0, environment=environment, quiet=True)
    try:
        if not wait([child.started], _START_TIMEOUT).done:
            raise RuntimeError(f"applyd did not start within {_START_TIMEOUT:.0f} seconds")
        yield child.started.result().endpoint
    finally:
        child.stop()
        child.join()
