"""A request's `required_features`. A feature is named as its field."""

from collections.abc import Iterable

from google.protobuf.message import Message

from applyd._failure import ErrorKind, Failure
from applyd._outcome import ApplydError
from applyd._replies import Info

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


def used_by(request: Message) -> frozenset[str]:
    """The features that a request and its manifests use."""
    messages = [request, *getattr(request, "manifests", ())]
    return frozenset(field.name for message in messages for field, _ in message.ListFields()) - _NOT_REQUIRED


def refuse_missing(required: Iterable[str], info: Info) -> None:
    if missing := ", ".join(f'"{name}"' for name in sorted(set(required) - info.features)):
        message = f"this applyd lacks {missing}, which the call requires; upgrade it"
        raise ApplydError(Failure(ErrorKind.UNSUPPORTED, retryable=False, message=message))
