"""Times several things in short alternating turns, so that a slow spell of the machine falls on all alike."""

import itertools
import statistics
import time
from collections.abc import Callable, Mapping

TURNS = 8
TURN_S = 0.25

Stopwatch = Callable[[], float]
"""Does its thing once, and returns the seconds that it took."""


def timed(action: Callable[[int], object]) -> Stopwatch:
    """The action gets the number of its run."""
    numbers = itertools.count()

    def stopwatch() -> float:
        start = time.perf_counter()
        action(next(numbers))
        return time.perf_counter() - start

    return stopwatch


def medians_ms(stopwatches: Mapping[str, Stopwatch], turns: int = TURNS) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in stopwatches}
    for _, (name, stopwatch) in itertools.product(range(turns), stopwatches.items()):
        end = time.perf_counter() + TURN_S
        times[name].append(stopwatch())
        while time.perf_counter() < end:
            times[name].append(stopwatch())
    return {name: statistics.median(seconds) * 1000 for name, seconds in times.items()}


def settle() -> None:
    """A browser is busy with its own start, and with new tabs, for a while."""
    time.sleep(2)
