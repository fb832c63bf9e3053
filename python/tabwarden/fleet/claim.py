"""Keeps two nodes from sharing a name. Those that want one name, and only they, meet on its subject."""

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

    async def stake(self) -> None:
        """Waits for NATS to say that nobody else listens, or for a holder's objection."""
        await self._client.subscribe(self._subject, cb=self._hear)
        await self.repeat()
        await confirm(self._client)
        with suppress(TimeoutError):  # What listens and says nothing is the remains of a broken connection.
            await asyncio.wait_for(self._settled.wait(), HEARTBEAT_S)
        self._claim.waiting = False

    async def repeat(self) -> None:
        """A holder that was asleep, or in another part of a split cluster, has missed the first time."""
        await self._client.publish(self._subject, self._claim.model_dump_json().encode(), self._subject)

    async def _hear(self, frame: Msg) -> None:
        if frame.headers and frame.headers.get("Status") == NO_RESPONDERS:
            self._settled.set()
            return
        rival = Claim.model_validate_json(frame.data)
        if rival.instance == self._claim.instance or self.is_lost:
            return
        if rival.rank < self._claim.rank:
            self.is_lost = True
            self._settled.set()
        else:
            await self.repeat()
