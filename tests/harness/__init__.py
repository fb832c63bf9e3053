"""Real browsers, a real MCP client, and the user's own hands, for the tests."""

import time


def eventually(condition, timeout=10):
    """The condition's first truthy value. For what sends the test no event."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < timeout, "the condition never held"
        time.sleep(min(0.02 + waited / 10, 0.1))  # A check may be a whole call, so a long wait makes fewer.
    return value
