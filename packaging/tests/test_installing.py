"""A new project with one package, and no Rust: it spawns applyd for a real server, and tests itself on the fake."""

import sys

from support import TOOLS, project, run, wheel_of


def test_the_wheel_in_a_new_environment_that_is_not_activated(dist, host, user, kubeconfig, kubectl, tmp_path):
    folder, uv = project("python", tmp_path), TOOLS / "python/bin/uv"
    python = tmp_path / "venv/bin/python"
    run(uv, "venv", "--python", sys.executable, tmp_path / "venv", env=user)
    run(uv, "pip", "install", "--python", python, wheel_of(host, dist), "pytest", env=user)

    run(python, "greeter.py", cwd=folder, env=user | {"KUBECONFIG": str(kubeconfig)})
    assert kubectl("get", "configmap", "from-python")["data"] == {"greeting": "hello"}
    assert "1 passed" in run(python, "-m", "pytest", cwd=folder, env=user)


def test_the_jar_in_a_new_maven_project(host, user, maven, kubeconfig, kubectl, tmp_path):
    folder = project("java", tmp_path)
    tested = maven(host, "test", "--activate-profiles=adapters", cwd=folder, env=user)
    assert "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0" in tested

    maven(host, "exec:exec", cwd=folder, env=user | {"KUBECONFIG": str(kubeconfig)})
    assert kubectl("get", "configmap", "from-java")["data"] == {"greeting": "hello"}
