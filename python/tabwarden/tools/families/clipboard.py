"""Reading and writing the clipboard."""

from pydantic import Field

from tabwarden.contract.arguments import Args, Text
from tabwarden.contract.events import MAX_COPIED_LENGTH
from tabwarden.services.clipboard import Clipboard
from tabwarden.tools.paging import Paged
from tabwarden.tools.table import tool


class Read(Paged):
    from_user: bool = Field(False, description="The user's, even if a tab has copied")


class Write(Args):
    text: Text = Field(max_length=MAX_COPIED_LENGTH)


@tool(read_only=True)
async def clipboard_read(clipboard: Clipboard, args: Read) -> str:
    """What your tabs last copied, or else the user's clipboard, if they agree."""
    return args.excerpt(await clipboard.read(from_user=args.from_user))


@tool()
async def clipboard_write(clipboard: Clipboard, args: Write) -> str:
    """Replace what is on the user's clipboard."""
    await clipboard.write(args.text)
    return f"Copied {len(args.text)} chars to clipboard"
