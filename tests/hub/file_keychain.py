"""Stands in for the system's keychain, which a test machine lacks."""

import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeychain(KeyringBackend):
    priority = 1

    def _path(self, name):
        return Path(os.environ["TEST_KEYCHAIN"], name)

    def get_password(self, service, name):
        return self._path(name).read_text() if self._path(name).exists() else None

    def set_password(self, service, name, value):
        self._path(name).write_text(value)

    def delete_password(self, service, name):
        self._path(name).unlink()
