"""The keyword options of the clients' methods. All of them may be left out."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

Seconds: TypeAlias = float | timedelta
PatchType: TypeAlias = Literal["merge", "json", "strategic"]


@dataclass(frozen=True, kw_only=True)
class PreviousSet:
    """A set of the same owner, under another manager or set name."""

    field_manager: str = ""
    """Empty for the call's own. Its fields become ours, as with `migrate_from`."""
    set_name: str = ""
    """Empty for the set without a name."""


@dataclass(frozen=True, kw_only=True)
class Prune:
    """Deletes what an earlier call with this owner, manager and set name applied and this one does not."""

    set_name: str = ""
    """Tells apart several sets of one manager and owner. Required when there is no owner."""
    allow_empty: bool = False
    """Accept a call with no objects, which deletes the whole set."""
    allow_data_loss: bool = False
    """Also delete claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims."""
    previous: Sequence[PreviousSet] = ()
    """Former names of this set. Their members are taken over, or pruned if the call lacks them."""
    when_ready: bool = False
    """Prune only once every object is ready. Until then the members that are due are WAITING."""
    blockers_first: bool = False
    """A member that is due, and for which an object of the call is refused, goes first."""


@dataclass(frozen=True, kw_only=True)
class TakeOver:
    """Succeeds an operator that did not use applyd, in the objects that it gave a reference to the owner.

    Those that the call has are adopted with their fields, and the others are pruned.
    """

    managers: str | Sequence[str] = ()
    """The former operator's field managers, as in `migrate_from`. Without any, nothing is taken over."""
    kinds: str | Sequence[str] = ()
    """Kinds that it may have left behind and that the call has no object of, such as "Ingress.networking.k8s.io"."""


@dataclass(frozen=True)
class OwnerEvent:
    """A Kubernetes Event on the owner. Its reason is one word in UpperCamelCase, such as "InvalidSpec"."""

    reason: str
    message: str
    _: KW_ONLY
    warning: bool = False


@dataclass(frozen=True)
class ReadinessRule:
    """When the objects of a kind, such as "Certificate.cert-manager.io", are ready or have failed. See `item`."""

    kind: str
    _: KW_ONLY
    ready_when: str = ""
    failed_when: str = ""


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
    events: Iterable[OwnerEvent]
    """Events of your own. `apply` needs `record_events` for them; `apply_status` records them on its object."""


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
    readiness_rules: Iterable[ReadinessRule]
    """For the objects that have no `ready_when` or `failed_when` of their own."""
    helm_hooks: bool
    """With prune: run the hooks in the output of `helm template` when Helm would."""
    record_events: bool
    """With owner: record Kubernetes Events on it, for what was written or failed."""
    reads: object
    """With prune: objects that the manifests were made from, whose change triggers a watch.

    Give each as it was read, or an `ObjectRef` for one that was not found. None is skipped.
    """
    block_owner_deletion: bool
    """With owner: its references have blockOwnerDeletion, so a foreground deletion waits for these objects."""
    take_over: TakeOver
    """With owner and prune: succeed an operator that did not use applyd."""
    finalizer: str
    """With owner and prune: put on the owner once the set has a member that the garbage collector would leave."""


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
    finalizer: str
    """As in `apply`. It is taken off the owner once the outcome is ready."""


class PatchOptions(_WriteOptions, total=False):
    """The options of `patch` and `edit`."""

    subresource: str
    """The subresource to patch: "status" or "scale"."""
    return_object: bool
    """Put the patched object, secret values included, in the result."""


class WatchOptions(TypedDict, total=False):
    """The options of `watch`. It has no deadline."""

    field_manager: str
    """The manager whose calls with prune are covered, in place of the client's."""
    namespaces: str | Iterable[str]
    """Only the sets that live in these. The default is all that applyd's rights allow."""
    owner_kind: str
    """Only the sets of owners of this kind, such as "Site.example.com". Each such owner gets a RESYNC at the start."""
    members: bool
    """Also yield the objects themselves, as `Member`s."""
    observe_only: bool
    """Nobody reconciles on these triggers. Calls then read and advise as they do without a watch."""
    skip_initial_resync: bool
    """You reconcile every owner after the first `Synced` yourself, so no RESYNC follows it. Later ones have theirs."""
    required_features: str | Iterable[str]
    """Fail as UNSUPPORTED unless `info` lists these."""
