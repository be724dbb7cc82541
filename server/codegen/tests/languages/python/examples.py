"""Code as a user writes it, which mypy checks together with the generated code."""

from kube import NULL, ApplyConfiguration
from kube.core_v1 import Service, ServicePort, ServiceSpec
from kube.example_com_v1 import Playlist, Widget, WidgetNames, WidgetSpec
from kube.meta_v1 import ObjectMeta

import applyd


def examples() -> dict[str, ApplyConfiguration]:
    unset = WidgetSpec(count=1, timer=NULL)
    unset.count = unset.timer = None
    by_name = WidgetSpec.from_manifest({"count": 2, "timer": None, "older": 1})
    by_name.extra_fields["newer"] = [by_name.extra_fields.pop("older")]
    by_name.enabled = by_name.timer is NULL and by_name.count == 2
    values = WidgetSpec(
        big=2**63 - 1,
        ratio=0.5,
        port="80",
        sizes={"memory": "1Gi", "cpu": 2},
        mode="Fast",
        names=WidgetNames(class_="keyword", max_age="camel", max_age_3="hyphen"),
        embedded=Service(spec=ServiceSpec(ports=[ServicePort(target_port=80)])).to_manifest(),
    )
    return {
        "nothing": Widget(),
        "empty": Widget(spec=WidgetSpec()),
        "zeros": Widget(spec=WidgetSpec(count=0, enabled=False, label="", tags=[], sizes={})),
        "null": Widget(spec=WidgetSpec(timer=NULL)),
        "by name": Widget(spec=by_name),
        "unset again": Widget(spec=unset),
        "values": Widget(spec=values),
    }


def add_finalizer(client: applyd.Client, name: str) -> None:
    client.apply(Playlist(metadata=ObjectMeta(name=name, finalizers=["example.com/tidy"])))


def mute(client: applyd.Client, name: str) -> None:
    playlist = client.extract(Playlist(metadata=ObjectMeta(name=name))).object_as(Playlist)
    assert playlist.spec
    assert playlist.spec.volume == 7
    playlist.spec.volume = 0
    client.apply(playlist)
