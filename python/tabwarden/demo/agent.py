"""A scripted agent that uses Tabwarden only through an MCP client."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcp import Client
from mcp_types import ImageContent, TextContent

from tabwarden.errors import TabwardenError


class CheckFailed(TabwardenError):
    """Tabwarden did not do what it promises."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailed(otherwise)


@dataclass(frozen=True)
class Answer:
    tool: str
    arguments: dict[str, Any]
    is_error: bool
    texts: list[str]
    image_size: int

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def __getitem__(self, key: str | int | slice) -> Any:
        return json.loads(self.texts[0])[key]

    def expect_refusal(self, saying: str) -> None:
        is_refusal = self.is_error and self.text.startswith("Tab safety:") and saying in self.text
        expect(is_refusal, f"safari_{self.tool} should have been refused with {saying!r}, and said: {self.text}")


class DemoAgent:
    """Calls tools by their names without `safari_`. `on_answer` gets every reply."""

    def __init__(self, client: Client, on_answer: Callable[[Answer], None] = lambda _answer: None) -> None:
        self._client = client
        self._on_answer = on_answer

    async def attempt(self, tool: str, /, **arguments: Any) -> Answer:
        result = await self._client.call_tool(f"safari_{tool}", arguments)
        texts = [item.text for item in result.content if isinstance(item, TextContent)]
        image_size = sum(len(item.data) for item in result.content if isinstance(item, ImageContent))
        answer = Answer(tool, arguments, result.is_error, texts, image_size)
        self._on_answer(answer)
        return answer

    async def does(self, tool: str, /, **arguments: Any) -> Answer:
        answer = await self.attempt(tool, **arguments)
        expect(not answer.is_error, f"safari_{tool} failed: {answer.text}")
        return answer

    async def is_refused(self, saying: str, tool: str, /, **arguments: Any) -> None:
        (await self.attempt(tool, **arguments)).expect_refusal(saying)
