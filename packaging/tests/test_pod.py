"""The image, run as the pod of deploy/examples/kustomize says, on a real API server under that example's Role."""

import base64
import copy
import os
import signal
import subprocess
import time
from pathlib import Path

import kubelet
import pytest
from support import eventually, run

from applyd_dist.project import ROOT, VERSION

APPLY = ["/applyd", "apply", "-f", "-"]


def config_map(name):
    return f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"


@pytest.fixture
def pod(dist, kubeconfig, kubectl, tmp_path):
    assert os.geteuid() == 0, "this test needs root, for its namespaces and users"
    run("kubectl", "--kubeconfig", kubeconfig, "apply", "--kustomize", ROOT / "deploy/examples/kustomize")
    spec = kubectl("get", "deployment", "shop-operator", "--namespace=shops")["spec"]["template"]["spec"]
    cluster = kubectl("config", "view", "--flatten")["clusters"][0]["cluster"]

    image = kubelet.unpack(dist / f"applyd-{VERSION}-image.tar", "amd64", tmp_path / "root")
    pod = kubelet.Pod(spec, tmp_path / "root", image, tmp_path, cluster["server"].rsplit(":", 1)[1])
    token = kubectl("create", "token", spec["serviceAccountName"], "--namespace=shops")["status"]["token"]
    authority = base64.b64decode(cluster["certificate-authority-data"]).decode()

    pod.account = {"token": token, "namespace": "shops", "ca.crt": authority}
    pod.project(pod.account)
    return pod


def test_the_shipped_pod_from_its_start_up_probe_to_sigterm(pod, kubectl):
    (sidecar,), operator = pod.spec["initContainers"], copy.deepcopy(pod.spec["containers"][0])
    # In place of the operator's own image, applyd's command line is the client.
    operator["securityContext"] |= {"runAsUser": 1000, "runAsGroup": 1000}
    probe, socket = sidecar["startupProbe"], pod.folder / "applyd-socket/applyd.sock"

    def is_started():
        return pod.run(sidecar, probe["exec"]["command"])[0] == 0

    assert not is_started()
    running = pod.start(sidecar, stdin=subprocess.DEVNULL)
    try:
        tries = (time.sleep(probe["periodSeconds"]) or is_started() for _ in range(probe["failureThreshold"]))
        assert any(tries)

        process = kubelet.first_process(running)
        status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
        seen = [status[it].split()[-1] for it in ["Uid", "Gid", "NSpid", "NoNewPrivs", "CapEff"]]
        assert seen == ["65532", "65532", "1", "1", "0" * 16]
        assert os.statvfs(f"/proc/{process}/root").f_flag & os.ST_RDONLY

        assert pod.run(operator, APPLY, config_map("first")) == (0, "ConfigMap shops/first created\n")
        assert kubectl("get", "configmap", "first", "--namespace=shops")

        pod.project(pod.account | {"token": "revoked"})
        assert "does not accept applyd's credentials" in pod.run(operator, APPLY, config_map("second"))[1]
        pod.project(pod.account)
        assert pod.run(operator, APPLY, config_map("second"))[0] == 0

        # A container that is killed is started again on the same volume.
        os.kill(process, signal.SIGKILL)
        running.wait()
        running = pod.start(sidecar, stdin=subprocess.DEVNULL)
        eventually("it serves again", is_started)

        # The operator gets SIGTERM first, and can make calls until it has ended.
        with pod.start(operator, ["/applyd", "watch"], stdout=subprocess.PIPE) as watching:
            assert watching.stdout.readline() == "in sync\n"
            os.kill(kubelet.first_process(watching), signal.SIGTERM)
        assert watching.returncode == 0
        assert pod.run(operator, APPLY, config_map("last"))[0] == 0

        pod.spec["securityContext"]["supplementalGroups"] = []
        assert "Permission denied" in pod.run(operator, APPLY, config_map("never"))[1]

        os.kill(kubelet.first_process(running), signal.SIGTERM)
        assert running.wait(pod.spec["terminationGracePeriodSeconds"]) == 0
        assert not socket.exists()
    finally:
        running.kill()
        running.wait()
