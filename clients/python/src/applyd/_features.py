"""A request's `required_features`. Most features are named as their field."""

import re
from collections.abc import Iterable, Iterator

from google.protobuf.message import Message

from applyd._failure import ErrorKind, Failure
from applyd._outcome import ApplydError
from applyd._replies import Info
from applyd.v1 import apply_pb2, manifest_pb2

# Every server has these, so nobody needs to ask. The first release also ignores required_features.
FIRST_RELEASE = frozenset(
    """adopt always_send apply create_only delete diff dry_run edit extract force migrate_from
    observed_resource_version owner patch preflight prune recreate report_drift retain return_objects rules
    subresource wait""".split()  # noqa: SIM905
)
# Fields that come with their RPC, and two that a server may safely ignore.
_NOT_REQUIRED = frozenset(
    """allow_data_loss content field_manager json_patch manifests merge_patch namespace object objects
    orphan_dependents return_object source strategic_merge_patch
    owner_generation required_features""".split()  # noqa: SIM905
)
# An older server would ignore these. The boundary leaves out applyd.io/retained-by, which every server writes.
_OPTION_ANNOTATION = re.compile(
    r"applyd\.io/"
    r"(after|ready-when|failed-when|run-once|restart-on|grow-claims|retain|create-only|keep-live|watch-fields)\b"
)
_PRUNE_FEATURES = ("previous", "when_ready", "blockers_first")


def used_by(request: Message) -> frozenset[str]:
    """The features that a request and its manifests use."""
    used = {field.name for field, _ in request.ListFields()}
    for manifest in getattr(request, "manifests", ()):
        used.update(_used_by_manifest(manifest))
    if isinstance(request, apply_pb2.ApplyRequest):
        used.update(f"prune_{name}" for name in _PRUNE_FEATURES if getattr(request.prune, name))
    return frozenset(used - _NOT_REQUIRED)


def _used_by_manifest(manifest: manifest_pb2.Manifest) -> Iterator[str]:
    for field, _ in manifest.ListFields():
        yield "adopt_one" if field.name == "adopt" else field.name
    for annotation in _OPTION_ANNOTATION.findall(manifest.content):
        yield "option_annotations"
        # It is newer than the others.
        if annotation == "watch-fields":
            yield "watch_fields"


def refuse_missing(required: Iterable[str], info: Info) -> None:
    if missing := ", ".join(f'"{name}"' for name in sorted(set(required) - info.features)):
        message = f"this applyd lacks {missing}, which the call requires; upgrade it"
        raise ApplydError(Failure(ErrorKind.UNSUPPORTED, retryable=False, message=message))
