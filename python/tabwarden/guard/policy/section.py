"""One section of a policy: the top of a file, or a token's table."""

from collections.abc import Sequence
from typing import Literal

from tabwarden.core import Access, Origin, SiteRules
from tabwarden.state.identities import SESSION, SHARED

Word = Literal["allow", "read-only", "ask", "deny", "assets"]

_UNASKED: dict[Word, Access] = {
    "allow": Access.ALLOW,
    "read-only": Access.READ_ONLY,
    "ask": Access.DENY,
    "deny": Access.DENY,
    "assets": Access.DENY,
}
_APPROVED: dict[Word, Access] = {**_UNASKED, "ask": Access.ALLOW}


class Section:
    """The core knows no `ask`. A site is asked about where the rules close it without the person's consent only."""

    def __init__(
        self,
        default: Word,
        rules: Sequence[tuple[str, Word]] = (),
        *,
        fence: bool = False,
        also_ask: bool = False,
        identities: Sequence[str] = ("*",),
        clipboard: str | None = None,
    ) -> None:
        """`also_ask`: sites that no rule names are asked about, and get no more than `default`."""
        self.default: Word = "ask" if also_ask and default != "deny" else default
        self.rules = tuple(rules)
        self.fence = fence
        self.clipboard = clipboard
        self.identities = tuple(identities)
        self._unasked = SiteRules(_UNASKED[self.default], [(pattern, _UNASKED[word]) for pattern, word in rules])
        self._approved = SiteRules(_APPROVED[default], [(pattern, _APPROVED[word]) for pattern, word in rules])

    def allows_identity(self, name: str) -> bool:
        """`s*` is for names, and so takes in neither of the two words."""
        if "*" in self.identities or name in self.identities:
            return True
        starts = tuple(pattern[:-1] for pattern in self.identities if pattern.endswith("*"))
        return name not in (SHARED, SESSION) and name.startswith(starts)

    def decide(self, origin: Origin) -> tuple[Access, bool]:
        """The most that the site may get, and whether the person must be asked first."""
        if (access := self._unasked.decide(origin)) is not Access.DENY:
            return access, False
        access = self._approved.decide(origin)
        return access, access is not Access.DENY
