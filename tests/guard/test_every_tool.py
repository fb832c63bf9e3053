"""Driven by the tool table, so that a new tool is covered as it is declared."""

import pytest

from tabwarden.guard.call import Effect
from tabwarden.tools.catalog import select_tools
from tabwarden.tools.table import ACTIONS

select_tools("all")
GUARDED = [tool for tool in dict.fromkeys(ACTIONS.values()) if tool.effect in (Effect.READ, Effect.ACT)]
UNGUARDED = {
    *("new_tab", "list_tabs", "close_tab", "get_receipt", "run_script", "wait", "doctor", "reload_extension"),
    *("delegate_receipt", "revoke_receipts", "list_browsers", "wait_for_new_tab", "clipboard_read", "clipboard_write"),
}
IN_RANGE = {"width": 500, "height": 500}


def example(schema):
    """The least that the schema accepts."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: example(schema["properties"][name]) for name in schema.get("required", [])}
    if schema["type"] == "array":
        return [example(schema["items"])]
    return {"string": "x", "number": 1, "boolean": True}[schema["type"]]


def test_only_the_known_tools_go_without_the_origin_check():
    assert {tool.name.removeprefix("safari_") for tool in ACTIONS.values() if tool not in GUARDED} <= UNGUARDED


@pytest.mark.cross_browser
def test_every_tool_that_reads_or_acts_is_refused_on_a_moved_tab(agent, browser, a, b):
    url = a.page("")
    tab = agent.open(url)
    browser.send(browser.tabs(url)[0]["id"], b.page("<title>Private</title>") + "?private")
    listed, let_through = select_tools("all"), {}
    for tool in GUARDED:
        arguments = {"selector": "body", **example(tool.schema), **IN_RANGE, "receipt": tab.receipt}
        step = agent.fails("run_script", steps=[{"action": tool.actions[0], "args": arguments}])
        said = [step.json[0]["error"]]
        if tool.name in listed:
            said.append(agent.fails(tool.name.removeprefix("safari_"), **arguments).text)
        for text in said:
            if not text.startswith("Tab safety: receipt is not valid for this origin") or "private" in text.lower():
                let_through[tool.name] = text
    assert let_through == {}
    assert len(GUARDED) > 85
