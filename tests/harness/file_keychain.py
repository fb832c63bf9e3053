"""Stands in for the system's keychain, which a test must not touch. Each entry is a file in a folder."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


def keychain_variables(folder):
    """For a home that is to use it. A file `locked` in the folder locks it."""
    return {
        "PYTHON_KEYRING_BACKEND": "harness.file_keychain.FileKeychain",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "TEST_KEYCHAIN": str(folder),
    }


class FileKeychain(KeyringBackend):
    priority = 1

    def _path(self, name):
        if Path(os.environ["TEST_KEYCHAIN"], "locked").exists():
            raise KeyringLocked
        return Path(os.environ["TEST_KEYCHAIN"], name)

    def get_password(self, service, name):
        return self._path(name).read_text() if self._path(name).exists() else None

    def set_password(self, service, name, value):
        self._path(name).write_text(value)

    def delete_password(self, service, name):
        self._path(name).unlink()
