"""Turns the ecosystem's objects into JSON and back.

Libraries are known by the shape of their classes, so none of them is a dependency. It is always the class
that is asked: lightkube's generic resources answer to every attribute name.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum
from importlib import import_module
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from applyd._kinds import type_of_model

T = TypeVar("T")


def is_model(value: object) -> bool:
    """Whether `fields_of` can read it."""
    marks = ("to_manifest", "attribute_map", "to_dict")
    return isinstance(value, Mapping) or any(hasattr(type(value), mark) for mark in marks)


def fields_of(model: Any) -> dict[str, Any]:
    """The top-level fields of a mapping, a model or JSON text, under their wire names. Values may still be models."""
    cls = type(model)
    if isinstance(model, str):
        return _parse_object(model)
    if hasattr(cls, "to_manifest"):
        return dict(model.to_manifest())
    if isinstance(model, Mapping):
        return dict(model)
    if hasattr(cls, "attribute_map"):
        # The `kubernetes` package, whose own to_dict() writes snake_case.
        fields = {wire_name: getattr(model, name) for name, wire_name in cls.attribute_map.items()}
    elif hasattr(cls, "to_dict"):
        fields = model.to_dict()
    else:
        raise TypeError(f"expected a mapping or a Kubernetes model object, not {cls.__name__}")
    return {name: value for name, value in fields.items() if value is not None}


def _parse_object(text: str) -> dict[str, Any]:
    # The parser's own error holds the text, which may be a Secret.
    with suppress(json.JSONDecodeError):
        if isinstance(fields := json.loads(text.removeprefix("\ufeff")), dict):
            return fields
    raise ValueError("text must be one JSON object here, not YAML: pass a mapping, a model or an ObjectRef instead")


def manifest_of(model: object) -> dict[str, Any]:
    """The fields of a whole object, with apiVersion and kind filled in where its class implies them."""
    fields = fields_of(model)
    cls = type(model)
    if lightkube_info := getattr(cls, "_api_info", None):
        implied: tuple[str, str] | None = (lightkube_info.resource.api_version, lightkube_info.resource.kind)
    else:
        implied = type_of_model(cls) if hasattr(cls, "attribute_map") else None
    if implied:
        fields.setdefault("apiVersion", implied[0])
        fields.setdefault("kind", implied[1])
    return fields


def manifest_text(model: object) -> str:
    """A whole object as the API takes it. Text goes as it is."""
    return model if isinstance(model, str) else to_json(manifest_of(model))


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise ValueError("a datetime in an object needs a time zone")
        return value.astimezone(timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, (date, Decimal)):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, bytes):
        raise TypeError("bytes in an object may or may not be base64 already: give a str, as b64encode(...).decode()")
    return fields_of(value)


def from_json(text: str, cls: type[T]) -> T:
    """Reads an object as a dict, or as a class of applyd's generator, lightkube or the `kubernetes` package."""
    read = dict if cls is dict else getattr(cls, "from_manifest", None) or getattr(cls, "from_dict", None)
    if not read and not hasattr(cls, "attribute_map"):
        raise TypeError(f"cannot read an object as {cls.__name__}: it has neither from_manifest nor from_dict")
    try:
        return cast(T, read(json.loads(text)) if read else _read_as_response(text, cls))
    except Exception as error:
        # Each library has errors of its own, and they quote the value at fault, which may be secret.
        raise ValueError(f"the object does not fit {cls.__name__} ({type(error).__name__})") from None


def _read_as_response(text: str, cls: type) -> object:
    """Older releases of the `kubernetes` package read models only from a response."""
    with import_module("kubernetes.client").ApiClient() as reader:
        return reader.deserialize(SimpleNamespace(data=text), cls)
