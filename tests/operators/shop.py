"""The Site of examples/site/shop.yaml in a namespace of its own, as its user and a kubelet deal with it."""

import uuid
from collections.abc import Callable

import yaml

from api import Object, eventually
from clusters import Cluster
from pairing import EXAMPLE

CHILDREN = [
    (child["kind"], child["metadata"]["name"]) for child in yaml.safe_load_all((EXAMPLE / "children.yaml").read_text())
]
DATABASE, MIGRATION, WEB = ("StatefulSet", "shop-db"), ("Job", "shop-migrate"), ("Deployment", "shop")


class Shop:
    def __init__(self, cluster: Cluster) -> None:
        self.namespace = f"shop-{uuid.uuid4().hex[:8]}"
        self.api = cluster.api
        self._cluster = cluster
        self.api.create("Namespace", "", self.namespace, {})

    def create(self) -> None:
        self.api.create("Site", self.namespace, "shop", yaml.safe_load((EXAMPLE / "shop.yaml").read_text()))

    def change(self, **spec: object) -> None:
        self.api.edit("Site", self.namespace, "shop", {"spec": spec})

    def find(self, kind: str, name: str) -> Object | None:
        return self.api.find(kind, self.namespace, name)

    def get(self, kind: str, name: str) -> Object:
        found = self.find(kind, name)
        assert found, f"there is no {kind} {name}"
        return found

    def condition(self) -> tuple[str, str] | None:
        """The status and reason of Ready, if it speaks of the present spec."""
        site = self.get("Site", "shop")
        for condition in site.get("status", {}).get("conditions", []):
            if condition["type"] == "Ready" and condition.get("observedGeneration") == site["metadata"]["generation"]:
                return condition["status"], condition["reason"]
        return None

    def wait_for_condition(self, status: str, reason: str) -> None:
        eventually(f"Ready is {status} with the reason {reason}", lambda: self.condition() == (status, reason))

    def run_pods_until(self, what: str, check: Callable[[], object], *workloads: tuple[str, str]) -> None:
        def step() -> object:
            for kind, name in workloads:
                # applyd creates a Job suspended, and it has no pod until it is started.
                if (workload := self.find(kind, name)) and not workload["spec"].get("suspend"):
                    self._cluster.run_pods(kind, workload)
            return check()

        eventually(what, step)

    def become_ready(self) -> None:
        self.run_pods_until("it is ready", lambda: self.condition() == ("True", "Ready"), DATABASE, MIGRATION, WEB)

    def uids(self) -> dict[tuple[str, str], str]:
        """Of the children that exist."""
        return {child: found["metadata"]["uid"] for child in CHILDREN if (found := self.find(*child))}

    def password(self) -> str:
        return str(self.get("Secret", "shop-db")["data"]["password"])

    def template(self, workload: tuple[str, str]) -> Object:
        return dict(self.get(*workload)["spec"]["template"])

    def image(self, workload: tuple[str, str]) -> str | None:
        found = self.find(*workload)
        return str(found["spec"]["template"]["spec"]["containers"][0]["image"]) if found else None

    def theme(self) -> str | None:
        found = self.find("ConfigMap", "shop")
        return found["data"].get("THEME") if found else None

    def event_reasons(self) -> set[str]:
        events = self.api.list("Event", self.namespace)
        return {event["reason"] for event in events if event["involvedObject"]["kind"] == "Site"}
