import enum
from collections.abc import Callable, Sequence
from typing import Final, Literal, Self, final

__all__ = [
    "MAX_EXPIRY",
    "MAX_GENERATION",
    "Access",
    "Admission",
    "Claims",
    "ExpiredReceipt",
    "Guard",
    "InvalidReceipt",
    "MalformedReceipt",
    "Origin",
    "SiteRules",
    "Verdict",
    "__version__",
    "check_pattern",
    "handshake_proof",
    "handshake_verify",
    "policy_access",
    "receipt_node",
    "safe_url",
]

__version__: Final[str]
MAX_EXPIRY: Final[int]
MAX_GENERATION: Final[int]

class InvalidReceipt(ValueError):
    """The receipt is not accepted. Raised as itself for one that was not minted with these keys."""

class MalformedReceipt(InvalidReceipt):
    """The text does not have a receipt's form."""

class ExpiredReceipt(InvalidReceipt):
    """The receipt is authentic, and has expired."""

class Verdict(enum.Enum):
    MATCH = 1
    MOVED = 2
    UNKNOWN = 3

class Access(enum.Enum):
    """Values rise with strictness."""

    ALLOW = 1
    READ_ONLY = 2
    DENY = 3

class Admission(enum.Enum):
    """The first check that a call fails, if any."""

    REVOKED = 1
    LACKS_RIGHT = 2
    MOVED = 3
    UNKNOWN_ORIGIN = 4
    UNANSWERED = 5
    FORBIDDEN = 6
    ADMITTED = 7

@final
class Origin:
    """Where a tab is. Origins of different kinds are never equal, and never print alike."""

    @staticmethod
    def parse(url: str | None, *, sandboxed: bool = False) -> Origin:
        """Never raises. `sandboxed` counts only for a web URL."""

    @property
    def kind(self) -> Literal["web", "blank", "sandboxed", "unreported", "other"]: ...
    @property
    def serialized(self) -> str | None:
        """The WHATWG serialization, for the kinds web and sandboxed."""

    @property
    def bindable(self) -> bool:
        """Whether it can have a receipt."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Claims:
    """What an authentic receipt says. Only `Guard.verify` makes one."""

    @property
    def tab(self) -> int: ...
    @property
    def rights(self) -> int: ...
    @property
    def expiry(self) -> int | None: ...
    @property
    def node(self) -> int: ...
    @property
    def generation(self) -> int: ...
    @property
    def blank(self) -> bool:
        """Whether it was issued for a blank or unreported tab."""

    def check(self, origin: Origin) -> Verdict:
        """Compare the origin that it was issued for with the one that the tab shows now."""

@final
class Guard:
    """Mints with `key`, and verifies with it or any of `previous`. Each key is 32 bytes."""

    def __new__(cls, key: bytes, *, previous: Sequence[bytes] = ()) -> Self: ...
    def mint(
        self,
        tab: int,
        origin: Origin,
        *,
        rights: int = 15,
        expiry: int | None = None,
        node: int = 0,
        generation: int = 0,
    ) -> str:
        """The same arguments give the same receipt. `expiry` is the first Unix second at which it is refused.

        Raises ValueError for an origin of kind other, and for a number out of range.
        """

    def verify(self, receipt: str, *, now: int | None = None) -> Claims:
        """Raises InvalidReceipt or one of its subclasses. `now` is Unix seconds, by default the clock's."""

    def admit(
        self,
        receipt: str,
        tab: tuple[int, int, Origin],
        needs: tuple[int, Access],
        sections: Sequence[tuple[SiteRules, SiteRules]],
        answer_for: Callable[[Origin], Access | None],
    ) -> Admission:
        """The first gate: checks the receipt as `verify` does, and then revocation, rights, origin and policy.

        `tab` is its id, its generation and its origin. `needs` is the call's rights, and the least access that it
        takes. The last two arguments are those of `policy_access`.
        """

    def narrow(self, claims: Claims, *, rights: int, expiry: int | None, generation: int | None = None) -> str:
        """A receipt for the same tab, node and origin, signed with the same key as `claims`.

        Raises ValueError if the rights or the expiry would widen. `generation` defaults to that of `claims`.
        """

@final
class SiteRules:
    """Decides by pattern: `[scheme://]host[:port]`.

    - Without a scheme, a pattern covers http and https.
    - `*.example.com` covers example.com itself and its subdomains at any depth. `*` covers every site.
    - Without a port, a rule decides for the scheme's default port. On the host's other ports it may restrict,
      and never opens: denying `bank.example` denies its port 8443, while allowing `localhost` does not allow
      its port 3000. `:*` covers every port.
    - The most specific rule wins (by host, then port, then scheme), and the stricter on a tie.

    Raises ValueError for a pattern that `check_pattern` refuses, and for more than 10,000 rules.
    """

    def __new__(cls, default: Access, rules: Sequence[tuple[str, Access]]) -> Self: ...
    def decide(self, origin: Origin) -> Access:
        """Sandboxed is judged as its web origin, blank and unreported are ALLOW, and other is DENY."""

def policy_access(
    sections: Sequence[tuple[SiteRules, SiteRules]], origin: Origin, answer_for: Callable[[Origin], Access | None]
) -> Access | None:
    """What a policy gives on an origin, or None while the user has yet to answer. The strictest section decides.

    Each section has its rules without the user's consent, and with it. `answer_for` is called where those differ.
    """

def check_pattern(pattern: str) -> None:
    """Raise ValueError, naming the cause and the fix, unless `SiteRules` accepts the pattern."""

def safe_url(url: str | None) -> str:
    """What may be shown or logged of a URL: origin and path for http(s), `about:blank`, or only the scheme.

    It is "" where no URL was reported, and "(unparseable URL)" for text that is no URL.
    """

def receipt_node(receipt: str) -> int:
    """The node that a receipt names, unverified, for routing without a key. Raises MalformedReceipt."""

def handshake_proof(secret: bytes, role: str, port: int, extension_nonce: str, hub_nonce: str) -> str:
    """HMAC-SHA-256, in lower-case hex, of `tabwarden-bridge` and the other arguments, a line each."""

def handshake_verify(secret: bytes, role: str, port: int, extension_nonce: str, hub_nonce: str, proof: str) -> bool:
    """Whether `proof` is what `handshake_proof` gives, compared in constant time."""
