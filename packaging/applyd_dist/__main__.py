"""Fills a folder with every package. `make dist` runs this."""

import argparse
import hashlib
from pathlib import Path

from . import archive, image, maven, nuget, wheel
from .build import Build
from .compiling import compile_for, runtime_licenses
from .containers import Files
from .project import VERSION, other_versions
from .targets import TARGETS


def write(files: Files, folder: Path) -> None:
    """Removes the packages that an earlier run has left there, and nothing else."""
    for pattern in ["applyd-*", "Applyd.Binary.*", "maven/io/applyd/*/*/*"]:
        for file in filter(Path.is_file, folder.glob(pattern)):
            file.unlink()

    sums = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    for name, content in ({"SHA256SUMS": "".join(sums).encode()} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--target-dir", type=Path, required=True, help="cargo's")
    parser.add_argument("--tag", help="the release's, which has to be v and the version")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="the default is all: " + " ".join(TARGETS))
    options = parser.parse_args()

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {', '.join(sorted(unknown))}; there are {', '.join(TARGETS)}")
    if files := other_versions():
        parser.error(f"the version in {', '.join(files)} is not {VERSION}, that of Cargo.toml")
    if options.tag and options.tag != f"v{VERSION}":
        parser.error(f"the tag is not v{VERSION}, by the version in Cargo.toml")

    binaries = compile_for([TARGETS[it] for it in options.targets or TARGETS], options.target_dir)
    builds = [Build.of(target, binary, runtime_licenses(target)) for target, binary in binaries.items()]

    packed: Files = {}
    for pack in [archive.pack, wheel.pack, maven.pack, nuget.pack, image.pack]:
        packed |= pack(builds)
    write(packed, options.out)


if __name__ == "__main__":
    main()
