"""One platform's binary, with the papers that go wherever it does."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import crates
from .crates import Crate
from .project import ROOT, VERSION
from .targets import Target

SBOM = "sbom.cdx.json"

_LICENSE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)([-_.].*)?", re.IGNORECASE)
_RULE = "=" * 79


@dataclass(frozen=True)
class Build:
    target: Target
    binary: bytes
    papers: dict[str, bytes]

    @staticmethod
    def of(target: Target, binary: Path, runtime_licenses: dict[str, str]) -> "Build":
        linked = crates.linked_into(target)
        papers = {name: (ROOT / name).read_bytes() for name in ["LICENSE", "NOTICE"]}
        papers["THIRD-PARTY-NOTICES"] = _notices(linked, runtime_licenses).encode()
        papers[SBOM] = _sbom(target, linked, list(runtime_licenses)).encode()

        return Build(target, binary.read_bytes(), papers)


def _notices(linked: list[Crate], runtime_licenses: dict[str, str]) -> str:
    holders = defaultdict(list, {text.strip(): [name] for name, text in runtime_licenses.items()})
    for crate in linked:
        files = sorted(it for it in crate.folder.rglob("*") if _is_license(it))
        for text in dict.fromkeys(it.read_text(errors="replace").strip() for it in files):
            holders[text].append(f"{crate.name} {crate.version}")

    parts = ["applyd contains Rust's standard library (MIT OR Apache-2.0), and these crates:", ""]
    parts += [f"  {it.name} {it.version}: {it.license}" for it in linked]
    for text, names in holders.items():
        parts += ["", _RULE, ", ".join(names), _RULE, "", text]
    return "\n".join(parts) + "\n"


def _is_license(file: Path) -> bool:
    return file.is_file() and file.suffix != ".rs" and _LICENSE_FILE.fullmatch(file.name) is not None


def _sbom(target: Target, linked: list[Crate], runtimes: list[str]) -> str:
    components: list[dict[str, object]] = [
        {
            "type": "library",
            "name": it.name,
            "version": it.version,
            "purl": f"pkg:cargo/{it.name}@{it.version.replace('+', '%2B')}",
            "licenses": [{"expression": it.license}],
            "hashes": [{"alg": "SHA-256", "content": it.sha256}],
        }
        for it in linked
    ]
    components += [{"type": "library", "name": name} for name in ["rust-std", *runtimes]]

    subject = {"type": "application", "name": "applyd", "version": VERSION, "description": target.triple}
    head = {"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1, "metadata": {"component": subject}}
    return json.dumps(head | {"components": components}, indent=1) + "\n"
