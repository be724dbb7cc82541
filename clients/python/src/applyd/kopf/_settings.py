"""A reconciler's options, and those that follow from them for each of its calls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from typing_extensions import TypedDict

from applyd._items import strings
from applyd._options import ApplyOptions, FinalizeOptions, Prune, ReadinessRule, TakeOver

CLIENT_MANAGERS = ("OpenAPI-Generator", "kr8s", "pykube-ng", "python-httpx", "python-httpx2")
"""The field managers under which `kubernetes`, `kubernetes_asyncio`, kr8s, pykube and lightkube write by default."""


class ReconcilerOptions(TypedDict, total=False):
    """The further options of `reconciler`. They mean what they do in `ApplyOptions`."""

    prune: Prune
    """The set is always pruned, and this says how. Its `allow_data_loss` also holds when the owner is deleted."""
    take_over: bool | TakeOver
    """Succeed handlers that used `kopf.adopt`. The managers default to `CLIENT_MANAGERS`."""
    migrate_from: str | Sequence[str]
    """It holds for the owner's status too."""
    finalizer: str
    """The default is GROUP/cleanup. An owner gets it only if its set needs one."""
    namespace: str
    adopt: bool
    block_owner_deletion: bool
    readiness_rules: Sequence[ReadinessRule]
    helm_hooks: bool
    preflight: bool


@dataclass(frozen=True)
class Settings:
    field_manager: str
    set_name: str
    finalizer: str
    apply: ApplyOptions
    former_managers: list[str]
    """Whose part of the status becomes ours."""
    finalizes: list[FinalizeOptions]
    """In their order."""


def settings_of(group: str, field_manager: str, options: ReconcilerOptions) -> Settings:
    if not field_manager:
        raise ValueError("a reconciler needs a field_manager")
    if unknown := options.keys() - ReconcilerOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    prune = options.get("prune", Prune())
    if not isinstance(prune, Prune):
        raise TypeError(f"a reconciler always prunes, so prune takes an applyd.Prune, not {type(prune).__name__}")

    # A finalizer needs a domain, which the groups of built-in kinds may lack.
    finalizer = options.get("finalizer", f"{group if '.' in group else 'applyd.io'}/cleanup")
    always = {"field_manager": field_manager, "force": True, "record_events": True, "diff": "none"}
    chosen = {"prune": prune, "finalizer": finalizer, "take_over": _take_over(options.get("take_over", False))}
    renamed = sorted({former.field_manager for former in prune.previous} - {"", field_manager})

    # Only the last call may let the owner go.
    shared: FinalizeOptions = {"namespace": options.get("namespace", ""), "allow_data_loss": prune.allow_data_loss}
    finalizes: list[FinalizeOptions] = [{**shared, "field_manager": manager} for manager in renamed]
    finalizes.append({**shared, "field_manager": field_manager, "finalizer": finalizer})

    return Settings(
        field_manager=field_manager,
        set_name=prune.set_name,
        finalizer=finalizer,
        apply=cast(ApplyOptions, {**options, **always, **chosen}),
        former_managers=[*renamed, *strings(options.get("migrate_from", ()))],
        finalizes=finalizes,
    )


def _take_over(given: Any) -> TakeOver | None:
    if isinstance(given, bool):
        return TakeOver(managers=CLIENT_MANAGERS) if given else None
    if isinstance(given, TakeOver):
        return replace(given, managers=given.managers or CLIENT_MANAGERS)
    raise TypeError(f"take_over takes a bool or an applyd.TakeOver, not {type(given).__name__}")
