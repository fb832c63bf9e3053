"""Real browsers, a real MCP client, and the user's own hands, for the tests."""

import time


def eventually(condition, timeout=10):
    """The condition's first truthy value. For what sends the test no event."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
