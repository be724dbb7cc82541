"""Runs `applyd serve` for as long as this process lives, and no longer."""

import json
import os
import select
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile

_START_TIMEOUT = 60.0


@contextmanager
def serve(flags: Sequence[str]) -> Iterator[list[str]]:
    """Gives the endpoints once applyd listens. It exits when its stdin closes, as it does if we are killed."""
    # The APPLYD_ variables of a developer's shell are flags, and may name a real cluster.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("APPLYD_")}
    command = [_find_binary(), "serve", "--exit-with-stdin", *flags]
    with (
        TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment) as child,
    ):
        try:
            assert child.stdout
            has_spoken, _, _ = select.select([child.stdout], [], [], _START_TIMEOUT)
            announcement = child.stdout.readline() if has_spoken else b""
            if not announcement:
                log.seek(0)
                raise RuntimeError(f"{command[0]} did not start: {log.read().strip()}")
            yield json.loads(announcement)["endpoints"]
        finally:
            # A graceful stop would wait for the calls that a failed test left open.
            child.kill()


def _find_binary() -> str:
    name = os.environ.get("APPLYD_BIN") or "applyd"
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(f"cannot find the program {name!r}: put applyd on PATH, or its path in APPLYD_BIN")
