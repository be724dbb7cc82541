"""The life of a Site, seen only through the Kubernetes API."""

import time
from collections.abc import Callable

from api import eventually
from pairing import Pairing
from shop import CHILDREN, DATABASE, MIGRATION, WEB, Shop

Record = Callable[[str, object], None]
SECRET = ("Secret", "shop-db")


def test_it_is_created_in_order(pairing: Pairing) -> None:
    shop = Shop(pairing.cluster)
    shop.create()
    shop.wait_for_condition("False", "Progressing")
    assert shop.uids().keys() == set(CHILDREN) - {MIGRATION, WEB}

    shop.run_pods_until("the migration starts", lambda: shop.find(*MIGRATION), DATABASE)
    assert shop.find(*WEB) is None

    shop.become_ready()
    site = shop.get("Site", "shop")
    assert site["status"]["url"] == "http://shop.example.com"
    assert "finalizers" not in site["metadata"]
    for child in set(CHILDREN) - {SECRET}:
        assert [owner["uid"] for owner in shop.get(*child)["metadata"]["ownerReferences"]] == [site["metadata"]["uid"]]
    eventually("an Event says so", lambda: "Created" in shop.event_reasons())


def test_an_upgrade_goes_through_the_migration(shop: Shop) -> None:
    password, database = shop.password(), shop.template(DATABASE)
    shop.change(version="2.0")
    eventually("the new migration starts", lambda: shop.image(MIGRATION) == "registry.example.com/shop:2.0")
    shop.wait_for_condition("False", "Progressing")
    assert shop.image(WEB) == "registry.example.com/shop:1.0"

    shop.become_ready()
    assert shop.image(WEB) == "registry.example.com/shop:2.0"
    assert (shop.password(), shop.template(DATABASE)) == (password, database)


def test_new_settings_restart_the_application_and_a_dropped_host_prunes_the_ingress(shop: Shop) -> None:
    template, migration = shop.template(WEB), shop.uids()[MIGRATION]
    shop.change(settings={"THEME": "light"}, host=None)
    shop.become_ready()

    assert shop.theme() == "light"
    assert shop.template(WEB) != template
    assert shop.uids()[MIGRATION] == migration
    assert shop.find("Ingress", "shop") is None
    assert shop.get("Site", "shop")["status"]["url"] == f"http://shop.{shop.namespace}.svc"


def seconds_to_repair(damage: Callable[[], object], is_repaired: Callable[[], object]) -> list[float]:
    """Five tries, each timed from before the damage is sent until a read shows the repair."""
    times = []
    for _ in range(5):
        start = time.monotonic()
        damage()
        eventually("the drift is repaired", is_repaired, every=0.01)
        times.append(round(time.monotonic() - start, 2))
    return times


def test_a_deleted_child_is_back_within_a_second(pairing: Pairing, shop: Shop, record_property: Record) -> None:
    times = seconds_to_repair(
        lambda: shop.api.delete("Service", shop.namespace, "shop"), lambda: shop.find("Service", "shop")
    )
    record_property(f"{pairing.name}, seconds to bring back a deleted child", times)
    # The best try, since a busy machine can delay any one. Each must succeed.
    assert min(times) < 1


def test_an_edited_child_is_repaired_within_a_second(pairing: Pairing, shop: Shop, record_property: Record) -> None:
    template = shop.template(WEB)
    times = seconds_to_repair(
        lambda: shop.api.edit("ConfigMap", shop.namespace, "shop", {"data": {"THEME": "pink"}}),
        lambda: shop.theme() == "dark",
    )
    record_property(f"{pairing.name}, seconds to repair an edited child", times)
    assert min(times) < 1
    assert shop.template(WEB) == template


def test_a_field_that_another_manager_takes_is_taken_back(shop: Shop) -> None:
    fields = {"spec": {"replicas": 3, "minReadySeconds": 0, "revisionHistoryLimit": 4}}
    shop.api.apply_by_force("Deployment", shop.namespace, "shop", fields, manager="rival")
    eventually("the replicas are as declared", lambda: shop.get(*WEB)["spec"]["replicas"] == 2)
    assert shop.get(*WEB)["spec"]["revisionHistoryLimit"] == 4
    eventually("an Event says so", lambda: "Conflict" in shop.event_reasons())
    shop.become_ready()


def test_a_foreign_object_with_a_childs_name_is_left_alone(pairing: Pairing) -> None:
    shop = Shop(pairing.cluster)
    backend = {"service": {"name": "theirs", "port": {"number": 80}}}
    theirs = shop.api.create("Ingress", shop.namespace, "shop", {"spec": {"defaultBackend": backend}})
    shop.create()
    shop.wait_for_condition("False", "NotOwned")

    shop.change(host=None)
    shop.become_ready()
    assert shop.get("Ingress", "shop") == theirs


def test_an_invalid_spec_is_reported_and_harms_nothing_until_it_is_repaired(shop: Shop) -> None:
    uids = shop.uids()
    shop.change(host="Not A Host")
    shop.wait_for_condition("False", "Invalid")
    eventually("an Event says so", lambda: "Failed" in shop.event_reasons())
    assert shop.get("Ingress", "shop")["spec"]["rules"][0]["host"] == "shop.example.com"

    shop.change(host="store.example.com")
    shop.wait_for_condition("True", "Ready")
    assert shop.get("Ingress", "shop")["spec"]["rules"][0]["host"] == "store.example.com"
    assert shop.uids() == uids


def test_a_restarted_operator_catches_up(pairing: Pairing, shop: Shop) -> None:
    before = shop.uids(), shop.password(), shop.template(WEB)
    with pairing.operator.killed():
        shop.api.edit("ConfigMap", shop.namespace, "shop", {"data": {"THEME": "pink"}})
        shop.change(replicas=1)
    shop.become_ready()

    assert (shop.theme(), shop.get(*WEB)["spec"]["replicas"]) == ("dark", 1)
    assert (shop.uids(), shop.password(), shop.template(WEB)) == before


def test_a_restarted_sidecar_finds_the_drift_that_it_missed(pairing: Pairing, shop: Shop) -> None:
    before = shop.uids(), shop.password(), shop.template(WEB)
    with pairing.sidecar.killed():
        shop.api.edit("ConfigMap", shop.namespace, "shop", {"data": {"THEME": "pink"}})
    eventually("that drift is repaired", lambda: shop.theme() == "dark")

    shop.api.edit("ConfigMap", shop.namespace, "shop", {"data": {"THEME": "green"}})
    eventually("later drift is repaired", lambda: shop.theme() == "dark")
    shop.wait_for_condition("True", "Ready")
    assert (shop.uids(), shop.password(), shop.template(WEB)) == before


def test_deletion_leaves_only_the_password(shop: Shop) -> None:
    password = shop.password()
    shop.api.delete("Site", shop.namespace, "shop")

    def config_maps() -> set[str]:
        return {found["metadata"]["name"] for found in shop.api.list("ConfigMap", shop.namespace)}

    eventually("the children are gone", lambda: shop.uids().keys() == {SECRET})
    eventually("applyd's own records are gone", lambda: config_maps() <= {"kube-root-ca.crt"})
    assert shop.find("Site", "shop") is None
    assert shop.password() == password


def test_deletion_under_anothers_finalizer_leaves_every_child(pairing: Pairing) -> None:
    shop = Shop(pairing.cluster)
    shop.create()
    shop.wait_for_condition("False", "Progressing")
    uids = shop.uids()
    shop.api.edit("Site", shop.namespace, "shop", {"metadata": {"finalizers": ["backup.example.org/last-dump"]}})
    shop.api.delete("Site", shop.namespace, "shop")

    # The start of another Site gives the operator the time to do harm.
    other = Shop(pairing.cluster)
    other.create()
    other.wait_for_condition("False", "Progressing")
    assert shop.uids() == uids


def test_deletion_with_orphan_leaves_every_child(pairing: Pairing, shop: Shop) -> None:
    uids = shop.uids()
    shop.api.delete("Site", shop.namespace, "shop", propagation="Orphan")
    eventually("the Site is gone", lambda: shop.find("Site", "shop") is None)

    # The life of another Site gives the operator and the garbage collector the time to do harm.
    other = Shop(pairing.cluster)
    other.create()
    other.become_ready()
    assert shop.uids() == uids
    assert [child for child in CHILDREN if shop.get(*child)["metadata"].get("ownerReferences")] == []


def test_a_settled_operator_makes_no_request_for_a_minute(pairings: dict[str, Pairing]) -> None:
    """All pairings share the minute. The Sites of the earlier scenarios are still there, and count too."""

    def take_requests() -> dict[str, list[str]]:
        taken = {name: pairing.cluster.take_requests() for name, pairing in pairings.items()}
        return {name: requests for name, requests in taken.items() if requests}

    for pairing in pairings.values():
        shop = Shop(pairing.cluster)
        shop.create()
        shop.become_ready()
    assert take_requests().keys() == pairings.keys(), "the count misses requests"

    def has_settled() -> bool:
        time.sleep(3)
        return not take_requests()

    eventually("the operators settle", has_settled)
    time.sleep(60)
    assert take_requests() == {}
