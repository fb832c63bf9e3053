"""Timeouts that are nearly always cancelled. They share one timer, since the event loop's own are dear to set."""

import asyncio
import math
import time
from collections.abc import Callable

Alarm = Callable[[], object]


class Alarms:
    def __init__(self) -> None:
        self._times: dict[Alarm, float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._next = math.inf

    def set(self, alarm: Alarm, seconds: float) -> None:
        at = self._times[alarm] = time.monotonic() + seconds
        if at < self._next:
            self._wake_at(at)

    def cancel(self, alarm: Alarm) -> None:
        self._times.pop(alarm, None)

    def _wake_at(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._next = at
        self._timer = asyncio.get_running_loop().call_later(at - time.monotonic(), self._ring)

    def _ring(self) -> None:
        now, self._next = time.monotonic(), math.inf
        due = [alarm for alarm, at in self._times.items() if at <= now]
        for alarm in due:
            del self._times[alarm]
        if self._times:
            self._wake_at(min(self._times.values()))
        for alarm in due:
            alarm()
