import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benches" / "soak.py"


@pytest.mark.timeout(300)
def test_a_short_soak_ends_with_nothing_wrong():
    command = [sys.executable, SOAK, "--agents", "6", "--commands", "1500", "--rounds", "1", "--seconds", "150"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "faults: " in run.stdout
