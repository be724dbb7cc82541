"""The checkout, and the one version of all its parts."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
DESCRIPTION = "The applyd binary: server-side apply for Kubernetes operators"

# Each other place that has the version, as a pattern of its first mention.
_MENTIONS = {
    "clients/python/pyproject.toml": r'\nversion = "(.*)"',
    "clients/java/pom.xml": r"<version>(.*)</version>",
    "clients/dotnet/Directory.Build.props": r"<Version>(.*)</Version>",
    "deploy/helm/Chart.yaml": r"\nversion: (.*)\nappVersion: (.*)",
    "deploy/examples/helm/values.yaml": r"/applyd:(.*)",
    "deploy/examples/kustomize/kustomization.yaml": r"/applyd, newTag: (.*)}",
}


def other_versions(root: Path = ROOT) -> list[str]:
    """The files whose version is not that of Cargo.toml."""

    def agrees(file: str, pattern: str) -> bool:
        mention = re.search(pattern, (root / file).read_text())
        return mention is not None and set(mention.groups()) == {VERSION}

    return [file for file, pattern in _MENTIONS.items() if not agrees(file, pattern)]
