"""Chooses the node for a tab that has an identity. This module does no I/O."""

import hashlib

from tabwarden.errors import TabwardenError
from tabwarden.fleet.messages import Offer
from tabwarden.fleet.roster import MAX_NAMED, Member, Requirements, Roster
from tabwarden.identities.storage import identity_key


def choose_for(
    roster: Roster, needs: Requirements, key: str, avoid: set[str], last: str | None = None
) -> tuple[Member, list[Offer]] | None:
    """Chooses a node that holds the identity, if any does. `last` is the node on which the session last used it.

    A new identity is placed by a hash of `key` instead of by load, so that concurrent gateways agree.
    """
    holders, held = _holders(roster, needs)
    fitting = [
        (member, offers)
        for member in holders or roster.members.values()
        if not (member.down_reason or member.about.draining or member.name in avoid)
        if (offers := [offer for offer in needs.offers_of(member) if _suits(offer, held)])
    ]

    def rank(choice: tuple[Member, list[Offer]]) -> tuple[bool, bytes]:
        return choice[0].name == last, hashlib.sha256(f"{key} {choice[0].name}".encode()).digest()

    return max(fitting, key=rank, default=None)


def _suits(offer: Offer, held: str | None) -> bool:
    return offer.identities is not None and (held is None or held in offer.identities)


def _holders(roster: Roster, needs: Requirements) -> tuple[list[Member], str | None]:
    """The nodes that hold the token's own identity, or else a shared identity of that name, and the key found."""
    for key in identity_key(needs.identity or "", needs.token), needs.identity:
        members = roster.members.values()
        if found := [each for each in members if any(_suits(offer, key) for offer in each.about.browsers)]:
            return found, key
    return [], None


def no_identity_node_error(roster: Roster, needs: Requirements) -> TabwardenError:
    if holders := _holders(roster, needs)[0]:
        causes = [
            f"{each.name} {each.down_reason or ('is draining' if each.about.draining else f'does not fit {needs}')}"
            for each in holders[:MAX_NAMED]
        ]
        return TabwardenError(
            f"No tab was opened, since the node that holds the identity {needs.identity!r} can't take it: "
            f"{'; '.join(causes)}. Try again when it can, or log in anew as an identity of another name."
        )
    offers = [offer for member in roster.members.values() for offer in needs.offers_of(member)]
    if offers and all(offer.identities is None for offer in offers):
        return TabwardenError(
            f"No node that fits {needs} can keep identities apart, so no tab was opened. That takes this version of "
            "Tabwarden, with Firefox or `--launch chromium`. In Safari and Chrome, pair a profile for each login."
        )
    return roster.no_node_error(needs)
