"""What the generated types write, and what they keep of what they read."""

import json

import pytest
import yaml
from conftest import HERE, bundles_folder

DEFINITIONS = list(yaml.safe_load_all((HERE / "widget.yaml").read_text(encoding="utf-8")))
SCHEMA = DEFINITIONS[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
NAMES = SCHEMA["properties"]["spec"]["properties"]["names"]["properties"]


def widget(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Widget", "spec": spec}


def exact(value):
    """In Python 0 == False and 1 == 1.0."""
    return json.dumps(value, sort_keys=True, indent=1)


def assert_round_trips(program, objects):
    """`kept` has had every property read. `rebuilt` is a new object, made only through typed properties."""
    for original, result in zip(objects, program("round-trip", objects=objects), strict=True):
        assert exact(result) == exact({"kept": original, "rebuilt": original})


def test_only_what_was_set_is_written(program):
    expected = {
        "nothing": {"apiVersion": "example.com/v1", "kind": "Widget"},
        "empty": widget(),
        "zeros": widget(count=0, enabled=False, label="", tags=[], sizes={}),
        "null": widget(timer=None),
        "by name": widget(count=2, enabled=True, newer=[1], timer=None),
        "unset again": widget(),
        "values": widget(
            big=2**63 - 1,
            ratio=0.5,
            port="80",
            sizes={"memory": "1Gi", "cpu": 2},
            mode="Fast",
            names={"class": "keyword", "maxAge": "camel", "max-age": "hyphen"},
            embedded={"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"targetPort": 80}]}},
        ),
    }
    assert exact(program("examples")) == exact([expected])


def test_every_sort_of_value_goes_there_and_back(program):
    full = widget(
        count=-(2**31),
        big=2**53 + 1,
        ratio=2,
        enabled=False,
        label='😀 <\u2028> "\\',
        timer=7,
        port=80,
        sizes={"cpu": 2, "memory": "1Gi", "text": "2"},
        mode="NewerThanTheCode",
        tags=[],
        gaps=[1, None],
        grid=[[], [0.1, 3]],
        rules={"in": [{"allow": True}, {}]},
        anything=[None, {"big": -(2**63)}],
        values={"a": {"b": None}},
        embedded={"apiVersion": "v1", "kind": "ConfigMap"},
        template={"apiVersion": "v1", "kind": "Part", "metadata": {"name": "a"}, "spec": {"size": 0}},
        names={name: [1] if name == "zs" else f"{name}!" for name in NAMES},
    )
    reserved = {"apiVersion": "3rd-party.example.com/v1alpha1", "kind": "Object", "meta": {"list": [1, "a"]}}
    assert_round_trips(program, [full, widget(port="80", anything="text"), reserved])


def test_built_in_kinds_go_there_and_back_with_recursion_and_nested_kinds(program):
    container = {
        "name": "db",
        "resources": {"limits": {"cpu": 0.5, "memory": "1Gi"}},
        "env": [{"name": "A", "value": ""}],
    }
    spec = {
        "replicas": 0,
        "template": {"spec": {"containers": [container], "volumes": [{"name": "tmp", "emptyDir": {}}]}},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}}, {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}],
    }
    assert_round_trips(program, [{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": spec}, *DEFINITIONS])


def test_unknown_fields_and_nulls_are_kept(program):
    newer = widget(timer=None, label=None, newer={"big": 2**63 - 1}, rules={"in": [{"newer": [None]}]}) | {"newer": 0}
    [result] = program("round-trip", objects=[newer])
    assert exact(result["kept"]) == exact(newer)
    assert "newer" not in exact(result["rebuilt"])


def test_a_value_of_another_type_is_kept(program):
    unfit = widget(count="many", tags={"a": 1}, template=[], sizes={"cpu": True}, gaps=[1, "two"], big=0.5)
    [result] = program("round-trip", objects=[unfit])
    assert exact(result["kept"]) == exact(unfit)


def test_an_object_of_another_kind_or_version_is_refused(program):
    objects = [{"apiVersion": "example.com/v2", "kind": "Widget"}, {"apiVersion": "example.com/v1", "kind": "Lamp"}]
    version, kind, unnamed = program("describe", objects=[*objects, {"spec": {"label": "secret"}}])
    assert "Widget needs the apiVersion example.com/v1" in version
    assert "Widget needs the kind Widget" in kind
    assert "apiVersion" in unnamed


def test_printing_an_object_shows_no_value(program):
    [text] = program("describe", objects=[widget(label="hunter2") | {"token": "hunter2"}])
    assert "token" in text
    assert "hunter2" not in text


def test_the_objects_of_the_bundles_go_there_and_back(program):
    bundles = bundles_folder()
    if not bundles:
        pytest.skip("NOT RUN: the install bundles, because APPLYD_TEST_BUNDLES is not set")
    files = sorted(path for path in bundles.glob("**/*.yaml") if not path.stem.endswith("CustomResourceDefinition"))
    documents = [item for path in files for item in yaml.load_all(path.read_bytes(), yaml.CSafeLoader) if item]
    objects = [
        item
        for item in documents
        if item["kind"] in ("Deployment", "StatefulSet", "Service") or item["apiVersion"].startswith("monitoring.")
    ]
    assert {"Deployment", "Service", "Prometheus", "ServiceMonitor"} <= {item["kind"] for item in objects}
    assert_round_trips(program, objects)
