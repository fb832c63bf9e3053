"""The keys that encrypt stored identities. Each is in the system's keychain, under an id that the files name."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.secrets.keychain import KEYCHAIN_S
from tabwarden.state.home import read_state, write_state

FORMAT = 1
SERVICE = "tabwarden:identities"
"""The keychain's service name. It has no path in it, so a data directory that is moved keeps its key."""


class KeychainUnavailable(TabwardenError):
    """The system has a keychain, but it is locked or does not answer."""


@dataclass(frozen=True)
class Key:
    id: str
    value: str = field(repr=False)

    def encrypt(self, text: str) -> str:
        from cryptography.fernet import Fernet

        return Fernet(self.value).encrypt(text.encode()).decode()

    def decrypt(self, token: str) -> bytes:
        """Raises ValueError if the token was changed, or made with another key."""
        from cryptography.fernet import Fernet, InvalidToken

        try:
            return Fernet(self.value).decrypt(token)
        except InvalidToken:
            raise ValueError("its key does not decrypt it") from None


@cache
def find_key(key_id: str) -> Key:
    """Raises KeyError if the keychain lacks it. A key that is found stays in memory, so a later lock stops no save."""
    import keyring

    if value := _ask_keychain(lambda: keyring.get_password(SERVICE, key_id)):
        return Key(key_id, value)
    raise KeyError(key_id)


def key_of_home(home: Path) -> Key | None:
    """The key for new files, made if need be. None on a system without a keychain."""
    import keyring
    from cryptography.fernet import Fernet

    path = home / "identity-key.json"
    try:
        return find_key((read_state(path, FORMAT, durable=False) or {})["id"])
    except KeyError:
        key_id = secrets.token_hex(8)  # A new id, so that a lost key can still be restored beside this one.
    _ask_keychain(lambda: keyring.set_password(SERVICE, key_id, Fernet.generate_key().decode()))
    try:
        key = find_key(key_id)
    except KeyError:
        return None
    write_state(path, FORMAT, {"id": key_id})
    return key


def _ask_keychain(request: Callable[[], str | None]) -> str | None:
    """None without a keychain. Uses a daemon thread, so that an unanswered prompt can't keep the hub from ending."""
    from keyring.errors import NoKeyringError

    answer: Future[str | None] = Future()

    def ask() -> None:
        try:
            answer.set_result(request())
        except Exception as error:  # Backends also raise the errors of D-Bus and of the system.
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(KEYCHAIN_S)
    except NoKeyringError:
        return None
    except Exception as error:
        raise KeychainUnavailable(
            f"the system's keychain is locked or gives no answer ({type(error).__name__})"
        ) from None
