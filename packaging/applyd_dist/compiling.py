"""Cross-compiling with zig as the linker. The standard library is built from source, since no registry has all five."""

import json
import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

from . import crates
from .project import ROOT
from .targets import OLDEST_MACOS, Target

_FRAMEWORKS = {"core-foundation-sys": "CoreFoundation", "security-framework-sys": "Security"}
_DECLARATION = re.compile(r"\bpub (?:fn|static(?: mut)?) (\w+)\s*[(:]")

# What zig links in, by its licence's file.
_RUNTIMES = {
    "linux": {"musl": "libc/musl/COPYRIGHT", "libunwind": "libunwind/LICENSE.TXT"},
    "windows": {"mingw-w64": "libc/mingw/COPYING", "libunwind": "libunwind/LICENSE.TXT"},
    "darwin": {},
}


def compile_for(targets: list[Target], folder: Path) -> dict[Target, Path]:
    """`folder` is cargo's. All targets go into one run, since each ends in a long step on one core."""
    environment = os.environ | {"RUSTC_BOOTSTRAP": "1", "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    for target in targets:
        name = target.triple.upper().replace("-", "_")
        environment[f"CARGO_TARGET_{name}_RUSTFLAGS"] = " ".join(_flags(target, folder))

    command = ["cargo", "zigbuild", "--release", "--locked", "-p", "applyd", "-Zbuild-std=std,panic_unwind"]
    command += [f"--target-dir={folder}", *(f"--target={it.triple}" for it in targets)]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    return {it: folder / it.triple / "release" / it.program for it in targets}


def runtime_licenses(target: Target) -> dict[str, str]:
    zig = find_spec("ziglang")
    if zig is None or zig.origin is None:
        raise SystemExit("The package ziglang is not installed: run `make dist`.")

    library = Path(zig.origin).parent / "lib"
    return {name: (library / file).read_text() for name, file in _RUNTIMES[target.system].items()}


def _flags(target: Target, folder: Path) -> list[str]:
    # A panic's message names its source file, which should not say whose machine built it.
    flags = [f"--remap-path-prefix={Path.home()}=~", f"--remap-path-prefix={ROOT}=."]

    if target.system == "linux":
        flags.append("-Clink-self-contained=no")
    if target.system == "darwin":
        _write_stubs(target, folder / "frameworks")
        flags.append(f"-Lframework={folder / 'frameworks'}")
    return flags


def _write_stubs(target: Target, folder: Path) -> None:
    """Stands in for Apple's SDK, of which the linker needs only to know which framework has which symbol."""
    for crate in crates.linked_into(target):
        if framework := _FRAMEWORKS.get(crate.name):
            source = "\n".join(file.read_text() for file in sorted(crate.folder.glob("src/**/*.rs")))
            symbols = sorted({f"_{name}" for name in _DECLARATION.findall(source)})

            stub = folder / f"{framework}.framework" / f"{framework}.tbd"
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.write_text(_stub(framework, symbols))


def _stub(framework: str, symbols: list[str]) -> str:
    return f"""--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '/System/Library/Frameworks/{framework}.framework/Versions/A/{framework}'
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: {json.dumps(symbols).replace('"', "")}
...
"""
