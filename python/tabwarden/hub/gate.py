"""The first gate: every receipt is minted here, and every one presented is judged here, by the Rust core."""

from dataclasses import dataclass

from tabwarden.core import Claims, Guard, InvalidReceipt, Origin, Rights, Verdict
from tabwarden.hub import refusals
from tabwarden.hub.sessions import Session
from tabwarden.hub.tabs import Tab, Tabs


@dataclass(frozen=True, slots=True)
class Grant:
    """An authentic receipt for a live tab."""

    receipt: str
    claims: Claims
    tab: Tab

    @property
    def is_delegated(self) -> bool:
        """Only delegated receipts expire."""
        return self.claims.expiry is not None

    @property
    def verdict(self) -> Verdict:
        """On the origin last reported for the tab."""
        return self.claims.check(self.tab.origin)

    def require(self, right: Rights) -> None:
        if not self.claims.rights & right.value:
            is_users = right is Rights.CLOSE and self.tab.shared
            raise refusals.users_tab(self.tab) if is_users else refusals.lacks_right(right)

    def require_origin(self) -> None:
        if (verdict := self.verdict) is not Verdict.MATCH:
            raise refusals.wrong_origin(verdict, self.tab, self.claims, self.receipt)


# The user closes their own tabs, and a tab shared for reading stays on the site that they shared.
_RIGHTS_BY_SHARING = {
    None: Rights.ALL,
    "read": Rights.READ,
    "full": Rights.ALL & ~Rights.CLOSE,
    "adopted": Rights.ALL & ~Rights.CLOSE,
}


class Gate:
    def __init__(self, guard: Guard, tabs: Tabs) -> None:
        self.guard = guard
        self.node = 0
        self._tabs = tabs

    def authenticate(self, receipt: str, *, was_implied: bool = False) -> Grant:
        try:
            claims = self.guard.verify(receipt)
        except InvalidReceipt as error:
            raise refusals.not_authentic(error) from None
        tab = self._tabs.get(claims.tab)
        if tab is None:
            raise refusals.ended(self._tabs.cause_of_end(claims.tab), was_implied=was_implied)
        if claims.generation != tab.generation:
            raise refusals.revoked()
        return Grant(receipt, claims, tab)

    def owners_grant(self, tab: Tab) -> Grant:
        """For the origin that the owner last had a receipt for, which need not be where the tab is."""
        return self._mint(tab, tab.granted, _RIGHTS_BY_SHARING[tab.shared], None)

    def issue(self, session: Session, tab: Tab, *, like: Grant | None = None) -> Grant:
        """A receipt for where the tab is now, with no more rights or time than `like`."""
        if not tab.origin.bindable:
            exit_grant = like if like and like.tab is tab else self.owners_grant(tab)
            raise refusals.unbindable(tab, exit_grant.receipt)
        rights = _RIGHTS_BY_SHARING[tab.shared] & (like.claims.rights if like else Rights.ALL)
        grant = self._mint(tab, tab.origin, rights, like.claims.expiry if like else None)
        if tab.owner == session.id and not grant.is_delegated and tab.granted != tab.origin:
            tab.granted = tab.origin
            self._tabs.save()
        return grant

    def rotate(self, session: Session, old: Grant) -> Grant:
        old.require(Rights.ROTATE)
        new = self.issue(session, old.tab, like=old)
        session.rotated(old.receipt, new.receipt)
        return new

    def _mint(self, tab: Tab, origin: Origin, rights: int, expiry: int | None) -> Grant:
        receipt = self.guard.mint(
            tab.id, origin, rights=rights, expiry=expiry, node=self.node, generation=tab.generation
        )
        return Grant(receipt, self.guard.verify(receipt, now=0), tab)
