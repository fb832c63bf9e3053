"""Keeps two nodes from sharing a name. Each node publishes its claim on a NATS subject for that name."""

import asyncio
from contextlib import suppress

from nats.aio.client import Client
from nats.aio.msg import Msg

from tabwarden.fleet.connection import HEARTBEAT_S, confirm
from tabwarden.fleet.messages import Claim
from tabwarden.fleet.wire import NO_RESPONDERS


class NameClaim:
    def __init__(self, client: Client, name: str, since: float, instance: str) -> None:
        self._client = client
        self._subject = f"tabwarden.name.{name}"
        self._claim = Claim(waiting=True, since=since, instance=instance)
        self._settled = asyncio.Event()
        self.is_lost = False

    async def acquire(self) -> None:
        """Waits for NATS to say that nobody else listens, or for a holder's objection."""
        await self._client.subscribe(self._subject, cb=self._on_message)
        await self.repeat()
        await confirm(self._client)
        with suppress(TimeoutError):  # A subscriber that stays silent is a stale connection.
            await asyncio.wait_for(self._settled.wait(), HEARTBEAT_S)
        self._claim.waiting = False

    async def repeat(self) -> None:
        """Publishes the claim again, for a holder that missed it while asleep or during a network partition."""
        await self._client.publish(self._subject, self._claim.model_dump_json().encode(), self._subject)

    async def _on_message(self, msg: Msg) -> None:
        if msg.headers and msg.headers.get("Status") == NO_RESPONDERS:
            self._settled.set()
            return
        rival = Claim.model_validate_json(msg.data)
        if rival.instance == self._claim.instance or self.is_lost:
            return
        if rival.rank < self._claim.rank:
            self.is_lost = True
            self._settled.set()
        else:
            await self.repeat()
