"""The keyword options of the clients' methods. All of them may be left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

Seconds: TypeAlias = float | timedelta
PatchType: TypeAlias = Literal["merge", "json", "strategic"]


@dataclass(frozen=True, kw_only=True)
class Prune:
    """Deletes what an earlier call with this owner, manager and set name applied and this one does not."""

    set_name: str = ""
    """Tells apart several sets of one manager and owner. Required when there is no owner."""
    allow_empty: bool = False
    """Accept a call with no objects, which deletes the whole set."""
    allow_data_loss: bool = False
    """Also delete claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims."""


class _CallOptions(TypedDict, total=False):
    dry_run: bool
    """Report what would happen, and write nothing."""
    timeout: Seconds
    """The deadline of the whole call. The default is the client's, plus any wait."""
    required_features: str | Iterable[str]
    """Fail as UNSUPPORTED unless `info` lists these. The features that the call uses need no mention."""


class _WriteOptions(_CallOptions, total=False):
    field_manager: str
    """The name under which the fields are owned, in place of the client's."""


class _BundleOptions(_CallOptions, total=False):
    owner: object
    """The controller of the objects. An existing object that is not its own fails as NOT_OWNED."""
    namespace: str
    """For objects that name none. The default is the owner's, then that of applyd's credentials."""
    wait: Seconds
    """Wait this long for every object to be ready or, in a delete, gone."""


class StatusOptions(_WriteOptions, total=False):
    """The options of `apply_status`."""

    force: bool
    """Take conflicting fields. It never deletes an object."""
    migrate_from: str | Iterable[str]
    """Managers whose fields become ours, so that those which the manifest lacks are removed."""
    return_objects: bool
    """Put each live object, secret values included, in its result."""


class ApplyOptions(StatusOptions, _BundleOptions, total=False):
    """The options of `apply` and `apply_events`."""

    prune: bool | Prune
    """Delete what earlier calls applied and this one does not."""
    adopt: bool
    """With owner or prune: accept existing objects that belong to nobody."""
    preflight: bool
    """Dry-run everything first, and write nothing unless all of it passes."""
    always_send: bool
    """Never answer from memory: send every apply to the API server."""
    report_drift: bool
    """Report the fields that others have added."""
    diff: Literal["none", "fields", "unified"]
    """How much the diffs hold. The default is "fields"."""


class DeleteOptions(_BundleOptions, total=False):
    """The options of `delete` and `delete_events`."""

    orphan_dependents: bool
    """Leave the objects' dependents in place."""


class FinalizeOptions(_CallOptions, total=False):
    """The options of `finalize`."""

    field_manager: str
    """The manager whose sets go, in place of the client's."""
    namespace: str
    """For a cluster-scoped owner: the namespace that its applies had."""
    allow_data_loss: bool
    """Also delete claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims."""


class PatchOptions(_WriteOptions, total=False):
    """The options of `patch` and `edit`."""

    subresource: str
    """The subresource to patch: "status" or "scale"."""
    return_object: bool
    """Put the patched object, secret values included, in the result."""
