"""The release binaries of other platforms: arm64 under qemu, and Windows under Wine."""

import os
import shutil
import subprocess
import sys

import pytest
from support import TOOLS, project, run, unpacked, wheel_of

from applyd_dist.project import ROOT
from applyd_dist.targets import TARGETS

WINDOWS = TARGETS["x86_64-pc-windows-gnu"]

# Rust's standard library needs this function, which Wine has only from version 9.
PROCESS_PRNG = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return SystemFunction036(bytes, count); }
"""


def program(name, package):
    found = shutil.which(name)
    assert found, f"this test needs {name}: install your system's package {package}"
    return found


def for_windows(package):
    folder = TOOLS / f"windows-{package.split('=')[0]}"
    run(ROOT / ".ci/conda-install", folder, package, env=os.environ | {"CONDA_SUBDIR": "win-64"})
    return folder


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """Runs a Windows program."""
    folder = tmp_path_factory.mktemp("wine")
    (folder / "prng.c").write_text(PROCESS_PRNG)
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-shared"]
    run(*compiler, "prng.c", "-ladvapi32", "-o", "bcryptprimitives.dll", cwd=folder)

    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "WINEPREFIX": str(folder / "prefix"),
        "WINEPATH": str(folder),
        "WINEDEBUG": "-all",
        # Or it would offer to download these.
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
    }
    run(program("wine", "wine"), "wineboot", "--init", env=environment)

    def wine(*command, cwd=None, **variables):
        return run("wine", *command, cwd=cwd, env=environment | variables, input="")

    yield wine
    subprocess.run(["wineserver", "--kill"], env=environment, check=False)


def applies_the_shop(applyd, kubeconfig, kubectl):
    apply = ["apply", "--kubeconfig", kubeconfig, "-f", ROOT / "examples/shop.yaml"]
    applyd(*apply, "--field-manager", "emulated", "--force-conflicts")
    assert "unchanged" in applyd(*apply, "--field-manager", "emulated").splitlines()[-1]

    web = kubectl("get", "deployment", "web", "--namespace=shop", "--show-managed-fields")
    assert "emulated" in [it["manager"] for it in web["metadata"]["managedFields"]]
    assert "created" in applyd("apply", "--fake", "-f", ROOT / "examples/shop.yaml")
    kubectl("patch", "deployment", "web", "--namespace=shop", "--patch", '{"metadata": {"managedFields": [{}]}}')


def test_arm64_applies_the_shop(dist, kubeconfig, kubectl, tmp_path):
    binary, qemu = unpacked(TARGETS["aarch64-unknown-linux-musl"], dist, tmp_path), program("qemu-aarch64", "qemu-user")
    applies_the_shop(lambda *arguments: run(qemu, binary, *arguments), kubeconfig, kubectl)


def test_windows_applies_the_shop(dist, wine, kubeconfig, kubectl, tmp_path):
    binary = unpacked(WINDOWS, dist, tmp_path)
    applies_the_shop(lambda *arguments: wine(binary, *arguments), kubeconfig, kubectl)


def test_the_python_clients_contract_and_spawn_hold_on_windows(dist, wine, tmp_path):
    python = shutil.copytree(for_windows("python=3.11.16"), tmp_path / "python") / "python.exe"

    download = ["--python-platform=windows", "--python-version=3.11", f"--target={python.parent}/Lib/site-packages"]
    run(
        TOOLS / "python/bin/uv", "pip", "install", *download, "grpcio", "protobuf", "typing-extensions", "pytest", "pip"
    )
    wine(python, "-m", "pip", "install", "--no-index", "--no-deps", wheel_of(WINDOWS, dist))

    tests = ["-p", "no:cacheprovider", "tests/test_contract.py", "tests/test_spawn.py"]
    report = wine(python, "-B", "-m", "pytest", *tests, cwd=ROOT / "clients/python")
    print(report)
    assert " passed" in report
    assert "skipped" not in report


def test_the_jar_spawns_applyd_on_windows(maven, wine, kubeconfig, kubectl, tmp_path):
    folder = project("java", tmp_path)
    copy = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    maven(WINDOWS, "compile", copy, cwd=folder)

    java = [for_windows("openjdk=17.0.18") / "Library/lib/jvm/bin/java.exe", "-cp", "classes;dependency/*"]
    wine(*java, "com.example.Greeter", cwd=folder / "target", KUBECONFIG=str(kubeconfig))
    assert kubectl("get", "configmap", "from-java")["data"] == {"greeting": "hello"}
    run("kubectl", "--kubeconfig", kubeconfig, "delete", "configmap", "from-java")
