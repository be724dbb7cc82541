"""The decorator, and the handlers that it registers with kopf."""

from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import kopf
from typing_extensions import Unpack

from applyd._async_client import AsyncClient
from applyd._outcome import Outcome
from applyd.kopf._attempt import Steps
from applyd.kopf._controller import LOG, Controller
from applyd.kopf._function import Function
from applyd.kopf._live import LiveObjects
from applyd.kopf._settings import ReconcilerOptions, Settings, settings_of

P = ParamSpec("P")
R = TypeVar("R")

# For each operator: the set names of the reconcilers with take_over, by group and plural.
_TAKING_OVER: WeakKeyDictionary[kopf.OperatorRegistry, dict[tuple[str, str], list[str]]] = WeakKeyDictionary()


class Reconciler(Generic[P, R]):
    """A function under `reconciler`. Calling it still just calls the function."""

    def __init__(self, function: Callable[P, R], settings: Settings, client: AsyncClient | None) -> None:
        update_wrapper(self, function)
        self._plain = function
        self._function = Function(function)
        self._settings = settings
        self._client = client

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._plain(*args, **kwargs)

    async def reconcile(
        self,
        body: Mapping[str, Any],
        *,
        dry_run: bool = False,
        client: AsyncClient | None = None,
        live: LiveObjects | None = None,
        **arguments: object,
    ) -> Outcome:
        """Reconciles a custom resource once, without kopf running: for a test, or to see what would change.

        It gives the outcome of the apply or finalize. After the status is written, it raises the first error.

        Args:
            body: The custom resource as the cluster has it.
            dry_run: Write nothing, and give unified diffs.
            client: In place of the reconciler's, such as a stub.
            live: What the function sees as `live`. The default has no objects.
            arguments: More arguments for the function, such as `memo`.
        """
        context = {"logger": LOG, **arguments}
        async with AsyncExitStack() as stack:
            steps = Steps(client or await self._open_client(stack), self._settings, body, dry_run)
            attempt = await steps.run(partial(self._function.call, body, live or LiveObjects(), context))
        if error := attempt.error or attempt.status_error:
            raise error
        return attempt.outcome

    async def _open_client(self, stack: AsyncExitStack) -> AsyncClient:
        return self._client or await stack.enter_async_context(AsyncClient())


def reconciler(
    group: str,
    version: str,
    plural: str,
    /,
    *,
    field_manager: str,
    when: Callable[..., bool] | None = None,
    client: AsyncClient | None = None,
    registry: kopf.OperatorRegistry | None = None,
    **options: Unpack[ReconcilerOptions],
) -> Callable[[Callable[P, R]], Reconciler[P, R]]:
    """Makes a function the operator of a custom resource, which needs the status subresource.

    The function may be async. It gets those of kopf's arguments that it names, such as `body`, `spec`, `name`,
    `logger` and `memo`, and `live` if it names that. It returns whatever `apply` takes, or a `Desired`.

    Args:
        field_manager: The name under which the objects and the status are applied.
        when: As in kopf's handlers. The objects of a resource that no longer matches stay as they are, and so
            does its finalizer.
        client: In place of one that finds the sidecar by APPLYD_ENDPOINT. It is yours to close.
        registry: As in kopf's handlers.
    """
    settings = settings_of(group, field_manager, options)

    def decorate(function: Callable[P, R]) -> Reconciler[P, R]:
        decorated = Reconciler(function, settings, client)
        operator = registry or kopf.get_default_registry()
        if settings.apply["take_over"]:
            _claim_take_over(operator, group, plural, settings.set_name)
        _register(decorated, (group, version, plural), when, operator)
        return decorated

    return decorate


def _claim_take_over(registry: kopf.OperatorRegistry, group: str, plural: str, set_name: str) -> None:
    """A set without a name takes for a leftover whatever another has yet to adopt."""
    others = _TAKING_OVER.setdefault(registry, {}).setdefault((group, plural), [])
    if others and "" in (set_name, *others):
        raise ValueError(
            f"two reconcilers of {plural} have take_over, and would prune each other's objects as leftovers: "
            "give each a prune=applyd.Prune(set_name=...)"
        )
    others.append(set_name)


def _register(
    decorated: Reconciler[Any, Any],
    selector: tuple[str, str, str],
    when: Callable[..., bool] | None,
    registry: kopf.OperatorRegistry,
) -> None:
    """Uses none of the handlers for which kopf writes to the owner: no annotation, status or finalizer of its own."""
    settings = decorated._settings
    handler_id = "/".join(filter(None, ["applyd", settings.field_manager, *selector, settings.set_name]))
    resources = AsyncExitStack()
    controller: Controller

    @kopf.on.startup(id=handler_id, registry=registry, errors=kopf.ErrorsMode.PERMANENT)
    async def start(**_: Any) -> None:
        nonlocal controller
        controller = Controller(await decorated._open_client(resources), settings, decorated._function, when)
        resources.push_async_callback(controller.close)

    @kopf.on.cleanup(id=handler_id, registry=registry)
    async def stop(**_: Any) -> None:
        await resources.aclose()

    @kopf.on.event(*selector, id=handler_id, registry=registry)
    async def hear(**arguments: Any) -> None:
        controller.on_event(arguments)

    async def serve(**arguments: Any) -> None:
        await controller.serve(arguments["uid"], arguments["stopped"])

    # Only a daemon learns that the operator is paused for a peer, and kopf has no option for one without a finalizer.
    scratch = kopf.OperatorRegistry()
    kopf.daemon(*selector, id=handler_id, when=when, registry=scratch)(serve)
    for daemon in scratch._spawning.get_all_handlers():
        registry._spawning.append(replace(daemon, requires_finalizer=False))
