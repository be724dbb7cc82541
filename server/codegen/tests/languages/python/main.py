import dataclasses
import importlib
import json
import pkgutil
import sys

import examples
import kube
from kube.example_com_v1 import Widget

import applyd


def class_of(manifest):
    modules = (importlib.import_module(f"kube.{module.name}") for module in pkgutil.iter_modules(kube.__path__))
    return next(getattr(module, manifest["kind"]) for module in modules if hasattr(module, manifest["kind"]))


def rebuild(value):
    """Plain JSON where a class is declared is dropped, so that it shows."""
    if isinstance(value, kube.ApplyConfiguration):
        fields = [field for field in dataclasses.fields(value) if field.name != "extra_fields"]
        return type(value)(**{field.name: rebuild_field(getattr(value, field.name), field.type) for field in fields})
    if isinstance(value, list):
        return [rebuild(item) for item in value]
    if isinstance(value, dict):
        return {key: rebuild(item) for key, item in value.items()}
    return value


def rebuild_field(value, annotation):
    items = value if isinstance(value, list) else [value]
    is_untyped = any(isinstance(item, dict) for item in items) and not any(
        word in annotation for word in ("dict[", "Any")
    )
    return None if is_untyped else rebuild(value)


def round_trip(manifest):
    typed = class_of(manifest).from_manifest(manifest)
    return {"rebuilt": rebuild(typed).to_manifest(), "kept": typed.to_manifest()}


def describe(manifest):
    try:
        return repr(Widget.from_manifest(manifest))
    except ValueError as error:
        return str(error)


match sys.argv[1:]:
    case ["examples"]:
        print(json.dumps({name: example.to_manifest() for name, example in examples.examples().items()}))
    case [command]:
        for line in sys.stdin:
            print(json.dumps({"round-trip": round_trip, "describe": describe}[command](json.loads(line))))
    case [command, endpoint, name]:
        with applyd.Client(field_manager="operator", endpoint=endpoint) as client:
            {"add-finalizer": examples.add_finalizer, "mute": examples.mute}[command](client, name)
