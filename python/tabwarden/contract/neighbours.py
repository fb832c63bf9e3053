"""Other extensions' frames, which bar Chromium's debugger from a tab. Only the background sends these."""

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Read, page

_NEIGHBOURS = page("dom/dom", "dom/extension-frames")

Read[Args, int]("neighbours.setAside", _NEIGHBOURS)
Read[Args, None]("neighbours.putBack", _NEIGHBOURS)
