"""The ecosystem's objects go in under their wire names, and come back as their own types."""

import importlib
import pkgutil
from datetime import datetime, timedelta, timezone

import kopf
import lightkube.resources
import pytest
from kubernetes import client as k8s
from kubernetes import config
from lightkube.generic_resource import create_namespaced_resource
from lightkube.models.core_v1 import ServicePort, ServiceSpec
from lightkube.models.meta_v1 import ObjectMeta
from lightkube.resources.core_v1 import Service
from support import CRD, config_map, deployment, fails, site

import applyd
from applyd import ErrorKind
from applyd._kinds import type_of_model

LAMPS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                label: {type: string}
                timer: {type: integer, nullable: true, default: 30}
"""


class Generated:
    """Shaped like the classes of `applyd generate`."""

    def __init__(self, fields):
        self.fields = fields

    def to_manifest(self):
        return self.fields

    @classmethod
    def from_manifest(cls, fields):
        return cls(fields)


@pytest.fixture
def round_trip(applyd_fake):
    def round_trip(model, cls=dict, **options):
        return applyd_fake.client.apply(model, return_objects=True, **options).results[0].object_as(cls)

    return round_trip


def test_a_kubernetes_model_gets_its_type_and_wire_names(round_trip):
    spec = k8s.V1ServiceSpec(ports=[k8s.V1ServicePort(port=7000, target_port=7001)])
    live = round_trip(k8s.V1Service(metadata=k8s.V1ObjectMeta(name="shop"), spec=spec), k8s.V1Service)
    assert (live.api_version, live.kind, live.spec.ports[0].target_port) == ("v1", "Service", 7001)


def test_a_kubernetes_to_dict_is_refused_with_the_right_spelling(round_trip):
    spec = k8s.V1ServiceSpec(ports=[k8s.V1ServicePort(port=7000, target_port=7001)])
    model = k8s.V1Service(api_version="v1", kind="Service", metadata=k8s.V1ObjectMeta(name="shop"), spec=spec)
    nested = {**config_map(), "kind": "Service", "data": None, "spec": {"ports": [{"port": 1, "target_port": 2}]}}
    for snake_case, hint in (model.to_dict(), "apiVersion"), (nested, "targetPort"):
        with fails(ErrorKind.INVALID) as caught:
            round_trip(snake_case)
        assert hint in str(caught.value)
        assert not caught.value.retryable


def test_a_kubernetes_model_claims_only_what_was_set(round_trip):
    round_trip(config_map(colour="red"), field_manager="user")
    live = round_trip(k8s.V1ConfigMap(metadata=k8s.V1ObjectMeta(name="settings", finalizers=["example.com/tidy"])))
    (ours,) = [entry["fieldsV1"] for entry in live["metadata"]["managedFields"] if entry["manager"] == "test"]
    assert (list(ours), live["data"]) == (["f:metadata"], {"colour": "red"})


def test_zeros_in_kubernetes_models_are_values(round_trip):
    round_trip(deployment(replicas=4), field_manager="user")
    model = round_trip(deployment(), k8s.V1Deployment)
    model.spec.replicas = 0
    with fails(ErrorKind.CONFLICT) as caught:
        round_trip(k8s.V1Deployment(metadata=k8s.V1ObjectMeta(name="web"), spec=model.spec))
    assert [(conflict.live_json, conflict.wanted_json) for conflict in caught.value.outcome.conflicts] == [("4", "0")]


def test_kubernetes_fields_named_like_keywords_keep_their_wire_names(round_trip):
    peer = k8s.V1NetworkPolicyPeer(ip_block=k8s.V1IPBlock(cidr="127.0.0.0/8", _except=["127.1.0.0/16"]))
    spec = k8s.V1NetworkPolicySpec(
        pod_selector=k8s.V1LabelSelector(), ingress=[k8s.V1NetworkPolicyIngressRule(_from=[peer])]
    )
    live = round_trip(k8s.V1NetworkPolicy(metadata=k8s.V1ObjectMeta(name="shop"), spec=spec))
    assert live["spec"]["ingress"] == [{"from": [{"ipBlock": {"cidr": "127.0.0.0/8", "except": ["127.1.0.0/16"]}}]}]


def test_a_kubernetes_condition_keeps_its_time(applyd_fake, round_trip):
    applyd_fake.client.apply(CRD)
    noon = datetime(2030, 1, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    condition = k8s.V1Condition(type="Synced", status="True", reason="Done", message="", last_transition_time=noon)
    applyd_fake.client.apply_status(round_trip(site()), conditions=[condition])
    (live,) = round_trip(site())["status"]["conditions"]
    assert (live["lastTransitionTime"], live["observedGeneration"]) == ("2030-01-01T12:00:00Z", 1)


def test_the_kubernetes_package_reaches_the_fake_by_its_default_kubeconfig(applyd_fake):
    applyd_fake.client.apply(config_map(colour="red"))
    with config.new_client_from_config() as api:
        assert api.configuration.host in applyd_fake.kubeconfig.read_text()
        read = k8s.CoreV1Api(api).read_namespaced_config_map("settings", "default")
    applyd_fake.client.apply(config_map("child"), owner=read)
    assert applyd_fake.client.delete(config_map("child"), owner=read).summary.deleted == 1


def test_every_model_class_has_the_group_that_lightkube_gives_its_kind():
    checked = 0
    for module in pkgutil.iter_modules(lightkube.resources.__path__, "lightkube.resources."):
        for resource in vars(importlib.import_module(module.name)).values():
            info = getattr(resource, "_api_info", None)
            if info and "patch" in info.verbs and not info.parent:
                group, version, kind = info.resource
                prefix = "Events" if group == "events.k8s.io" else ""
                model = type(f"{prefix}{version.capitalize()}{kind}", (), {})
                assert type_of_model(type("Subclass", (model,), {})) == (info.resource.api_version, kind)
                checked += 1
    assert checked > 60


def test_a_lightkube_model_goes_in_and_comes_back(round_trip):
    model = Service(metadata=ObjectMeta(name="shop"), spec=ServiceSpec(ports=[ServicePort(port=7000, targetPort=7001)]))
    assert round_trip(model, Service).spec.ports == [ServicePort(port=7000, targetPort=7001, protocol="TCP")]


def test_a_generic_lightkube_resource_gets_its_type(applyd_fake, round_trip):
    applyd_fake.client.apply(LAMPS)
    lamp = create_namespaced_resource("example.com", "v1", "Lamp", "lamps")
    assert round_trip(lamp(metadata=ObjectMeta(name="desk")), lamp).kind == "Lamp"


def test_a_kopf_body_is_an_object_and_an_owner(round_trip):
    body = kopf.Body(round_trip(kopf.Body(config_map("parent"))))
    (reference,) = round_trip(config_map(), owner=body)["metadata"]["ownerReferences"]
    assert (reference["uid"], reference["controller"]) == (body.meta.uid, True)


@pytest.mark.parametrize("wrap", [dict, Generated])
def test_maps_and_generated_classes_keep_the_nulls_that_the_schema_allows(applyd_fake, round_trip, wrap):
    applyd_fake.client.apply(LAMPS)
    spec = {"label": None, "timer": None}
    lamp = {"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "desk"}, "spec": spec}
    assert round_trip(wrap(lamp), Generated).fields["spec"] == {"timer": None}


def test_secret_values_show_in_no_repr_or_error(applyd_fake):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": {"key": "aHVudGVy"}}
    outcome = applyd_fake.client.apply(secret, return_objects=True)
    extracted = applyd_fake.client.extract(secret)
    assert outcome.results[0].object_as(dict)["data"] == extracted.object_as(dict)["data"] == secret["data"]
    with pytest.raises(ValueError, match="does not fit Numeric") as caught:
        extracted.object_as(type("Numeric", (), {"from_manifest": lambda fields: int(fields["data"]["key"])}))
    assert "aHVudGVy" not in repr([outcome, extracted, applyd.item(secret), caught.value])
    assert caught.value.__suppress_context__


def test_a_kubernetes_model_that_does_not_fit_hides_the_librarys_own_error(applyd_fake):
    (result,) = applyd_fake.client.apply(config_map(), return_objects=True).results
    with pytest.raises(ValueError, match="does not fit V1Condition") as caught:
        result.object_as(k8s.V1Condition)
    assert caught.value.__suppress_context__
