"""Each stage of the hub's work for one command. Run `pytest benches` for the table."""

import json

import pytest
from pydantic_core import from_json, to_json

from tabwarden.bridge import protocol
from tabwarden.core import Access, Admission, Origin, Rights, Verdict
from tabwarden.daemon.application import Application
from tabwarden.guard.call import CallScope
from tabwarden.runtime.audit import AuditLog, Entry
from tabwarden.tools.catalog import select_tools

pytestmark = pytest.mark.benchmark(group="stages")
URL = "https://mail.example/inbox?page=2"


@pytest.fixture
def guard(tmp_path):
    (tmp_path / "policy.toml").write_text('allow = ["*.example"]')
    return Application(tmp_path).guard


@pytest.fixture
def session(guard):
    return guard.open_session("bench", {})


@pytest.fixture
def grant(guard, session):
    tab = guard.hub.tabs.create("default", "run", session.id)
    tab.observe(protocol.TabState(id=tab.wire_id, url=URL))
    return guard.gate.issue(session, tab)


def test_reading_the_request(benchmark, grant):
    params = {"name": "safari_click", "arguments": {"receipt": grant.receipt, "ref": "3_14"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    tool = select_tools("all")["safari_click"]
    assert benchmark(lambda: tool.parse(from_json(line)["params"]["arguments"]))[1].ref == "3_14"


def test_the_core(benchmark, guard, grant):
    assert benchmark(lambda: guard.gate.keys.verify(grant.receipt).check(Origin.parse(URL))) is Verdict.MATCH


def test_the_first_gate(benchmark, guard, grant):
    assert benchmark(lambda: guard.gate.admit(grant, Rights.ACT, Access.ALLOW)) is Admission.ADMITTED


def test_the_policy(benchmark, session, grant):
    assert benchmark(session.policy.decide, grant.tab.origin) is Access.ALLOW


def test_writing_the_command(benchmark, grant):
    args = {"target": {"tab": grant.tab.wire_id, "origin": "https://mail.example"}, "args": {"ref": "3_14"}}
    assert b"3_14" in benchmark(to_json, {"type": "command", "id": 1, "op": "page.act", "args": args, "deadline": 1})


def test_reading_the_reply(benchmark):
    assert benchmark(protocol.parse, b'{"type":"reply","id":1,"result":{"result":"Clicked: A"}}').id == 1


def test_the_audit_line(benchmark, guard, session, grant):
    log = AuditLog(guard.hub.home)
    benchmark(log.record, session, Entry("safari_click", CallScope(grant.tab.origin), verdict="ok"))
    log.close()
    assert log.lost == 0
