"""The origin that each caller expects of a tab's frames. Nothing that another caller does changes it."""

from dataclasses import dataclass, field

from tabwarden.core import Origin

MAX_FRAMES = 2000  # Browsers allow a page 1,000.
MAX_VIEWERS = 256

Viewer = tuple[str, str]
"""A session's id, and the receipt that it used: agents can share either one."""


@dataclass
class _Sightings:
    first: Origin
    has_moved: bool = False
    by_viewer: dict[Viewer, Origin] = field(default_factory=dict)
    """The latest is last."""


class FrameOrigins:
    def __init__(self, *, is_whole: bool = True) -> None:
        self._frames: dict[int, _Sightings] = {}
        self._is_whole = is_whole
        """Not where a hub before this one has shown frames to callers, or some were dropped at the limit."""
        self._listed_for: set[str] = set()

    def see(self, viewer: Viewer, frame: int, origin: Origin) -> None:
        sightings = self._frames.setdefault(frame, _Sightings(origin))
        sightings.has_moved |= origin != sightings.first
        sightings.by_viewer.pop(viewer, None)
        sightings.by_viewer[viewer] = origin
        if len(sightings.by_viewer) > MAX_VIEWERS:
            del sightings.by_viewer[next(iter(sightings.by_viewer))]
        if len(self._frames) > MAX_FRAMES:
            del self._frames[next(iter(self._frames))]
            self._is_whole, self._listed_for = False, set()

    def see_all(self, viewer: Viewer, origins: dict[int, Origin]) -> None:
        for frame, origin in origins.items():
            self.see(viewer, frame, origin)
        if not self._is_whole and len(self._listed_for) < MAX_VIEWERS:
            self._listed_for.add(viewer[1])

    def expected(self, viewer: Viewer, frame: int, present: Origin) -> Origin | None:
        """None where it can't be known."""
        sightings = self._frames.get(frame) or _Sightings(present)
        if viewer in sightings.by_viewer:
            return sightings.by_viewer[viewer]
        # A client that opens a session for each call, or has restarted, goes on from what its receipt last saw.
        for (_, receipt), origin in reversed(sightings.by_viewer.items()):
            if receipt == viewer[1]:
                return origin
        is_known = self._is_whole or viewer[1] in self._listed_for
        return present if is_known and not sightings.has_moved and sightings.first == present else None
