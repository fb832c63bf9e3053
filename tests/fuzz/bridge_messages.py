"""Fuzzes the bridge's message parser, and the hub's book of tabs behind it.

    pip install atheris; python tests/fuzz/bridge_messages.py -max_total_time=600

The parsing itself is pydantic's compiled code, which atheris can't trace. So half of the inputs are built as
near-valid messages, to reach past the first syntax error.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tabwarden"]):
    from tabwarden.bridge import protocol
    from tabwarden.hub.tabs import Tabs

MAX_CLOSE_REASON_BYTES = 123
TAB = {"id": "0" * 16, "url": "https://a.test/", "title": "A", "sandboxed": False, "opener": "f" * 16, "shared": None}
PROOF = {"proof": "0" * 64, "version": "1", "platform": "chromium", "run": "r", "tabs": [TAB]}
SAMPLES = [
    {"type": "hello", "name": "default", "nonce": "0" * 32},
    {"type": "proof", **PROOF},
    {"type": "reply", "id": 1, "result": {"text": "x"}},
    {"type": "reply", "id": 1, "error": {"code": "moved", "message": "x"}},
    {"type": "tab", "tab": TAB},
    {"type": "ended", "tab": "0" * 16, "cause": "closed"},
    {"type": "note", "tab": "0" * 16, "text": "x"},
]
ODD_VALUES = [None, True, -1, 2**64, 1e308, "", "0" * 16 + "\n", "F" * 16, "\ud800", "read", [], {}, [[]] * 40]


class UnstoredTabs(Tabs):
    def save(self):
        pass


@atheris.instrument_func
def mutated(value, source):
    choice = source.ConsumeIntInRange(0, 15)
    if choice == 15:
        return source.PickValueInList(ODD_VALUES)
    if choice == 14:
        return source.ConsumeUnicode(source.ConsumeIntInRange(0, 80))
    if choice == 13 and isinstance(value, str):
        cut = source.ConsumeIntInRange(0, len(value))
        return value[:cut] + source.ConsumeUnicode(2) + value[cut + 1 :]
    if isinstance(value, dict):
        return {key: mutated(child, source) for key, child in value.items() if source.ConsumeIntInRange(0, 31) < 31}
    if isinstance(value, list):
        return [mutated(child, source) for child in value]
    return value


@atheris.instrument_func
def frame_from(data):
    source = atheris.FuzzedDataProvider(data)
    if source.ConsumeBool():
        return source.ConsumeBytes(len(data))
    frame = json.dumps(mutated(source.PickValueInList(SAMPLES), source)).encode()
    if source.ConsumeIntInRange(0, 3) < 3:
        return frame
    cut = source.ConsumeIntInRange(0, len(frame))
    return frame[:cut] + source.ConsumeBytes(4) + frame[cut + source.ConsumeIntInRange(0, 4) :]


@atheris.instrument_func
def check(data):
    frame = frame_from(data)
    try:
        message = protocol.parse(frame)
    except protocol.ProtocolError as error:
        assert len(str(error).encode()) <= MAX_CLOSE_REASON_BYTES
        return
    # A second parser agrees on what it is, and it survives being written again.
    assert json.loads(frame)["type"] == message.type
    assert type(protocol.parse(message.model_dump_json())) is type(message)
    tabs = UnstoredTabs(HOME)
    tabs.reconcile("browser", "r", [protocol.TabState(**TAB)])
    if isinstance(message, protocol.Proof):
        tabs.reconcile("browser", message.run, message.tabs)
    elif isinstance(message, protocol.Event):
        tabs.apply("browser", "r", message)
    for tab in tabs.all():
        assert 0 <= tab.id < 2**64
        json.dumps(tab.summary(), ensure_ascii=False).encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        HOME = Path(folder)
        atheris.Setup(sys.argv, check)
        atheris.Fuzz()
