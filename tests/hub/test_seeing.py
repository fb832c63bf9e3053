"""The audit log, `tabwarden status` and the metrics."""

import json
from datetime import UTC, datetime

from prometheus_client.parser import text_string_to_metric_families

from harness.http import bearer
from tabwarden.guard.call import CallScope
from tabwarden.hub.sessions import Session
from tabwarden.runtime.audit import OLDER_FILES, AuditLog, Entry


def samples(server, token):
    text = server.http.get(f"{server.root}/metrics", headers=bearer(token)).text
    families = text_string_to_metric_families(text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_calls_are_seen_without_their_receipts_values_or_queries(home, server, tokens, browser, a):
    before, began = samples(server, tokens["first"]), datetime.now(UTC)
    agent, url = server.agent(tokens["second"]), a.page("<title>hidden-title</title><input id=field>")
    tab = agent.open(f"{url}?hidden-query")
    tab.call("run_script", steps=[{"action": "fill", "args": {"selector": "#field", "value": "hidden-value"}}])
    tab.fails("evaluate", script="throw 'hidden-error'")
    lent = tab.call("delegate_receipt").json["receipt"]
    agent.fails("close_tab", receipt=lent)

    as_json, as_text = home.run("status", "--json").stdout, home.run("status", COLUMNS="200").stdout
    status = json.loads(as_json)
    (held,) = (row for row in status["tabs"] if row["safeUrl"] == url)
    assert [row["token"] for row in status["sessions"] if row["id"] == held["owner"]] == ["second"]
    assert all(part in as_text for part in (url, held["owner"], server.url))

    audit = (home.path / "audit.jsonl").read_text()
    lines = [line for line in map(json.loads, audit.splitlines()) if line["session"] == held["owner"]]
    assert [(line["tool"], line["origin"], line["verdict"], line.get("check")) for line in lines] == [
        ("safari_new_tab", a.origin, "ok", None),
        ("safari_fill", a.origin, "ok", None),
        ("safari_run_script", None, "ok", None),
        ("safari_evaluate", a.origin, "failed", None),
        ("safari_delegate_receipt", a.origin, "ok", None),
        ("safari_close_tab", a.origin, "refused", "rights"),
    ]
    assert all(line["token"] == "second" and datetime.fromisoformat(line["time"]) >= began for line in lines)

    after = samples(server, tokens["first"])
    for key, rise in [
        (("tabwarden_calls_total", "safari_fill", "ok"), 1),
        (("tabwarden_refusals_total", "rights"), 1),
        (("tabwarden_call_duration_seconds_bucket", "+Inf"), 6),
    ]:
        assert after[key] - before.get(key, 0) == rise
    assert after["tabwarden_tabs",] >= 1
    everything = audit + as_json + as_text + repr(after)
    assert not any(private in everything for private in ("hidden-", tab.receipt, lent, tokens["second"]))
    tab.call("close_tab")


def test_health_needs_no_token_and_metrics_do(server):
    assert server.http.get(f"{server.root}/healthz").text == "ok\n"
    assert server.http.get(f"{server.root}/healthz", headers={"Host": "rebound.example"}).status_code == 421
    assert server.http.get(f"{server.root}/metrics").status_code == 401


def test_the_audit_log_rotates_in_order_and_counts_what_it_cannot_write(tmp_path):
    log, session = AuditLog(tmp_path, max_bytes=1000), Session("agent", {}, None)
    for number in range(100):
        log.record(session, Entry(str(number), CallScope()))
    oldest_first = [*sorted(tmp_path.glob("audit.?.jsonl"), reverse=True), *tmp_path.glob("audit.jsonl")]
    kept = [int(json.loads(line)["tool"]) for path in oldest_first for line in path.read_text().splitlines()]
    assert kept == list(range(kept[0], 100))
    assert (kept[0] > 0, len(list(tmp_path.glob("audit.?.jsonl")))) == (True, OLDER_FILES)
    log.close()
    unwritable = AuditLog(tmp_path / "missing")
    unwritable.record(session, Entry("tool", CallScope()))
    assert unwritable.lost == 1
