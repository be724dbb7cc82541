"""The crates that a binary is made of."""

import json
import subprocess
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .project import ROOT
from .targets import Target


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    license: str
    sha256: str
    folder: Path


def _cargo(*arguments: str) -> str:
    return subprocess.run(
        ["cargo", *arguments, "--locked"], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


@cache
def _all() -> dict[tuple[str, str], Crate]:
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    sums = {(it["name"], it["version"]): it["checksum"] for it in locked if "checksum" in it}

    crates = {}
    for package in json.loads(_cargo("metadata", "--format-version=1"))["packages"]:
        if (key := (package["name"], package["version"])) in sums:
            # Old crates write a choice of licences with a slash.
            choice = " OR ".join(part.strip() for part in package["license"].split("/"))
            crates[key] = Crate(*key, choice, sums[key], Path(package["manifest_path"]).parent)
    return crates


def linked_into(target: Target) -> list[Crate]:
    """Those of others."""
    tree = _cargo("tree", "-p", "applyd", "-e", "normal,no-proc-macro", "--prefix=none", "--target", target.triple)
    named = {(name, version.removeprefix("v")) for name, version, *_ in map(str.split, tree.splitlines())}

    return sorted(crate for key, crate in _all().items() if key in named)
