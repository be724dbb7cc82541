"""docs/tutorial-python.md, followed as it is written."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest
import yaml
from support import ROOT, eventually, running, sidecar

import applyd
from applyd._binary import find_binary

PAGE = (ROOT / "docs" / "tutorial-python.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
NOW = "2030-01-01T00:00:00Z"
COUNTS = ["replicas", "readyReplicas", "updatedReplicas", "availableReplicas"]


def commands(heading: str) -> str:
    """Those of a section, but for the ones that need a wheel or Docker."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    blocks = re.findall(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    assert blocks
    return "".join(block for block in blocks if "pip install" not in block and "docker build" not in block)


@contextmanager
def started(command: list[str], folder: Path, **variables: str) -> Iterator["subprocess.Popen[bytes]"]:
    """In a process group of its own, which ends with the block. It knows no cluster but the given one."""
    path = os.pathsep.join([str(Path(find_binary()).parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(folder), "REPO": str(ROOT), **variables}
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def follow(heading: str, folder: Path, **variables: str) -> None:
    with started(["bash", "-ec", commands(heading)], folder, **variables) as shell:
        assert shell.wait(300) == 0


@pytest.fixture
def folder(socket_folder: Path) -> Path:
    for name, text in FILES.items():
        (socket_folder / name).write_text(text)
    follow("Start", socket_folder)
    return socket_folder


def test_its_operator_is_the_example() -> None:
    assert FILES["site_operator.py"] == (ROOT / "clients/python/example/site_operator.py").read_text()


@pytest.mark.parametrize("heading", ["Test it", "Run it on the fake"])
def test_its_commands_succeed(folder: Path, heading: str) -> None:
    follow(heading, folder)


def succeed(user: applyd.Client, workload: dict[str, Any]) -> None:
    """This control plane has no controllers."""
    if workload["kind"] == "Job":
        conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
        status = {"startTime": NOW, "completionTime": NOW, "succeeded": 1, "conditions": conditions}
    else:
        status = dict.fromkeys(COUNTS, workload["spec"]["replicas"])
        status["observedGeneration"] = workload["metadata"]["generation"]
        if workload["kind"] == "StatefulSet":
            status["currentReplicas"] = 1
        else:
            status["conditions"] = [
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ]
    user.patch(workload, {"status": status}, subresource="status")


def test_what_it_deploys_has_a_sidecar_and_the_rights_to_make_a_site_ready(folder: Path, real: Any) -> None:
    follow("Deploy it", folder, KUBECONFIG=str(real.kubeconfig))
    pod = real.read("/apis/apps/v1/namespaces/site-operator/deployments/site-operator")["spec"]["template"]["spec"]
    assert [container["image"] for container in pod["initContainers"]] == ["registry.example.com/applyd:0.1.0"]
    assert [variable["name"] for variable in pod["containers"][0]["env"]] == ["APPLYD_ENDPOINT"]

    config, kubeconfig = yaml.safe_load(real.kubeconfig.read_text()), folder / "account"
    kubectl = ["kubectl", f"--kubeconfig={real.kubeconfig}", f"--cache-dir={folder}", "--namespace=site-operator"]
    with running(*kubectl, "create", "token", pod["serviceAccountName"]) as (_, token):
        config["users"][0]["user"] = {"token": token}
    kubeconfig.write_text(json.dumps(config))

    def started_workload(path: str) -> dict[str, Any] | None:
        found = real.read(path.format("namespaces/default"))
        return found if found and not found["spec"].get("suspend") else None

    def status() -> dict[str, Any]:
        return real.read("/apis/example.com/v1/namespaces/default/sites/shop")["status"]

    endpoint = f"unix://{folder}/applyd.sock"
    command = json.loads(FILES["Dockerfile"].partition("\nCMD ")[2])
    with (
        sidecar(f"--kubeconfig={kubeconfig}", f"--listen={endpoint}"),
        started(command, folder, KUBECONFIG=str(kubeconfig), APPLYD_ENDPOINT=endpoint),
        applyd.Client(field_manager="kubelet", endpoint=real.endpoints["tcp"]) as user,
    ):
        for path in "apps/v1/{}/statefulsets/shop-db", "batch/v1/{}/jobs/shop-migrate", "apps/v1/{}/deployments/shop":
            succeed(user, eventually(lambda path=path: started_workload(f"/apis/{path}")))
        eventually(lambda: status()["conditions"][0]["status"] == "True")
