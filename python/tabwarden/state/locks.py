from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_S = 0.01


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Holds a lock between processes, which the system frees if the holder dies. Yields its descriptor."""
    from filelock import lock_descriptor  # Slow to import, and a relay that finds its hub takes no lock.

    with path.open("a") as file:
        lock_descriptor(file.fileno(), poll_interval=POLL_S)
        yield file.fileno()


def is_locked(path: Path) -> bool:
    from filelock import lock_descriptor

    try:
        with path.open() as file:
            return not lock_descriptor(file.fileno(), blocking=False)
    except FileNotFoundError:
        return False
