"""Other extensions' frames, which bar Chromium's debugger from a tab. Only the background sends these."""

from tabwarden.contract.arguments import Args
from tabwarden.contract.commands import Read

Read[Args, int]("extensionFrames.setAside", "dom")
Read[Args, None]("extensionFrames.putBack", "dom")
