"""Gives out the value of a secret for its origins only, and knows which tabs could have received it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tabwarden.bridge.link import Link
from tabwarden.contract.secrets import MAX_FIELD_NAMES, MAX_TABS, MAX_TYPED, TypedSecret
from tabwarden.core import Origin
from tabwarden.errors import Refusal, TabwardenError, pasteable
from tabwarden.hub.tabs import Tab, Tabs
from tabwarden.options import ClientOptions, SecretOption
from tabwarden.secrets.keychain import KEYCHAIN_S, Keychain, covers
from tabwarden.secrets.masks import FieldMask, Mask, Masks


def placeholder(name: str, kind: str = "secret") -> str:
    return f"{{{{{kind}:{name}}}}}"


_NO_MASKS = Masks()


@dataclass
class _TypedSecret:
    mask: Mask
    origins: set[str] = field(default_factory=set)
    tabs: dict[str, None] = field(default_factory=dict)
    """The tabs into which the secret was typed, with the most recent last."""
    fields: dict[str, None] = field(default_factory=dict)
    """The names of the fields into which a guessable secret was typed."""


class Vault:
    def __init__(self, home: Path, tabs: Tabs) -> None:
        self._tabs = tabs
        self._keychain = Keychain(home)
        self._typed: dict[Mask, _TypedSecret] = {}
        self._client_masks: dict[Mask, Mask] = {}
        """The secrets of all clients. Each mask is its own key, so that its pattern is compiled once."""

    def add_client_secrets(self, options: ClientOptions) -> None:
        for name, secret in options.get("secrets", {}).items():
            self._client_mask(name, secret)

    def _client_mask(self, name: str, secret: SecretOption) -> Mask:
        mask = Mask(placeholder(name), secret["value"])
        return self._client_masks.setdefault(mask, mask)

    def restore_from(self, link: Link) -> None:
        for secret in link.introduction.secrets:
            self.note_typed(Mask(secret.placeholder, secret.value), secret.origins, secret.tabs, secret.fields)

    def note_typed(self, mask: Mask, origins: list[str], tabs: list[str], fields: list[str]) -> TypedSecret:
        known = self._typed.pop(mask, _TypedSecret(mask))
        self._typed[mask] = known
        known.origins |= set(origins)
        known.tabs = dict.fromkeys([*known.tabs, *tabs][-MAX_TABS:])
        known.fields = dict.fromkeys([*known.fields, *fields][-MAX_FIELD_NAMES:])
        if len(self._typed) > MAX_TYPED:
            # One-time codes are dropped first: they expire soon, and a fleet types many.
            del self._typed[min(self._typed, key=lambda each: not each.placeholder.startswith("{{totp"))]
        places = {"origins": [*known.origins], "tabs": [*known.tabs], "fields": [*known.fields]}
        return TypedSecret(placeholder=mask.placeholder, value=mask.value, **places)

    def masks_on(self, options: ClientOptions, origin: Origin) -> list[Mask]:
        """Returns the masks for an origin. A site can show a secret in any tab, even one typed on an earlier day."""
        typed = [known.mask for known in self._typed.values() if covers([*known.origins], origin)]
        own = options.get("secrets", {}).items()
        return [*typed, *(self._client_mask(name, secret) for name, secret in own if covers(secret["origins"], origin))]

    def masks_in(self, options: ClientOptions, tab: Tab | None, origins: Iterable[Origin | None] = ()) -> Masks:
        """Returns the masks for a tab and `origins`. A secret typed into the tab is masked on every origin."""
        if not self._typed and not options.get("secrets"):
            return _NO_MASKS
        family = self._with_openers(tab)
        taken = [known for known in self._typed.values() if not family.isdisjoint(known.tabs)]
        shown = [mask for origin in {*origins, tab and tab.origin} if origin for mask in self.masks_on(options, origin)]
        fields = [FieldMask(known.mask.placeholder, name) for known in taken for name in known.fields]
        return Masks([*(known.mask for known in taken), *shown], fields)

    def _with_openers(self, tab: Tab | None) -> set[str]:
        family: set[str] = set()
        number = tab.id if tab else None
        while number is not None and f"{number:016x}" not in family:
            family.add(f"{number:016x}")
            number = live.opener if (live := self._tabs.get(number)) else None
        return family

    def all_masks(self) -> Masks:
        return Masks([*self._typed, *self._client_masks])

    async def secret_for(self, options: ClientOptions, name: str, origin: Origin) -> SecretOption:
        own = options.get("secrets", {})
        known = {**self._keychain.origins(), **{name: secret["origins"] for name, secret in own.items()}}
        if name not in known:
            here = ", ".join(name for name, patterns in known.items() if covers(patterns, origin))
            raise TabwardenError(f"There is no secret {name}, so nothing was typed. For {origin}: {here or 'none'}.")
        if not covers(known[name], origin):
            raise Refusal(
                "secret",
                f"the secret {name} is for {', '.join(known[name])}, and not for {origin}. Nothing was typed. "
                f"If its field is in a frame, name that in `frame`. For your tabs: {pasteable('list_tabs')}",
            )
        if name in own:
            return own[name]
        return {"value": await self._from_keychain(name), "origins": known[name]}

    async def _from_keychain(self, name: str) -> str:
        try:
            return await asyncio.wait_for(asyncio.to_thread(self._keychain.value, name), KEYCHAIN_S)
        except TimeoutError:
            raise TabwardenError(f"The keychain gave no answer in {KEYCHAIN_S} s. The user must unlock it.") from None
