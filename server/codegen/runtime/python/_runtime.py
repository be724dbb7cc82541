"""What all generated classes share."""

import dataclasses
import enum
from collections.abc import Mapping
from types import UnionType
from typing import Any, Final, Literal, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

IntOrString: TypeAlias = int | str
Quantity: TypeAlias = str | int | float

_T = TypeVar("_T", bound="ApplyConfiguration")


class Null(enum.Enum):
    """The type of `NULL`."""

    NULL = "null"

    def __bool__(self) -> Literal[False]:
        return False


NULL: Final = Null.NULL
"""JSON's null, for a field whose schema allows it. None leaves a field unset."""


def wire(name: str, default: str | None = None) -> Any:
    """Declares a field by its name in JSON."""
    return dataclasses.field(default=default, metadata={"wire": name})


@dataclasses.dataclass(kw_only=True, slots=True, repr=False, eq=False)
class ApplyConfiguration:
    """A part of an object, which holds only the fields that were set."""

    extra_fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Fields that the class does not declare, by their names in JSON."""

    @classmethod
    def from_manifest(cls: type[_T], manifest: Mapping[str, Any]) -> _T:
        """Reads plain JSON, and keeps all of it. Raises ValueError for an object of another kind or version."""
        result = _read_object(cls, manifest)
        for name, field in _declared(cls).items():
            if field.default is not None:
                if manifest.get(name) not in (None, field.default):
                    raise ValueError(f"{cls.__name__} needs the {name} {field.default}")
                setattr(result, field.attribute, field.default)
        return result

    def to_manifest(self) -> dict[str, Any]:
        """A copy, as plain JSON, of what was set."""
        return {name: _plain(value) for name, value in self._set_fields().items()}

    def _set_fields(self) -> dict[str, Any]:
        values = ((name, getattr(self, field.attribute)) for name, field in _declared(type(self)).items())
        return self.extra_fields | {name: value for name, value in values if value is not None}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_manifest() == other.to_manifest()

    def __repr__(self) -> str:
        """Names the fields that are set. Their values may be secret."""
        return f"{type(self).__name__}({', '.join(self._set_fields())})"


@dataclasses.dataclass(frozen=True)
class _Field:
    attribute: str
    hint: Any
    default: Any


_DECLARED: dict[type, dict[str, _Field]] = {}


def _declared(cls: type) -> dict[str, _Field]:
    """By their names in JSON. Hints are resolved on first use, when all the classes that they name exist."""
    if cls not in _DECLARED:
        hints = get_type_hints(cls)
        fields = (field for field in dataclasses.fields(cls) if "wire" in field.metadata)
        _DECLARED[cls] = {each.metadata["wire"]: _Field(each.name, hints[each.name], each.default) for each in fields}
    return _DECLARED[cls]


def _read_object(cls: type[_T], manifest: Mapping[str, Any]) -> _T:
    declared = _declared(cls)
    result = cls()
    # Inside another object, apiVersion and kind are there only if they were there.
    for blank in declared.values():
        setattr(result, blank.attribute, None)
    for name, value in manifest.items():
        field = declared.get(name)
        if field and value is not None:
            setattr(result, field.attribute, _read(field.hint, value))
        elif field and (field.hint is Any or Null in get_args(field.hint)):
            setattr(result, field.attribute, NULL)
        else:
            result.extra_fields[name] = _plain(value)
    return result


def _read(hint: Any, value: Any) -> Any:
    """A value that does not fit its hint stays plain JSON."""
    if get_origin(hint) in (Union, UnionType):
        hint = get_args(hint)[0]
    origin = get_origin(hint)
    if origin is list and isinstance(value, list):
        return [_read(get_args(hint)[0], item) for item in value]
    if origin is dict and isinstance(value, Mapping):
        return {key: _read(get_args(hint)[1], item) for key, item in value.items()}
    if origin is None and isinstance(value, Mapping) and ApplyConfiguration in getattr(hint, "__mro__", ()):
        return _read_object(hint, value)
    return _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, ApplyConfiguration):
        return value.to_manifest()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if value is NULL else value
