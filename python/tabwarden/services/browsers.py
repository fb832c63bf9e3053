"""The service for tools that list, check and reload browsers."""

from typing import Any

from tabwarden.browsers.install import refresh_build
from tabwarden.contract import tabs
from tabwarden.contract.arguments import Args
from tabwarden.errors import TabwardenError
from tabwarden.guard.call import Service
from tabwarden.hub.browser_choice import choose_browser
from tabwarden.hub.doctor import Finding, examine

RELOAD_S = 10


class BrowserAdmin(Service):
    def browsers(self) -> list[dict[str, Any]]:
        hub = self._call.hub
        return [
            {"name": pairing.name, "platform": pairing.platform, "connected": pairing.name in hub.browsers.links}
            for pairing in hub.pairings.all()
            if not pairing.launched or pairing.name == hub.launcher.launch_name(self._call.session)
        ]

    async def examine(self, browser: str | None) -> list[Finding]:
        return await examine(self._call.hub, browser or self.options.get("browser"))

    async def reload_extension(self, browser: str | None) -> str:
        """Reloads the extension, and returns the version that then connects."""
        hub = self._call.hub
        old = await choose_browser(hub, self._call.session, browser, lambda _advice: None)
        pairing = hub.pairings.get(old.name)
        if pairing and pairing.launched:
            # Chromium would turn the extension off, as it is not in developer mode.
            raise TabwardenError(
                "Tabwarden launched this browser, and builds its extension anew at each launch, so nothing was "
                "reloaded. For a fresh start, close the browser: the next new tab launches it again."
            )
        if pairing and (built := hub.pairings.get(pairing.parent or pairing.name)):
            refresh_build(hub.home, built)
        await old.send(tabs.RELOAD_EXTENSION, Args(), RELOAD_S)
        await old.await_end(RELOAD_S)
        return (await hub.browsers.link(old.name)).introduction.version
