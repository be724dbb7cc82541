"""How to reach the sidecar: its endpoint, and the settings of channels and calls."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote

import grpc

from applyd._failure import read_status
from applyd._outcome import ApplydError
from applyd._requests import Call

try:
    from opentelemetry import propagate
except ImportError:
    propagate = None  # type: ignore[assignment]

_DEFAULT_ENDPOINT = "127.0.0.1:50051"

CHANNEL_OPTIONS = (
    # On a Unix socket the default is the socket's path, which is no valid HTTP/2 authority.
    ("grpc.default_authority", "localhost"),
    # A pod's https_proxy must not see its Secrets.
    ("grpc.enable_http_proxy", 0),
    # A live object can be larger than the default of 4 MiB, and the write would then pass for a failure.
    ("grpc.max_receive_message_length", -1),
    # By default the pauses grow to two minutes, and a sidecar is back in a second.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


@dataclass(frozen=True)
class Endpoint:
    """An endpoint as applyd spells it (`name`) and as gRPC does (`target`)."""

    name: str
    target: str
    token: str = field(default="", repr=False)
    """That of a spawned applyd."""

    @staticmethod
    def resolve(given: str | None) -> "Endpoint":
        name = (given or "").strip() or os.environ.get("APPLYD_ENDPOINT", "").strip() or _DEFAULT_ENDPOINT
        if name.startswith("unix:///"):
            return Endpoint(name, "unix://" + quote(name.removeprefix("unix://")))
        host, _, port = name.rpartition(":")
        host = "127.0.0.1" if host == "localhost" else host
        try:
            address = ip_address(host.strip("[]"))
            # Calls are not encrypted, and applyd listens nowhere else.
            if address.is_loopback and 0 < int(port) < 2**16:
                return Endpoint(name, f"ipv4:{address}:{port}" if address.version == 4 else f"ipv6:[{address}]:{port}")
        except ValueError:
            pass
        raise ValueError(
            f"applyd's endpoint must be unix:///absolute/path or a loopback address such as {_DEFAULT_ENDPOINT}, "
            f"not {name!r}"
        )

    @property
    def may_be_late(self) -> bool:
        """A sidecar may still be starting. A child listened when it gave its token, so a refusal means it has gone."""
        return not self.token

    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    @contextmanager
    def typed_errors(self, call: Call) -> Iterator[None]:
        deadline = time.monotonic() + call.timeout
        try:
            yield
        except grpc.RpcError as status:
            raise ApplydError(read_status(status, self.name, deadline)) from None


def start(stub: object, call: Call, endpoint: Endpoint) -> Any:
    """Sends a call, in the current trace. It waits, within its deadline, for a sidecar that is not up yet."""
    trace: dict[str, str] = {}
    if propagate is not None:
        propagate.inject(trace)
    metadata = tuple((name.lower(), value) for name, value in trace.items()) + endpoint.metadata()
    method = getattr(stub, call.method)
    return method(call.request, timeout=call.timeout, metadata=metadata, wait_for_ready=endpoint.may_be_late)
