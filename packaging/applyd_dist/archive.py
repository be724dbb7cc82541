"""The binary by itself, for the command line."""

from .build import SBOM, Build
from .containers import Files, gzipped, tarred, within, zipped
from .project import VERSION


def pack(builds: list[Build]) -> Files:
    packed = {}

    for build in builds:
        name = f"applyd-{VERSION}-{build.target.triple}"
        files = within(name, {build.target.program: build.binary} | build.papers)

        packed[f"{name}.cdx.json"] = build.papers[SBOM]
        if build.target.system == "windows":
            packed[f"{name}.zip"] = zipped(files)
        else:
            packed[f"{name}.tar.gz"] = gzipped(tarred(files))
    return packed
