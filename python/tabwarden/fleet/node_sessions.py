"""The sessions that gateways have on a node."""

import socket
import time

from tabwarden.errors import Refusal
from tabwarden.fleet.connection import silence_limit
from tabwarden.fleet.messages import SessionInfo
from tabwarden.guard.guard import Guard
from tabwarden.hub.sessions import Session
from tabwarden.hub.tabs import Tab
from tabwarden.options import ClientOptions

PREFIX = "fleet-"
# Without NATS a node can't tell which sessions are alive. It keeps their tabs for this long.
OUTAGE_S = 3600


class NodeSessions:
    def __init__(self, guard: Guard, options: ClientOptions) -> None:
        self._guard = guard
        self._hub = guard.hub
        self._options = options
        self.is_remote = options.get("remote", False)
        """Whether other machines can reach the node's NATS server, and so could be any of its callers."""
        self._silence_s = silence_limit()
        self._heard: dict[str, float] = {}
        self._next_owners: dict[Tab, tuple[str, str]] = {}
        for tab in self.tabs():
            self._note(str(tab.owner))

    def tabs(self) -> list[Tab]:
        return [tab for tab in self._hub.tabs.all() if not tab.shared and (tab.owner or "").startswith(PREFIX)]

    def _note(self, session_id: str) -> None:
        self._heard[session_id] = time.monotonic()
        self._hub.awaited.add(session_id)

    def session(self, about: SessionInfo) -> Session:
        session_id, own = PREFIX + about.session, self._options
        self._note(session_id)
        if not (session := self._hub.sessions.get(session_id)):
            options: ClientOptions = {
                **own,
                "remote": self.is_remote or about.remote or about.machine not in (None, socket.gethostname()),
                "max_tabs": min(about.max_tabs, own["max_tabs"]),
                "screenshot_max_width": about.screenshot_max_width or own["screenshot_max_width"],
            }
            session = self._guard.open_session(session_id, options, stateless=about.stateless, token=about.token)
        session.policy.narrow(ask=about.ask, fence=about.fence)
        return session

    def note_use(self, session: Session, receipt: str | None) -> None:
        """Lets a session inherit a tab that it uses, once the owner has timed out, as after a gateway restart."""
        if receipt and (tab := self._inheritable(receipt)) and tab.owner != session.id:
            self._next_owners[tab] = session.id, receipt

    def _inheritable(self, receipt: str) -> Tab | None:
        try:
            grant = self._guard.gate.authenticate(receipt)
        except Refusal:
            return None
        return grant.tab if grant.has_owner_rights else None

    async def update(self, present: list[str], ended: list[str]) -> None:
        for name in present:
            self._note(PREFIX + name)
        for name in ended:
            await self._end(PREFIX + name)

    def reset_timeouts(self) -> None:
        """Gives every session a full timeout again, after a NATS outage."""
        self._heard = dict.fromkeys(self._heard, time.monotonic())

    async def end_silent(self) -> None:
        oldest = time.monotonic() - self._silence_s
        for session_id in [session_id for session_id, heard in self._heard.items() if heard < oldest]:
            await self._end(session_id)
        self._next_owners = {
            tab: next_owner for tab, next_owner in self._next_owners.items() if self._hub.tabs.get(tab.id)
        }

    async def end_all(self) -> None:
        for session_id in list(self._heard):
            await self._end(session_id)

    async def _end(self, session_id: str) -> None:
        """Ends a session, which starts the hub's grace period for its tabs."""
        self._heard.pop(session_id, None)
        self._hub.awaited.discard(session_id)
        for tab, (next_owner, receipt) in self._next_owners.items():
            # The receipt may have been revoked since.
            if tab.owner == session_id and next_owner in self._heard and self._inheritable(receipt):
                tab.owner = next_owner
                self._hub.tabs.save()
        if session := self._hub.sessions.get(session_id):
            await self._guard.close_session(session)
