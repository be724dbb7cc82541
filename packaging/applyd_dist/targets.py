"""The platforms, in the words of each kind of package."""

from dataclasses import dataclass

OLDEST_MACOS = "11.0"


@dataclass(frozen=True)
class Target:
    triple: str
    wheel_tags: tuple[str, ...]
    maven_classifier: str
    nuget_runtime: str
    image_architecture: str | None = None

    @property
    def system(self) -> str:
        """linux, windows or darwin."""
        return self.triple.split("-")[2]

    @property
    def program(self) -> str:
        return "applyd.exe" if self.system == "windows" else "applyd"


def _linux(machine: str) -> tuple[str, ...]:
    """A static binary runs with any C library."""
    return f"manylinux_2_17_{machine}", f"musllinux_1_1_{machine}"


_MACOS = "macosx_" + OLDEST_MACOS.replace(".", "_")

TARGETS = {
    target.triple: target
    for target in [
        Target("x86_64-unknown-linux-musl", _linux("x86_64"), "linux-x86_64", "linux-x64", "amd64"),
        Target("aarch64-unknown-linux-musl", _linux("aarch64"), "linux-aarch_64", "linux-arm64", "arm64"),
        Target("x86_64-pc-windows-gnu", ("win_amd64",), "windows-x86_64", "win-x64"),
        Target("x86_64-apple-darwin", (f"{_MACOS}_x86_64",), "osx-x86_64", "osx-x64"),
        Target("aarch64-apple-darwin", (f"{_MACOS}_arm64",), "osx-aarch_64", "osx-arm64"),
    ]
}
