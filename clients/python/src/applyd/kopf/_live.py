"""The live objects of a set, as a watch has reported them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from applyd._identity import ObjectRef, identify
from applyd._models import manifest_text
from applyd._watch_events import Member


class LiveObjects:
    """The objects that the owner's set applies or reads, as dicts, secret values included. Reading costs no request.

    It is a cache, and can lag. A test can make one of any objects.
    """

    def __init__(self, objects: Iterable[object] = ()) -> None:
        self._texts = {identify(member): manifest_text(member) for member in objects}

    def get(self, kind: str, name: str, *, namespace: str | None = None) -> dict[str, Any] | None:
        """None if there is no such object. Raises LookupError if several match, or applyd has left it out."""
        found = [ref for ref in self._texts if (ref.kind, ref.name) == (kind, name)]
        found = [ref for ref in found if namespace in (None, ref.namespace)]
        if len(found) > 1:
            raise LookupError(f"the set has {len(found)} objects that match {kind} {name}")
        return self._read(found[0]) if found else None

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self._read, self._texts)

    def _read(self, ref: ObjectRef) -> dict[str, Any]:
        # To call it absent could make the function replace what it holds.
        if not self._texts[ref]:
            raise LookupError(f"{ref} exists, but is too large for an event or past applyd's --watch-memory")
        return dict(json.loads(self._texts[ref]))


class Members:
    """The latest `Member` of each object, by its owner's uid."""

    def __init__(self) -> None:
        self._sets: dict[str, dict[tuple[str, ...], Member]] = {}

    def note(self, member: Member) -> None:
        if member.owner is None:
            return
        ref = member.object
        key = (ref.api_version.rpartition("/")[0], ref.kind, ref.namespace, ref.name)
        members = self._sets.setdefault(member.owner.uid, {})
        if member.deleted:
            members.pop(key, None)
        else:
            members[key] = member
        if not members:
            del self._sets[member.owner.uid]

    def of(self, owner: Mapping[str, Any]) -> LiveObjects:
        live = LiveObjects()
        members = self._sets.get(owner["metadata"]["uid"], {})
        live._texts = {member.object: member.object_json for member in members.values()}
        return live
