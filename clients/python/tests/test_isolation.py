"""The fixture keeps an operator's own client off its user's cluster."""

import subprocess
import sys
from pathlib import Path


def test_no_library_reaches_the_cluster_of_the_developer(tmp_path: Path) -> None:
    """In a process of its own, since what matters is what the libraries see when they are imported."""
    scenarios = Path(__file__).with_name("beside_a_decoy.py")
    subprocess.run([sys.executable, "-m", "pytest", "--quiet", f"--basetemp={tmp_path}", scenarios], check=True)
