"""The origin that each caller expects of a tab's frames. Nothing that another caller does changes it."""

from dataclasses import dataclass, field

from tabwarden.core import Origin

MAX_FRAMES = 2000  # Browsers allow a page 1,000.
MAX_VIEWERS = 256

Viewer = tuple[str, str]
"""A session's id, and the receipt that it used: agents can share either one."""


@dataclass
class _SeenOrigins:
    first: Origin
    has_moved: bool = False
    by_viewer: dict[Viewer, Origin] = field(default_factory=dict)
    """The most recent viewer is last."""


class FrameOrigins:
    def __init__(self, *, is_complete: bool = True) -> None:
        self._frames: dict[int, _SeenOrigins] = {}
        self._is_complete = is_complete
        """False if an earlier hub has shown frames to callers, or if frames were dropped at the limit."""
        self._listed_for: set[str] = set()

    def see(self, viewer: Viewer, frame: int, origin: Origin) -> None:
        seen = self._frames.setdefault(frame, _SeenOrigins(origin))
        seen.has_moved |= origin != seen.first
        seen.by_viewer.pop(viewer, None)
        seen.by_viewer[viewer] = origin
        if len(seen.by_viewer) > MAX_VIEWERS:
            del seen.by_viewer[next(iter(seen.by_viewer))]
        if len(self._frames) > MAX_FRAMES:
            del self._frames[next(iter(self._frames))]
            self._is_complete, self._listed_for = False, set()

    def see_all(self, viewer: Viewer, origins: dict[int, Origin]) -> None:
        for frame, origin in origins.items():
            self.see(viewer, frame, origin)
        if not self._is_complete and len(self._listed_for) < MAX_VIEWERS:
            self._listed_for.add(viewer[1])

    def expected(self, viewer: Viewer, frame: int, present: Origin) -> Origin | None:
        """Returns the origin at which the viewer last saw the frame, or None if that is unknown."""
        seen = self._frames.get(frame) or _SeenOrigins(present)
        if viewer in seen.by_viewer:
            return seen.by_viewer[viewer]
        # A client that opens a session for each call, or has restarted, goes on from what its receipt last saw.
        for (_, receipt), origin in reversed(seen.by_viewer.items()):
            if receipt == viewer[1]:
                return origin
        is_known = self._is_complete or viewer[1] in self._listed_for
        return present if is_known and not seen.has_moved and seen.first == present else None
