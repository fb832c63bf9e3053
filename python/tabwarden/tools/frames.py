"""Entering the frame that a call names."""

from tabwarden.core import Access, Origin, safe_url
from tabwarden.errors import TabwardenError
from tabwarden.tools.call import HeldTab

TOP = 0


async def enter_frame(held: HeldTab, wanted: int | str) -> None:
    """Points `held` at one frame's present origin. `wanted` is a frame's id, or part of its URL."""
    frames = await held.browser("frames.list")
    text = str(wanted).strip().lower()
    matches = [frame for frame in frames if str(frame["frameId"]) == text]
    if not matches and not isinstance(wanted, int):
        matches = [frame for frame in frames if text in (frame.get("url") or "").lower()]
    if len(matches) != 1:
        problem = f"{len(matches)} frames match {text!r}: narrow it" if matches else f"No frame matched {text!r}"
        known = ", ".join(f"{frame['frameId']} ({safe_url(frame.get('url'))})" for frame in (matches or frames)[:20])
        raise TabwardenError(f"{problem}. Frames: {known}")
    if (frame_id := matches[0]["frameId"]) != TOP:
        held.frame = await held.browser("frames.enter", id=frame_id)


async def require_access_to_frames(held: HeldTab, needed: Access) -> None:
    """Frames without a web URL hold only what their parent has put there."""
    if held.grant.policy.is_in_force:
        for frame in await held.browser("frames.list"):
            if (origin := Origin.parse(frame.get("url"))).kind == "web":
                held.call.entry.frame = origin
                held.grant.require_access(origin, needed)
        held.call.entry.frame = None
