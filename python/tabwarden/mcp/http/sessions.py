"""The sessions of an HTTP server, and whether their clients are still there."""

import asyncio
import hmac
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tabwarden.mcp.back_channel import BackChannel
from tabwarden.mcp.http.replies import Rejection
from tabwarden.mcp.http.settings import HttpSettings
from tabwarden.mcp.server import MAX_CLIENT_NAME, ToolRunner

MAX_SESSIONS = 10_000
SESSION_NOT_FOUND = -32001


@dataclass(frozen=True, slots=True)
class HttpSession:
    id: str
    """The id is safe to show: unlike `Mcp-Session-Id`, it grants no access."""
    token: str | None
    """The name of its bearer token."""
    stateless: bool
    """All stateless clients with one token have one session, since they can't be told apart."""
    client_name: str = ""
    """From `initialize`. A stateless client names itself in each request."""
    takes_forms: bool = False


RunnerOf = Callable[[HttpSession], ToolRunner]


@dataclass(eq=False)
class Presence:
    last_seen: float = field(default_factory=time.monotonic)
    open_requests: int = 0
    calls: dict[asyncio.Task[Any], str | int] = field(default_factory=dict)
    back_channel: BackChannel = field(default_factory=BackChannel)

    def __enter__(self) -> "Presence":
        self.open_requests += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.open_requests -= 1
        self.last_seen = time.monotonic()

    def cancel(self, request_id: object) -> None:
        for call, running in self.calls.items():
            if running == request_id:
                call.cancel()


class HttpSessions:
    """Session ids are signed and need no stored state, so they stay valid after idling or a hub restart."""

    def __init__(self, settings: HttpSettings, on_end: Callable[[str], Awaitable[None]]) -> None:
        self._prefix = f"{settings['id']}/"
        self._key = bytes.fromhex(settings["session_key"])
        self._idle_s = settings["idle_s"]
        self._on_end = on_end
        self._present: dict[str, Presence] = {}
        self._deleted: dict[str, None] = {}

    def _sign(self, claims: str, token: str | None) -> str:
        return hmac.digest(self._key, f"{claims} {token or ''}".encode(), "sha256")[:16].hex()

    def new_id(self, token: str | None, client_name: str, *, takes_forms: bool = False) -> str:
        """An `Mcp-Session-Id`, which carries what the client has declared so that no hub has to keep it."""
        claims = f"{secrets.token_hex(6)}-{client_name[:MAX_CLIENT_NAME].encode().hex()}{'-forms' * takes_forms}"
        return f"{claims}.{self._sign(claims, token)}"

    def find(self, signed_id: str, token: str | None) -> HttpSession:
        claims, _, signature = signed_id.partition(".")
        name, _, declared = claims.partition("-")
        client_name, _, forms = declared.partition("-")
        is_ours = hmac.compare_digest(signature.encode(), self._sign(claims, token).encode())
        if not is_ours or self._prefix + name in self._deleted:
            raise Rejection(404, "Session not found. Initialize a new one.", SESSION_NOT_FOUND)
        return HttpSession(
            self._prefix + name,
            token,
            stateless=False,
            client_name=bytes.fromhex(client_name).decode(),
            takes_forms=bool(forms),
        )

    def stateless(self, token: str | None) -> HttpSession:
        return HttpSession(f"{self._prefix}stateless:{token or ''}", token, stateless=True)

    def presence(self, session_id: str) -> Presence:
        if session_id not in self._present:
            if len(self._present) >= MAX_SESSIONS:
                raise Rejection(503, f"The limit is {MAX_SESSIONS} sessions. End one with DELETE, or try later.")
            self._present[session_id] = Presence()
        return self._present[session_id]

    async def delete(self, session_id: str) -> None:
        self._deleted[session_id] = None
        if len(self._deleted) > MAX_SESSIONS:
            del self._deleted[next(iter(self._deleted))]
        await self._end(session_id)

    async def end_idle(self) -> None:
        for session_id, presence in list(self._present.items()):
            if not presence.open_requests and 0 < self._idle_s <= time.monotonic() - presence.last_seen:
                await self._end(session_id)

    async def end_all(self) -> None:
        for session_id in list(self._present):
            await self._end(session_id)

    async def _end(self, session_id: str) -> None:
        if presence := self._present.pop(session_id, None):
            for call in presence.calls:
                call.cancel()
            await self._on_end(session_id)
