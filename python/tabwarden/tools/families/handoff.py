"""Handing a tab over to the user."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from tabwarden.contract.arguments import MAX_WAIT_MS, Args
from tabwarden.services.handoff import Handoff
from tabwarden.tools.table import tool

MAX_MESSAGE_LENGTH = 500


class AskPerson(Args):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_LENGTH)] = (
        Field(description="What they should do")
    )
    timeout: float = Field(300_000, gt=0, le=MAX_WAIT_MS)


@tool(destructive=False)
async def ask_person(tab: Handoff, args: AskPerson) -> dict[str, Any]:
    """Hand the tab to the user, for a login, a CAPTCHA or a payment. Returns when they say done or decline."""
    return await tab.until_returned(args.message, args.timeout)
