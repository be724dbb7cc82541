"""Calls the user's function with the arguments that it names."""

import asyncio
import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, cast

import kopf

from applyd._items import flatten
from applyd.kopf._live import LiveObjects


@dataclass(frozen=True)
class Desired:
    """What a function returns if it has more to say than its manifests."""

    objects: object = field(repr=False)
    """Whatever `apply` takes."""
    _: KW_ONLY
    status: object = None
    """Its own fields of the owner's status. Conditions among them stand beside Ready."""
    reads: object = field(default=None, repr=False)
    """Objects that it has only read, whose change calls it again. See `ApplyOptions`."""


class Function:
    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        parameters = inspect.signature(function).parameters.values()
        self._names = {parameter.name for parameter in parameters}
        self._takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        # The objects cost memory, so `**_` alone does not ask for them.
        self.wants_live = "live" in self._names

    async def call(self, owner: Mapping[str, Any], live: LiveObjects, context: Mapping[str, Any]) -> Desired:
        offered = {**context, **_views_of(owner)}
        arguments = {name: value for name, value in offered.items() if self._takes_any or name in self._names}
        if self.wants_live:
            arguments["live"] = live

        # For an async function this only makes the coroutine, which then runs in our loop.
        returned = await asyncio.to_thread(self._function, **arguments)
        if inspect.isawaitable(returned):
            returned = await returned

        desired = returned if isinstance(returned, Desired) else Desired(returned)
        # A generator runs only now, and may block or raise as the function can.
        return replace(desired, objects=await asyncio.to_thread(list, flatten(desired.objects)))


def _views_of(owner: Mapping[str, Any]) -> dict[str, Any]:
    """What kopf gives a handler. It is a copy, so a function that changes it spoils no later call."""
    body = kopf.Body(cast(kopf.RawBody, copy.deepcopy(dict(owner))))
    meta = body.metadata
    return {
        "body": body,
        "spec": body.spec,
        "meta": meta,
        "status": body.status,
        "uid": meta.uid,
        "name": meta.name,
        "namespace": meta.namespace,
        "labels": meta.labels,
        "annotations": meta.annotations,
    }
