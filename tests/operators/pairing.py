"""One operator with its sidecar, on a cluster of their own."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from api import Api, eventually
from clusters import CLUSTERS, Cluster

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "site"
OPERATORS = {
    "kopf": [
        sys.executable,
        "-m",
        "kopf",
        "run",
        "--all-namespaces",
        f"{ROOT}/clients/python/example/site_operator.py",
    ],
    "josdk": ["java", "-jar", f"{ROOT}/clients/java/example/target/site-operator.jar"],
    "other": shlex.split(os.environ.get("APPLYD_OPERATOR_COMMAND", "")),
}
# The shell leads a process group of its own, and kills that when its input closes, as it does if the test run dies.
_UNTIL_INPUT_CLOSES = '"$@" </dev/null & read -r line; kill -9 0'


@dataclass
class Program:
    command: Sequence[str]
    environment: Mapping[str, str]
    log: Path

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._shell = subprocess.Popen(
                ["sh", "-c", _UNTIL_INPUT_CLOSES, "sh", *self.command],
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self) -> None:
        assert self._shell.stdin
        self._shell.stdin.close()
        self._shell.wait()

    @contextmanager
    def killed(self) -> Iterator[None]:
        self.kill()
        try:
            yield
        finally:
            self.start()


@dataclass(frozen=True)
class Pairing:
    name: str
    cluster: Cluster
    operator: Program
    sidecar: Program


@contextmanager
def paired(operator: str, cluster_name: str) -> Iterator[Pairing]:
    assert OPERATORS[operator], "APPLYD_OPERATOR_COMMAND is not set"
    with ExitStack() as stack:
        # pytest's own folders can be too long for a socket's path.
        folder = Path(stack.enter_context(TemporaryDirectory()))
        cluster = stack.enter_context(CLUSTERS[cluster_name](folder))
        _define_sites(cluster.api)

        endpoint = f"unix://{folder}/applyd.sock"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("APPLYD_", "KUBE"))}
        environment = {**inherited, "KUBECONFIG": str(cluster.kubeconfig)}
        serve = [os.environ["APPLYD_BIN"], "serve", f"--kubeconfig={cluster.kubeconfig}", f"--listen={endpoint}"]
        pairing = Pairing(
            name=f"{operator}-{cluster_name}",
            cluster=cluster,
            operator=Program(
                OPERATORS[operator], {**environment, "APPLYD_ENDPOINT": endpoint}, folder / "operator.log"
            ),
            sidecar=Program(serve, environment, folder / "sidecar.log"),
        )

        for program in pairing.sidecar, pairing.operator:
            program.start()
            stack.callback(program.kill)
        yield pairing


def _define_sites(api: Api) -> None:
    kind, name = "CustomResourceDefinition", "sites.example.com"
    api.create(kind, "", name, yaml.safe_load((EXAMPLE / "crd.yaml").read_text()))

    def is_established() -> bool:
        conditions = (api.find(kind, "", name) or {}).get("status", {}).get("conditions") or []
        return ("Established", "True") in [(condition["type"], condition["status"]) for condition in conditions]

    eventually("Sites are served", is_established)
