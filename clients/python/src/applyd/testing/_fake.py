"""The fake cluster, and the controls that play the parts it lacks."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from google.protobuf.message import Message
from typing_extensions import Self

from applyd._client import Client
from applyd._identity import identify, write_ref
from applyd._options import Seconds
from applyd._requests import DEFAULT_TIMEOUT, Call, duration
from applyd._transport import CHANNEL_OPTIONS, Endpoint, start
from applyd.fake.v1 import fake_pb2
from applyd.fake.v1.fake_pb2_grpc import FakeServiceStub
from applyd.testing._activity import UsedRights, Write, read_rights, read_writes
from applyd.testing._process import serve


class FakeCluster:
    """Starts `applyd serve --fake`, which it finds as spawn does. It stops on `close`, or when this process ends.

    Args:
        flags: More flags for `applyd serve`.

    Attributes:
        endpoint: The sidecar's Unix socket or, on Windows, loopback port, as APPLYD_ENDPOINT takes it.
        kubeconfig: Reaches the same cluster with any Kubernetes client.
        client: A client whose field manager is "test", to arrange and inspect the cluster.
    """

    def __init__(self, *, flags: Sequence[str] = ()) -> None:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="applyd-")))
            listen = "127.0.0.1:0" if sys.platform == "win32" else f"unix://{folder / 'applyd.sock'}"
            self.kubeconfig: Path = folder / "kubeconfig"
            own_flags = ["--fake", "--fake-kubeconfig", str(self.kubeconfig), "--listen", listen]
            self.endpoint: str = stack.enter_context(serve([*own_flags, *flags]))
            self.client: Client = stack.enter_context(Client(field_manager="test", endpoint=self.endpoint))
            self._endpoint = Endpoint.resolve(self.endpoint)
            channel = stack.enter_context(grpc.insecure_channel(self._endpoint.target, CHANNEL_OPTIONS))
            self._stub = FakeServiceStub(channel)
            self._resources = stack.pop_all()

    def reset(self) -> None:
        """Returns the cluster to its state at start. Only snapshots stay."""
        self._ask("Reset", fake_pb2.ResetRequest())

    def mark_ready(self, object: object) -> None:
        """Gives an object, or the one that an `ObjectRef` names, the status that its controller would on success."""
        self._ask("MarkReady", fake_pb2.MarkReadyRequest(object=write_ref(object)))

    def mark_failed(self, object: object, message: str) -> None:
        """Gives an object the status that its controller would on giving up."""
        self._ask("MarkFailed", fake_pb2.MarkFailedRequest(object=write_ref(object), message=message))

    def bind_claim(self, claim: object) -> str:
        """Binds a PersistentVolumeClaim to a new volume, and returns the volume's name."""
        ref = identify(claim)
        reply = self._ask("BindClaim", fake_pb2.BindClaimRequest(namespace=ref.namespace, name=ref.name))
        return str(reply.volume_name)

    def fail_requests(
        self,
        http_status: int,
        *,
        count: int = 1,
        verb: str = "",
        kind: str = "",
        namespace: str = "",
        name: str = "",
        message: str = "",
        retry_after: Seconds | None = None,
    ) -> None:
        """Fails the next `count` requests to the Kubernetes API that match the filters. An apply's verb is "patch"."""
        request = fake_pb2.FailRequestsRequest(
            count=count, http_status=http_status, verb=verb, kind=kind, namespace=namespace, name=name, message=message
        )
        if retry_after is not None:
            request.retry_after.FromTimedelta(duration(retry_after))
        self._ask("FailRequests", request)

    def auto_ready(self, enabled: bool = True) -> None:
        """While it is on, workloads become ready, Jobs complete and claims bind by themselves."""
        self._ask("SetAutoReady", fake_pb2.SetAutoReadyRequest(enabled=enabled))

    def snapshot(self, name: str = "") -> None:
        """Keeps all objects as they are now, in place of an earlier snapshot of that name."""
        self._ask("Snapshot", fake_pb2.SnapshotRequest(name=name))

    def restore(self, name: str = "") -> None:
        """Brings back a snapshot's objects with their uids, and removes all others."""
        self._ask("Restore", fake_pb2.RestoreRequest(name=name))

    def act_as(self, service_account: str, namespace: str = "default") -> None:
        """Puts applyd, and so `client` too, and the kubeconfig's current context under that account's rights."""
        # The server would take it for the administrator, and a test of rights would then prove nothing.
        if not service_account:
            raise ValueError("act_as needs a ServiceAccount's name; act_as_administrator ends it")
        self._ask("ActAs", fake_pb2.ActAsRequest(service_account=service_account, namespace=namespace))

    def act_as_administrator(self) -> None:
        """Ends `act_as`."""
        self._ask("ActAs", fake_pb2.ActAsRequest())

    def take_writes(self) -> list[Write]:
        """The writes that clients have made since the last such call, oldest first.

        Raises RuntimeError if there were more than the fake keeps.
        """
        return read_writes(self._ask("TakeWrites", fake_pb2.TakeWritesRequest()))

    def take_rights(self, role_name: str = "operator") -> UsedRights:
        """The rights that have been used since the last such call, and the smallest roles that grant them."""
        return read_rights(self._ask("TakeRights", fake_pb2.TakeRightsRequest(role_name=role_name)))

    def close(self) -> None:
        """Stops applyd, and removes its files."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, method: str, request: Message) -> Any:
        call = Call(method, request, DEFAULT_TIMEOUT)
        with self._endpoint.typed_errors(call):
            return start(self._stub, call, self._endpoint)
