"""Hands a tab's downloads to the client. The receipt must be able to read every origin that a file came from."""

import asyncio
import base64
import time
from pathlib import Path
from typing import Any

from tabwarden.contract import downloads
from tabwarden.contract.events import Download
from tabwarden.errors import BrowserError, Refusal, TabwardenError
from tabwarden.files.local import TooLarge
from tabwarden.guard.asking import seek_consent_for_sources
from tabwarden.guard.call import Effect
from tabwarden.guard.pages import TabService
from tabwarden.hub.hub import COMMAND_S

IN_SAFARI = (
    "Safari saves it in the user's Downloads folder, if they allow downloads from the site, and lets no extension "
    "see it there. Ask the user for it."
)


class Downloads(TabService):
    """Collects downloads. That changes nothing on a site, so read-only sites allow it."""

    effect = Effect.ACT
    right = "read"

    async def collect(self, path: str, ms: float) -> dict[str, Any]:
        """Saves the oldest download. One that failed or is denied is dropped. After a bad `path`, it stays queued."""
        self.require_reading()
        end = time.monotonic() + ms / 1000
        oldest = await self._document.send(downloads.OLDEST, downloads.Wait(wait_ms=ms), ms / 1000 + COMMAND_S)
        # The tab may have navigated during the wait, and the file be the new page's.
        self._document.grant.require_origin()
        if oldest is None:
            raise TabwardenError(
                f"TIMEOUT: no download of this tab is waiting, and none started in {ms:g}ms. Click what starts one, "
                "or wait again. What the user downloads is not handed over."
            )
        grant = self._document.grant
        await seek_consent_for_sources(self._call, grant, oldest["sources"])
        try:
            grant.require_sources(oldest["sources"])
        except Refusal:
            await self._forget(oldest)
            await asyncio.to_thread(_delete_if_in, self._call.hub.home, oldest.get("path"))
            raise
        name = oldest["name"]
        if oldest["state"] == "running":
            raise _still_running(name, ms, oldest["obstacle"])
        if oldest["state"] == "failed":
            await self._forget(oldest)
            raise TabwardenError(f'The download of "{name}" failed: {oldest.get("error")}. Start it again.')
        source: Path | bytes
        if oldest["state"] == "saved":
            source = Path(oldest["path"])
        else:
            name, source = await self._copy(oldest, ms, max(end - time.monotonic(), 1))
        return await self._hand_over(oldest, name, source, path)

    async def _copy(self, download: downloads.DownloadState, ms: float, seconds: float) -> tuple[str, bytes]:
        try:
            copy = await self._document.send(downloads.COPY, downloads.OfDownload(id=download["id"]), seconds)
        except BrowserError as error:
            if error.code != "timeout":
                raise
            raise _still_running(download["name"], ms, IN_SAFARI) from None
        if "content" not in copy:
            await self._forget(download)
            raise TabwardenError(f'No copy of "{copy["name"]}" could be made: {copy["error"]}. {IN_SAFARI}')
        if copy.get("wasFetchedAgain"):
            self.note("Safari shows no extension its downloads, so this file comes from a second request for the URL.")
        return copy["name"], base64.b64decode(copy["content"])

    async def _hand_over(
        self, download: downloads.DownloadState, name: str, source: Path | bytes, path: str
    ) -> dict[str, Any]:
        try:
            size = len(source) if isinstance(source, bytes) else (await asyncio.to_thread(source.stat)).st_size
        except OSError as error:
            await self._forget(download)
            raise TabwardenError(f"The browser saved {source!s}, which can't be read: {error.strerror}.") from error
        try:
            kept = await self.files.keep(source, name, path)
        except TooLarge as error:
            await self._forget(download)
            raise TabwardenError(f"{error} It stays on the node, at {source!s}.") from error
        await self._forget(download)
        return {"path": kept, "name": name, "bytes": size}

    async def _forget(self, download: downloads.DownloadState) -> None:
        await self._document.send(downloads.FORGET, downloads.OfDownload(id=download["id"]))
        # This reply reports the download, so the queued event for its start is removed.
        events = self._call.inbox(self._document.grant).events
        if started := next((each for each in events if isinstance(each, Download) and each.id == download["id"]), None):
            events.remove(started)


def _delete_if_in(home: Path, saved: str | None) -> None:
    """Deletes a launched browser's download. One in the user's own folder stays."""
    if saved and Path(saved).resolve().is_relative_to(home):
        Path(saved).unlink(missing_ok=True)


def _still_running(name: str, ms: float, obstacle: str) -> TabwardenError:
    return TabwardenError(f'TIMEOUT: the download of "{name}" has not ended in {ms:g}ms. {obstacle} Or wait again.')
