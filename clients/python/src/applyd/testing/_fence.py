"""Keeps this process from the user's own clusters, whichever library it uses, by an audit hook."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"
# In YAML or JSON. The client depends on no YAML parser.
_SERVER = re.compile(r"""\bserver["']?\s*:\s*["']?(https?://[^\s"',}]+)""")


@dataclass(frozen=True)
class _Fence:
    files: frozenset[str]
    servers: frozenset[tuple[str, str]]
    """Host and port."""


_fences: list[_Fence] = []


@contextmanager
def fenced_in(kubeconfig: Path) -> Iterator[None]:
    """Hides the credentials that the environment names now, and refuses their servers, but for this kubeconfig's."""
    named = [*os.environ.get("KUBECONFIG", "").split(os.pathsep), "~/.kube/config"]
    # KUBECONFIG=/dev/null is common, and that must still open.
    theirs = {path for name in named if os.path.isfile(path := _absolute(name))} - {_absolute(kubeconfig)}  # noqa: PTH113
    servers = {server for path in theirs for server in _servers_in(path)}
    servers.add((os.environ.get("KUBERNETES_SERVICE_HOST", ""), os.environ.get("KUBERNETES_SERVICE_PORT", "")))
    servers -= {("", ""), *_servers_in(kubeconfig)}

    fence = _Fence(frozenset({*theirs, _absolute(_SERVICE_ACCOUNT_TOKEN)}), frozenset(servers))
    _add_hook()
    _fences.append(fence)
    try:
        yield
    finally:
        _fences.remove(fence)


def _absolute(path: str | Path) -> str:
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _servers_in(kubeconfig: str | Path) -> Iterator[tuple[str, str]]:
    # A client can make nothing of such a file or address either.
    with suppress(OSError):
        for text in _SERVER.findall(Path(kubeconfig).read_text(encoding="utf-8", errors="replace")):
            with suppress(ValueError):
                url = urlsplit(text)
                yield url.hostname or "", str(url.port or (443 if url.scheme == "https" else 80))


@cache
def _add_hook() -> None:
    """Once, since a hook cannot be removed."""
    sys.addaudithook(_check)


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if not _fences:
        return
    if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
        _check_file(os.fsdecode(arguments[0]))
    elif event == "socket.getaddrinfo":
        _check_server(*arguments[:2])
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        _check_server(*arguments[1][:2])


def _check_file(path: str) -> None:
    # The name first, since a relative path cannot be resolved once a test has removed its working folder.
    namesakes = [file for fence in _fences for file in fence.files if file.endswith(Path(path).name)]
    if namesakes and _absolute(path) in namesakes:
        # Libraries take this error for "not in a pod", and go on to KUBECONFIG.
        raise FileNotFoundError(errno.ENOENT, "applyd_fake hides the credentials of a real cluster", path)


def _check_server(host: str | bytes | None, port: object) -> None:
    name = os.fsdecode(host or "").lower()
    if any((name, str(port)) in fence.servers for fence in _fences):
        message = f"applyd_fake keeps tests off the cluster at {name}:{port}: make the client inside the test"
        raise PermissionError(errno.EACCES, message)
