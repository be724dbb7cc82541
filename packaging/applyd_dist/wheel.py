"""The Python client with the binary among its scripts. Its own build knows nothing of this, and so needs no Rust."""

import base64
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

from .build import SBOM, Build
from .containers import Files, unzipped, zipped
from .project import ROOT, VERSION

_INFO = f"applyd-{VERSION}.dist-info"


def pack(builds: list[Build]) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
        subprocess.run(command, cwd=ROOT / "clients/python", check=True, stdout=subprocess.DEVNULL)
        (pure,) = Path(folder).iterdir()
        packed = {pure.name: pure.read_bytes()}

    client = unzipped(packed[pure.name])
    for build in builds:
        name = f"applyd-{VERSION}-py3-none-{'.'.join(build.target.wheel_tags)}.whl"
        packed[name] = zipped(_with_binary(client, build))
    return packed


def _with_binary(client: Files, build: Build) -> Files:
    files = {f"applyd-{VERSION}.data/scripts/{build.target.program}": build.binary} | client
    for name, content in build.papers.items():
        files[f"{_INFO}/{'sboms' if name == SBOM else 'licenses'}/{name}"] = content

    lines = ["Wheel-Version: 1.0", "Generator: applyd_dist", "Root-Is-Purelib: false"]
    lines += [f"Tag: py3-none-{tag}" for tag in build.target.wheel_tags]
    files[f"{_INFO}/WHEEL"] = "\n".join([*lines, ""]).encode()

    record = f"{_INFO}/RECORD"
    del files[record]
    rows = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    return files | {record: "\n".join([*rows, f"{record},,", ""]).encode()}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
