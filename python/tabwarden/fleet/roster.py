"""The nodes that a gateway knows, and the choice of one for a new tab. This module does no I/O."""

import random
import time
from dataclasses import dataclass, field
from typing import Any

from tabwarden.errors import TabwardenError
from tabwarden.fleet.messages import Announcement, Offer
from tabwarden.fleet.names import folded, node_number

FORGET_S = 3600
MAX_NAMED = 20


@dataclass(eq=False)
class Member:
    name: str
    about: Announcement
    silence_s: float
    heard: float = 0
    """When its last message arrived, on the gateway's monotonic clock."""
    clock: float = 0
    """The time on the node's clock in that message."""
    gone: str | None = None
    """Why it can't be reached, if that is known."""
    load: int = 0
    opening: int = 0
    """How many tabs this gateway is opening there now."""

    @property
    def down_reason(self) -> str | None:
        silent_s = time.monotonic() - self.heard
        return self.gone or (f"has been silent for {silent_s:.0f} s" if silent_s > self.silence_s else None)

    def report_load(self, tabs: int) -> None:
        """Updates the load from the node's count, which may or may not include the tabs being opened."""
        self.load = min(max(self.load, tabs), tabs + self.opening)

    def describe(self) -> dict[str, Any]:
        state = "down" if self.down_reason else "draining" if self.about.draining else "up"
        if state == "up" and self.about.disk_problem:
            state = "degraded"
        cause = self.down_reason or (
            self.about.disk_problem and f"can't write to its data directory: {self.about.disk_problem}"
        )
        return {
            "node": self.name,
            "state": state,
            **({"cause": cause} if cause else {}),
            "labels": self.about.labels,
            "tabs": self.load,
            "version": self.about.version,
            "browsers": [
                offer.model_dump(exclude=None if offer.identities else {"identities"}) for offer in self.about.browsers
            ],
        }


@dataclass(frozen=True)
class Requirements:
    node: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    browser: str | None = None
    identity: str | None = None
    token: str | None = None

    def offers_of(self, member: Member) -> list[Offer]:
        """The node's browsers that match. `browser` is matched by name first, and then by platform."""
        about, wanted = member.about, folded(self.browser or "")
        if self.node and folded(self.node) != member.name:
            return []
        if any(about.labels.get(folded(key)) != folded(value) for key, value in self.labels.items()):
            return []
        named = [offer for offer in about.browsers if not wanted or folded(offer.name) == wanted]
        kind = {"chrome": "chromium"}.get(wanted, wanted)
        return named or [offer for offer in about.browsers if offer.platform == kind]

    def __str__(self) -> str:
        parts = {"node": self.node, **self.labels, "browser": self.browser}
        return ", ".join(f"{key[:100]}={value[:100]}" for key, value in parts.items() if value) or "a new tab"


class Roster:
    def __init__(self, silence_s: float) -> None:
        self._silence_s = silence_s
        self._by_number: dict[int, Member] = {}
        self.members: dict[str, Member] = {}
        self.foreign: dict[str, int] = {}
        """Nodes that speak another version of the wire."""

    def numbered(self, number: int) -> Member | None:
        return self._by_number.get(number)

    def colliding_node(self, name: str) -> Member | None:
        """A live node with a different name that hashes to the same number."""
        holder = self._by_number.get(node_number(name))
        return holder if holder and holder.name != name and not holder.down_reason else None

    def enter(self, name: str, about: Announcement) -> Member:
        member = self.members.get(name) or Member(name, about, self._silence_s)
        if (holder := self._by_number.get(node_number(name))) and holder is not member:
            self._forget(holder)
        self.members[name] = self._by_number[node_number(name)] = member
        self.foreign.pop(name, None)
        member.about, member.gone = about, None
        member.report_load(about.load)
        return member

    def _forget(self, member: Member) -> None:
        member.gone = member.down_reason or "has left the fleet"
        del self.members[member.name], self._by_number[node_number(member.name)]

    def remove_expired(self) -> None:
        oldest = time.monotonic() - FORGET_S
        for member in [member for member in self.members.values() if member.heard < oldest]:
            self._forget(member)

    def choose(self, needs: Requirements, avoid: set[str]) -> tuple[Member, list[Offer]] | None:
        """The least loaded node that matches. Ties are broken at random, or all gateways would pick the same node."""
        best, best_rank = None, (True, float("inf"))
        for member in self.members.values():
            rank = (False, member.load + random.random())
            if rank >= best_rank or member.about.draining or member.name in avoid or member.down_reason:
                continue
            offers = needs.offers_of(member)
            rank = (bool(member.about.disk_problem) or not any(offer.ready for offer in offers), rank[1])
            if offers and rank < best_rank:
                best, best_rank = (member, offers), rank
        return best

    def no_node_error(self, needs: Requirements) -> TabwardenError:
        fitting = [member for member in self.members.values() if needs.offers_of(member)]
        causes = [f"{member.name} {member.down_reason or 'is draining'}" for member in fitting]
        causes += [f"{name} speaks version {version} of the wire: upgrade" for name, version in self.foreign.items()]
        if causes:
            return TabwardenError(
                f"No node can take {needs}: {'; '.join(causes[:MAX_NAMED])}. See safari_list_browsers."
            )
        if self.members:
            names = ", ".join(sorted(self.members)[:MAX_NAMED])
            return TabwardenError(f"No node fits {needs}. Nodes: {names}. safari_list_browsers shows what each has.")
        return TabwardenError("The fleet has no node. Start one: `tabwarden node --nats URL --name NAME`.")

    def describe(self) -> list[dict[str, Any]]:
        foreign = [
            {"node": name, "state": "down", "cause": f"speaks version {version} of the wire", "browsers": []}
            for name, version in self.foreign.items()
        ]
        return [self.members[name].describe() for name in sorted(self.members)] + foreign
