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
LOAD_DYLIB, CODE_SIGNATURE = 0xC, 0x1D


def load_commands(binary, wanted):
    """Those of one type in a Mach-O file."""
    offset = 32
    for _ in range(struct.unpack_from("<I", binary, 16)[0]):
        command, size = struct.unpack_from("<2I", binary, offset)
        if command == wanted:
            yield binary[offset : offset + size]
        offset += size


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
    assert struct.unpack_from("<2I", binary) == (0xFEEDFACF, machine)

    names = [it[struct.unpack_from("<I", it, 8)[0] :] for it in load_commands(binary, LOAD_DYLIB)]
    libraries = {it.rstrip(b"\0").decode() for it in names}
    assert "/System/Library/Frameworks/Security.framework/Versions/A/Security" in libraries
    assert all(it.startswith(("/usr/lib/", "/System/Library/Frameworks/")) for it in libraries), libraries


def test_the_signature_that_an_arm_mac_demands_fits_every_page(dist, tmp_path):
    binary = unpacked(TARGETS["aarch64-apple-darwin"], dist, tmp_path).read_bytes()
    (command,) = load_commands(binary, CODE_SIGNATURE)
    (start,) = struct.unpack_from("<I", command, 8)
    directory = binary[start + struct.unpack_from(">I", binary, start + 16)[0] :]

    hashes, _, _, _, limit, _, _, _, shift = struct.unpack_from(">5I4B", directory, 16)
    pages = (binary[it : min(it + (1 << shift), limit)] for it in range(0, limit, 1 << shift))
    assert limit == start
    assert directory[hashes:].startswith(b"".join(hashlib.sha256(it).digest() for it in pages))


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
