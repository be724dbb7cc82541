"""Finds the applyd program, for spawn and the test support alike."""

import csv
import os
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

_NAME = "applyd.exe" if sys.platform == "win32" else "applyd"
_CURE = "install a wheel that carries it, or put applyd on PATH, or its path in APPLYD_BIN"


def find_binary() -> str:
    """APPLYD_BIN, then the one that the wheel carries, then PATH. Raises FileNotFoundError."""
    if given := os.environ.get("APPLYD_BIN"):
        if found := shutil.which(given):
            return found
        raise FileNotFoundError(f"cannot find the program {given!r}, which APPLYD_BIN names: unset that and {_CURE}")

    # Folder by folder, since `which` would try the working directory first on Windows.
    on_path = [Path(folder, _NAME).absolute() for folder in os.get_exec_path() if folder]
    for path in (*_from_wheel(), *on_path):
        if found := shutil.which(str(path)):
            return found
    raise FileNotFoundError(f"cannot find the program applyd: {_CURE}")


def _from_wheel() -> Iterator[Path]:
    """The installer's record says where the scripts went, whether or not the environment is activated."""
    site = Path(__file__).parents[1]
    for distribution in distributions(name="applyd", path=[str(site)]):
        for row in csv.reader((distribution.read_text("RECORD") or "").splitlines()):
            if row and (recorded := Path(row[0])).name == _NAME:
                # `pip install --target` moves the scripts folder beside the package, after it wrote the record.
                yield site / recorded.parent.name / _NAME
                yield site / recorded
