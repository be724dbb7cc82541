"""The package installs outside the checkout, and works with nothing but its declared dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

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


def run(folder, *command, env=None):
    return subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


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


FINDER = """
import applyd, applyd.testing

for start in applyd.testing.FakeCluster, applyd.Client(spawn=True).info:
    try:
        start()
    except Exception as error:
        print(str(error).rpartition(": ")[2])
"""


def stand_in(name):
    """A program that fails to start, and so tells which one was found."""
    return f"#!/bin/sh\necho {name} >&2\n"


@pytest.fixture(scope="module")
def platform_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT / "clients" / "python", sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    (built,) = folder.glob("*.whl")
    script = zipfile.ZipInfo(f"applyd-{built.name.split('-')[1]}.data/scripts/applyd")
    script.external_attr = 0o100755 << 16
    with zipfile.ZipFile(built, "a") as archive:
        archive.writestr(script, stand_in("wheel"))
    return built


@pytest.mark.parametrize("place", ["venv", "prefix", "target"])
def test_the_binary_is_that_of_the_variable_then_the_wheel_then_the_path(tmp_path, platform_wheel, place):
    for name in "variable", "path":
        (tmp_path / name).mkdir()
        (tmp_path / name / "applyd").write_text(stand_in(name))
        (tmp_path / name / "applyd").chmod(0o755)
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    python, home = tmp_path / "venv" / "bin" / "python", tmp_path / place
    # `--user` is a prefix too, but a virtual environment refuses it.
    flags = [] if place == "venv" else [f"--{place}={home}"]
    run(tmp_path, sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", *flags, platform_wheel)
    (package,) = home.glob("**/applyd/__init__.py")
    imports = os.pathsep.join([str(package.parents[1]), sysconfig.get_path("platlib")])

    def found(**variables):
        environment = {"PATH": str(tmp_path / "path"), "PYTHONPATH": imports, **variables}
        return run(tmp_path, python, "-c", FINDER, env=environment).split()

    assert found(APPLYD_BIN=str(tmp_path / "variable" / "applyd")) == ["variable"] * 2
    assert found() == ["wheel"] * 2
    (home / "bin" / "applyd").unlink()
    assert found() == ["path"] * 2
