import asyncio
from functools import partial

from tabwarden.alarms import Alarms


def test_alarms_ring_once_unless_cancelled_and_a_far_one_delays_no_other():
    async def ring_all():
        alarms, rung = Alarms(), asyncio.Queue()
        ring = {name: partial(rung.put_nowait, name) for name in ("far", "last", "cancelled", "first", "later")}
        for name, seconds in {"far": 3600, "last": 0.03, "cancelled": 0.001}.items():
            alarms.set(ring[name], seconds)
        alarms.cancel(ring["cancelled"])
        heard = [await rung.get()]
        alarms.set(ring["first"], 0)
        alarms.set(ring["later"], 0.01)
        return [*heard, await rung.get(), await rung.get()], rung.empty()

    assert asyncio.run(ring_all()) == (["last", "first", "later"], True)
