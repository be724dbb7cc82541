"""Generates and builds once for each language. Each has a program, in its folder here, with the same commands."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

import applyd

HERE = Path(__file__).parent
CASE = HERE.parents[3] / "tests" / "cases" / "serializer-zero-values"
BUILT_IN = [
    "apps/v1/Deployment",
    "apps/v1/StatefulSet",
    "v1/Service",
    "apiextensions.k8s.io/v1/CustomResourceDefinition",
]
JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def run(*command, stdin="", **options):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def bundles_folder():
    folder = os.environ.get("APPLYD_TEST_BUNDLES")
    return Path(folder) if folder else None


@dataclass
class Program:
    language: str
    command: list

    def __call__(self, *arguments, objects=()):
        """It reads and prints a JSON value on each line."""
        stdin = "".join(json.dumps(item) + "\n" for item in objects)
        return [json.loads(line) for line in run(*self.command, *arguments, stdin=stdin).split("\n") if line]


def generate(language, out, *flags):
    files = [HERE / "widget.yaml", CASE / "1-crd.yaml"]
    if bundles := bundles_folder():
        files += bundles.glob("**/*CustomResourceDefinition.yaml")
    command = [os.environ["APPLYD_BIN"], "generate", "--language", language, "--out", out, *flags]
    run(*command, "--kind", ",".join(BUILT_IN), "-f", *files)


def build_python(folder):
    generate("python", folder / "kube")
    run(sys.executable, "-m", "mypy", "--strict", "--python-version=3.10", "kube", "examples.py", cwd=folder)
    return [sys.executable, "-W", "error::SyntaxWarning", "-W", "error:invalid escape", folder / "main.py"]


def build_java(folder):
    generate("java", folder / "com" / "example" / "kube", "--package", "com.example.kube")
    client = Path(os.environ["APPLYD_JAVA_CLASSPATH_FILE"]).read_text().strip()
    checks = [
        "-Xlint:all",
        "-Xdoclint:all,-missing",
        "-Werror",
        "-proc:none",
        "--release",
        "17",
        "-encoding",
        "US-ASCII",
    ]
    classes = folder / "classes"
    run("javac", *(f"-J{flag}" for flag in JVM), *checks, "-d", classes, *(folder / "com").rglob("*.java"))
    classpath = f"{classes}{os.pathsep}{client}"
    run("javac", *(f"-J{flag}" for flag in JVM), "-proc:none", "-cp", classpath, "-d", classes, *folder.glob("*.java"))
    return ["java", *JVM, "-cp", classpath, "Main"]


def build_csharp(folder):
    generate("csharp", folder / "Kube", "--package", "Example.Kube")
    dotnet = Path(os.environ["DOTNET_ROOT"]) / "dotnet"
    run(dotnet, "build", "--disable-build-servers", "--output", "bin", cwd=folder)
    return [dotnet, folder / "bin" / "Main.dll"]


BUILDERS = {"python": build_python, "java": build_java, "csharp": build_csharp}


@pytest.fixture(scope="session", params=BUILDERS)
def program(request, tmp_path_factory):
    """Building it is the test that the output passes the language's strictest checks."""
    folder = tmp_path_factory.mktemp(request.param)
    shutil.copytree(HERE / request.param, folder, dirs_exist_ok=True)
    return Program(request.param, BUILDERS[request.param](folder))


@contextmanager
def started(*command):
    """The first line of a server that stops when its input closes."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()


class Cluster:
    def __init__(self, kubeconfig, endpoint):
        self.kubeconfig = kubeconfig
        self.endpoint = endpoint

    def kubectl(self, *arguments, stdin=""):
        return run("kubectl", "--kubeconfig", self.kubeconfig, *arguments, stdin=stdin)

    def apply(self, manager, manifest):
        self.kubectl("apply", "--server-side", "--field-manager", manager, "-f", "-", stdin=json.dumps(manifest))

    def playlist(self, name):
        """The object, and the fields of each manager."""
        live = json.loads(self.kubectl("get", "playlist", name, "--show-managed-fields", "-o", "json"))
        return live, {entry["manager"]: entry["fieldsV1"] for entry in live["metadata"]["managedFields"]}

    def operate(self, program, command, name):
        """Runs a command of the program as the manager "operator"."""
        if program.language != "csharp":
            program(command, self.endpoint, name)
            return
        # The .NET client needs NuGet, so here the Python client carries what the C# program reads and writes.
        with applyd.Client(field_manager="operator", endpoint=self.endpoint) as client:
            extracted = client.extract(applyd.ObjectRef("example.com/v1", "Playlist", name)).object_as(dict)
            client.apply(program(command, name, objects=[extracted]))


@pytest.fixture(scope="session")
def cluster():
    """Its Playlist has a field that is newer than the generated code."""
    definition = yaml.safe_load((CASE / "1-crd.yaml").read_text())
    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"]["shuffle"] = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    serve = [os.environ["APPLYD_BIN"], "serve", "--exit-with-stdin", "--listen=127.0.0.1:0", "--log-level=error"]
    with (
        started(os.environ["APPLYD_CONTROL_PLANE_BIN"]) as kubeconfig,
        started(*serve, "--kubeconfig", kubeconfig) as announcement,
    ):
        cluster = Cluster(kubeconfig, json.loads(announcement)["endpoints"][0])
        with applyd.Client(field_manager="test", endpoint=cluster.endpoint) as client:
            client.apply([definition], wait=60)
        yield cluster
