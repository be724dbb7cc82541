"""The package installs outside the checkout, and works with nothing but its declared dependencies."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT

PROGRAM = """
import importlib.resources, importlib.util, sys
import applyd, applyd.testing

assert applyd.__file__.startswith(sys.prefix)
assert importlib.resources.files("applyd").joinpath("py.typed").is_file()
assert not any(map(importlib.util.find_spec, ["kubernetes", "lightkube", "kopf", "opentelemetry", "pytest"]))
with applyd.testing.FakeCluster() as fake, applyd.Client(field_manager="me", endpoint=fake.endpoint) as client:
    print(client.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}).results[0].action.name)
"""


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run(folder, sys.executable, "-m", "hatchling", "build", "--target", "wheel")
    (built,) = folder.glob("dist/*.whl")
    return built


def git_url(folder):
    repository = folder.parents[1]
    run(repository, "git", "init", "--quiet")
    run(repository, "git", "add", ".")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run(repository, "git", *identity, "commit", "--quiet", "--message", "Copy the work tree")
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_client_applies_an_object(tmp_path, source):
    copy = tmp_path / "repository" / "clients" / "python"
    shutil.copytree(ROOT / "clients" / "python", copy, symlinks=True, ignore=shutil.ignore_patterns(".*_cache", "dist"))
    shutil.copy(ROOT / "LICENSE", copy.parents[1])
    python = tmp_path / "venv" / "bin" / "python"
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    run(tmp_path, sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", source(copy))
    assert run(tmp_path, python, "-c", PROGRAM) == "CREATED\n"
