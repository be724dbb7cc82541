"""A new project with one package, and no Rust: it spawns applyd for a real server, and tests itself on the fake."""

import shutil
import sys

import pytest

from applyd_dist.project import VERSION
from support import TOOLS, project, run, wheel_of


def test_the_wheel_in_a_new_environment_that_is_not_activated(dist, host, user, kubeconfig, kubectl, tmp_path):
    folder, uv = project("python", tmp_path), TOOLS / "python/bin/uv"
    python = tmp_path / "venv/bin/python"
    run(uv, "venv", "--python", sys.executable, tmp_path / "venv", env=user)
    run(uv, "pip", "install", "--python", python, wheel_of(host, dist), "pytest", env=user)

    run(python, "greeter.py", cwd=folder, env=user | {"KUBECONFIG": str(kubeconfig)})
    assert kubectl("get", "configmap", "from-python")["data"] == {"greeting": "hello"}
    assert "1 passed" in run(python, "-m", "pytest", cwd=folder, env=user)


@pytest.fixture
def repository(tmp_path):
    """Maven's local one. Other libraries are shared with the rest of the tests, and ours have to be fetched."""
    ours = TOOLS / "maven-repository/io/applyd"
    ours.mkdir(parents=True, exist_ok=True)
    installed = shutil.move(ours, tmp_path / "installed")

    yield TOOLS / "maven-repository"
    shutil.rmtree(ours, ignore_errors=True)
    shutil.move(installed, ours)


def test_the_jar_in_a_new_maven_project(dist, host, user, repository, kubeconfig, kubectl, tmp_path):
    settings = {
        "maven.repo.local": repository,
        "applyd.repository": (dist / "maven").as_uri(),
        "applyd.version": VERSION,
        "applyd.platform": host.maven_classifier,
    }
    maven = ["mvn", "--batch-mode", "--no-transfer-progress", *(f"-D{name}={it}" for name, it in settings.items())]

    folder = project("java", tmp_path)
    assert "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0" in run(*maven, "test", cwd=folder, env=user)
    run(*maven, "exec:exec", cwd=folder, env=user | {"KUBECONFIG": str(kubeconfig)})
    assert kubectl("get", "configmap", "from-java")["data"] == {"greeting": "hello"}
