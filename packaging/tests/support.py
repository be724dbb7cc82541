import os
import shutil
import subprocess
import time
from pathlib import Path

from applyd_dist.project import VERSION

HERE = Path(__file__).parent
TOOLS = Path(os.environ.get("APPLYD_TOOLS", HERE.parents[1] / ".tools"))


def run(*command, **options):
    """Its standard output. It has to succeed."""
    ended = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert ended.returncode == 0, f"{command} exited with {ended.returncode}:\n{ended.stdout}\n{ended.stderr}"
    return ended.stdout


def eventually(what, holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, f"never: {what}"
        time.sleep(0.1)


def project(name, tmp_path):
    """A copy of a user's project, outside the checkout."""
    return Path(shutil.copytree(HERE / "users" / name, tmp_path / name))


def wheel_of(target, dist):
    return dist / f"applyd-{VERSION}-py3-none-{'.'.join(target.wheel_tags)}.whl"


def unpacked(target, dist, folder):
    """The binary of a platform's archive."""
    name = f"applyd-{VERSION}-{target.triple}"
    shutil.unpack_archive(dist / (f"{name}.zip" if target.system == "windows" else f"{name}.tar.gz"), folder)
    return folder / name / target.program
