"""Objects with options of their own, and the flattening of whatever a call is given."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from applyd._models import is_model, manifest_text
from applyd.v1 import manifest_pb2


@dataclass(frozen=True, kw_only=True)
class Recreate:
    """Consent to delete an object and create it again, when only immutability is in the way."""

    orphan_dependents: bool = False
    """Leave the old object's dependents, such as a StatefulSet's pods, running."""
    allow_data_loss: bool = False
    """Also recreate claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims."""


@dataclass(frozen=True)
class Item:
    """An object with options. `item` makes one."""

    _object: object = field(repr=False)
    _options: manifest_pb2.Manifest = field(repr=False)


def item(
    object: object,
    *,
    keep_live: str | Iterable[str] = (),
    yield_fields: str | Iterable[str] = (),
    force_fields: str | Iterable[str] = (),
    create_only: bool = False,
    retain: bool = False,
    recreate: bool | Recreate = False,
    subresource: str = "",
    observed_resource_version: str = "",
    source: str = "",
    after: str | Iterable[str] = (),
    ready_when: str = "",
    failed_when: str = "",
    run_once: bool = False,
    restart_on: str | Iterable[str] = (),
    grow_claims: bool = False,
    adopt: bool = False,
    watch_fields: str | Iterable[str] = (),
) -> Item:
    """Gives options to an object, or to each of several. An item of None is skipped, as None is.

    Args:
        keep_live: Paths, such as ".data.password", whose live value stays, whoever set it.
        yield_fields: Paths that are left to their owner on a conflict.
        force_fields: Paths that are taken on a conflict.
        create_only: Create the object if it is absent, and otherwise leave its content alone.
        retain: Never prune or garbage-collect it.
        recreate: Delete it and create it again when only immutability is in the way.
        subresource: "status" or "scale".
        observed_resource_version: The resourceVersion in the caller's cache, which can save a read.
        source: A name for messages, such as a file's.
        after: Other objects of the call, such as "Job/migrate", that must be ready first. Until then it is WAITING.
        ready_when: CEL over the live object as `self`, in place of the built-in rules.
        failed_when: The same for having failed.
        run_once: For a Job or Pod: run it once for each spec, and not again when it is gone.
        restart_on: ConfigMaps and Secrets of the call, such as "Secret/login". The pods roll when their data changes.
        grow_claims: For a StatefulSet: a larger claim template grows its claims, and its pods keep running.
        adopt: With owner or prune: accept it if it exists and belongs to nobody.
        watch_fields: Paths, such as ".status.loadBalancer", whose change triggers a watch, whoever sets them.
    """
    policies = {
        manifest_pb2.FIELD_POLICY_KEEP_LIVE: keep_live,
        manifest_pb2.FIELD_POLICY_YIELD: yield_fields,
        manifest_pb2.FIELD_POLICY_FORCE: force_fields,
    }
    options = manifest_pb2.Manifest(
        rules=[{"path": path, "policy": policy} for policy, paths in policies.items() for path in strings(paths)],
        create_only=create_only,
        retain=retain,
        recreate=consent(recreate, Recreate),
        subresource=subresource,
        observed_resource_version=observed_resource_version,
        source=source,
        after=strings(after),
        ready_when=ready_when,
        failed_when=failed_when,
        run_once=run_once,
        restart_on=strings(restart_on),
        grow_claims=grow_claims,
        adopt=adopt,
        watch_fields=strings(watch_fields),
    )
    return Item(object, options)


def strings(given: str | Iterable[str]) -> list[str]:
    """A lone string is one entry, not a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def consent(given: object, cls: type[Any]) -> dict[str, Any] | None:
    """The fields of a Prune or Recreate message. These delete objects, so nothing merely truthy enables them."""
    if isinstance(given, bool):
        return {"enabled": True} if given else None
    if isinstance(given, cls):
        return {"enabled": True, **asdict(given)}
    raise TypeError(f"expected a bool or applyd.{cls.__name__}, not {type(given).__name__}")


def flatten(objects: object) -> Iterator[object]:
    """Each object in nested iterables, without the Nones."""
    # Models that are built on pydantic can be iterated too.
    if isinstance(objects, Iterable) and not isinstance(objects, (str, bytes)) and not is_model(objects):
        for member in objects:
            yield from flatten(member)
    elif objects is not None:
        yield objects


def write_manifests(objects: object) -> Iterator[manifest_pb2.Manifest]:
    for member in flatten(objects):
        if isinstance(member, Item):
            for manifest in write_manifests(member._object):
                manifest.MergeFrom(member._options)
                yield manifest
        else:
            yield manifest_pb2.Manifest(content=manifest_text(member))
