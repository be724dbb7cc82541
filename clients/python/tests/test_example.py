"""What the project promises of the example. tests/operators runs it as a process."""

import inspect
import json

import site_operator
import yaml
from support import ROOT

from applyd._items import write_manifests

EXAMPLES = ROOT / "examples" / "site"


def test_its_manifests_are_those_of_the_examples_in_the_other_languages() -> None:
    spec = {"replicas": 2, "storage": "1Gi", **yaml.safe_load((EXAMPLES / "shop.yaml").read_text())["spec"]}
    desired = site_operator.site("shop", "default", spec)
    ours = [json.loads(manifest.content) for manifest in write_manifests(desired.objects)]
    ours[1]["stringData"]["password"] = "generated"
    assert ours == list(yaml.safe_load_all((EXAMPLES / "children.yaml").read_text()))


def test_apart_from_its_imports_it_is_at_most_15_lines() -> None:
    lines = inspect.getsource(site_operator).splitlines()
    assert len([line for line in lines if line and not line.startswith("import ")]) <= 15
