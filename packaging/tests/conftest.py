"""The packages under test, and a real API server. Nothing here finds the checkout's applyd, or the user's cluster."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from support import TOOLS, run

from applyd_dist import maven as jar
from applyd_dist import wheel
from applyd_dist.__main__ import write
from applyd_dist.build import Build
from applyd_dist.project import VERSION
from applyd_dist.targets import TARGETS


@pytest.fixture(scope="session")
def host():
    machine = {"arm64": "aarch64", "AMD64": "x86_64"}.get(platform.machine(), platform.machine())
    system = platform.system().lower()
    return next(it for it in TARGETS.values() if it.triple.startswith(machine) and it.system == system)


@pytest.fixture(scope="session")
def dist(host, tmp_path_factory):
    """That of `make dist`, or else a wheel and a jar of the binary that `make build` has made."""
    if folder := os.environ.get("APPLYD_DIST"):
        assert (Path(folder) / "SHA256SUMS").exists(), "run `make dist` first"
        return Path(folder).resolve()

    folder = tmp_path_factory.mktemp("dist")
    stripped = folder / "stripped"
    run("strip", "-o", stripped, os.environ["APPLYD_BIN"])

    builds = [Build.of(host, stripped, {})]
    write(wheel.pack(builds) | jar.pack(builds), folder)
    return folder


@pytest.fixture(scope="session")
def kubeconfig():
    command = [os.environ["APPLYD_CONTROL_PLANE_BIN"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as plane:
        yield Path(plane.stdout.readline().strip())


@pytest.fixture(scope="session")
def kubectl(kubeconfig):
    """Gives the JSON that it prints."""
    return lambda *arguments: json.loads(run("kubectl", "--kubeconfig", kubeconfig, *arguments, "--output=json"))


@pytest.fixture
def user(tmp_path):
    """The environment of a user who has neither Rust nor applyd."""
    folders = os.environ["PATH"].split(os.pathsep)
    folders = [it for it in folders if not any(shutil.which(name, path=it) for name in ["applyd", "cargo", "rustc"])]

    kept = {name: value for name, value in os.environ.items() if not name.startswith(("APPLYD_", "PYTHON"))}
    return kept | {"PATH": os.pathsep.join(folders), "KUBECONFIG": str(tmp_path / "absent")}


@pytest.fixture
def maven(dist, tmp_path):
    """Runs it for one platform. Other libraries are shared with the rest of the tests, and ours have to be fetched."""
    ours = TOOLS / "maven-repository/io/applyd"
    ours.mkdir(parents=True, exist_ok=True)
    installed = shutil.move(ours, tmp_path / "installed")

    def maven(target, *goals, **options):
        settings = {
            "maven.repo.local": TOOLS / "maven-repository",
            "applyd.repository": (dist / "maven").as_uri(),
            "applyd.version": VERSION,
            "applyd.platform": target.maven_classifier,
        }
        flags = [f"-D{name}={value}" for name, value in settings.items()]
        return run("mvn", "--batch-mode", "--no-transfer-progress", *flags, *goals, **options)

    yield maven
    shutil.rmtree(ours, ignore_errors=True)
    shutil.move(installed, ours)
