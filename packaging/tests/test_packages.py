"""What `make dist` has put into each package."""

import hashlib
import json
import os
import shutil
import struct
import tarfile

import pytest
from support import TOOLS, project, run, unpacked, wheel_of

from applyd_dist.containers import unzipped
from applyd_dist.project import ROOT, VERSION
from applyd_dist.targets import TARGETS

PAPERS = ["LICENSE", "NOTICE", "THIRD-PARTY-NOTICES", "sbom.cdx.json"]


def test_the_checksums_cover_every_file(dist):
    lines = (dist / "SHA256SUMS").read_text().splitlines()
    files = [it for it in dist.rglob("*") if it.is_file() and it.name != "SHA256SUMS"]

    found = {f"{hashlib.sha256(it.read_bytes()).hexdigest()}  {it.relative_to(dist).as_posix()}" for it in files}
    assert set(lines) == found


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_each_package_has_the_same_binary_and_its_papers(dist, target, tmp_path):
    program = unpacked(target, dist, tmp_path)
    binary, papers = program.read_bytes(), [(program.parent / it).read_bytes() for it in PAPERS]

    jar = dist / f"maven/io/applyd/applyd-binary/{VERSION}/applyd-binary-{VERSION}-{target.maven_classifier}.jar"
    for package in [wheel_of(target, dist), jar, dist / f"Applyd.Binary.{VERSION}.nupkg"]:
        contents = unzipped(package.read_bytes()).values()
        assert all(it in contents for it in [binary, *papers]), package.name

    crates = {it["name"] for it in json.loads(papers[3])["components"]}
    assert {"tokio", "ring", "libmimalloc-sys"} <= crates
    assert crates.isdisjoint({"proptest", "applyd-engine"})
    assert b"Microsoft Corporation, Daan Leijen" in papers[2], "the licence of mimalloc's C"
    assert os.fsencode(ROOT) not in binary


@pytest.mark.parametrize(("triple", "machine"), [("x86_64", 0x01000007), ("aarch64", 0x0100000C)])
def test_a_macos_binary_is_for_its_machine_and_needs_only_what_every_mac_has(dist, triple, machine, tmp_path):
    binary = unpacked(TARGETS[f"{triple}-apple-darwin"], dist, tmp_path).read_bytes()
    magic, cpu, _, _, count = struct.unpack_from("<5I", binary)
    assert (magic, cpu) == (0xFEEDFACF, machine)

    libraries, offset = set(), 32
    for _ in range(count):
        command, size, name = struct.unpack_from("<3I", binary, offset)
        if command == 0xC:  # LC_LOAD_DYLIB
            libraries.add(binary[offset + name : offset + size].rstrip(b"\0").decode())
        offset += size
    assert "/System/Library/Frameworks/Security.framework/Versions/A/Security" in libraries
    assert all(it.startswith(("/usr/lib/", "/System/Library/Frameworks/")) for it in libraries), libraries


def test_the_image_has_both_architectures(dist):
    with tarfile.open(dist / f"applyd-{VERSION}-image.tar") as image:
        (top,) = json.load(image.extractfile("index.json"))["manifests"]
        index = json.load(image.extractfile("blobs/" + top["digest"].replace(":", "/")))

    assert [it["platform"]["architecture"] for it in index["manifests"]] == ["amd64", "arm64"]


def test_the_nuget_package_restores_from_a_folder_and_its_binary_applies(dist, user, kubeconfig, kubectl, tmp_path):
    """The client is not in this project, since it needs a feed for gRPC."""
    folder, feed = project("dotnet", tmp_path), tmp_path / "feed"
    feed.mkdir()
    shutil.copy(dist / f"Applyd.Binary.{VERSION}.nupkg", feed)

    settings = {"NUGET_PACKAGES": str(tmp_path / "packages"), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    settings |= {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1"}
    build = [TOOLS / "dotnet/lib/dotnet/dotnet", "build", "--disable-build-servers", "--source", feed]
    run(*build, f"-p:ApplydVersion={VERSION}", "--output=out", cwd=folder, env=user | settings)

    manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-nuget}, data: {greeting: hello}}"
    applyd = folder / "out/runtimes/linux-x64/native/applyd"
    run(applyd, "apply", "--kubeconfig", kubeconfig, "-f", "-", input=manifest, env=user)
    assert kubectl("get", "configmap", "from-nuget")["data"] == {"greeting": "hello"}
