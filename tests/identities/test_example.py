import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/logins.py"


@pytest.mark.stress
def test_the_example_logs_eight_users_in_once(new_home, bank):
    command, home = [sys.executable, EXAMPLE, bank.form, bank.account], new_home()
    first, second = (subprocess.check_output(command, env=home.env, text=True).splitlines() for _ in range(2))
    users = [line.split()[0] for line in first]
    assert len(set(users)) == 8
    assert first == [f"{user} now sees the account of {user}" for user in users]
    assert second == [f"{user} was still logged in" for user in users]
