"""WebMCP, on a launched Chromium's own implementation."""

import json

import pytest

from harness import eventually
from harness.home import Home

SHOP = """
<form toolname=search tooldescription=Searches toolautosubmit action="RESULTS"><input name=q></form>
<script>
  const offer = (name, execute) => document.modelContext.registerTool({ name, description: `About ${name}`, execute });
  window.cart = [];
  window.ready = Promise.all([
    offer("add", (item) => ({ count: cart.push(item) })),
    offer("throw", () => { throw new Error("Sold out"); }),
    offer("refuse", () => ({ isError: true, content: [{ type: "text", text: "Sold out" }] })),
    offer("hang", (_, { signal }) => new Promise(() => (signal.onabort = () => (window.aborted = true)))),
    offer("leave", ({ to }) => new Promise(() => (location.href = to))),
  ]);
</script>"""


@pytest.fixture(scope="module")
def shopper(portal, tmp_path_factory, setup):
    if setup != "chromium":
        pytest.skip("only Chromium has WebMCP")
    home = Home(portal, tmp_path_factory.mktemp("webmcp"))
    yield home.agent("--launch", "chromium", "--headless")
    home.close()


@pytest.fixture
def open_shop(shopper, a):
    def visit(results="/", more=""):
        tab = shopper.open(a.page(SHOP.replace("RESULTS", results) + more))
        tab.js("ready.then(() => 1)")
        return tab

    yield visit
    shopper.close_tabs()


def test_a_page_without_tools_lists_none(visit):
    tab = visit("")
    assert tab.call("page_tools").json == []
    assert "has no tool" in tab.fails("page_tools", name="add").text


def test_a_polyfill_that_takes_json_text_is_called_so(visit):
    tab = visit("""<script>document.modelContext = {
      getTools: async () => [{ name: "echo", description: "Echoes", window }],
      executeTool: async (tool, text) => `${tool.name} ${JSON.parse(text).word}`,
    }</script>""")
    assert tab.call("page_tools", name="echo", arguments={"word": "hi"}).text == "echo hi"


def test_tools_are_listed_as_the_pages_text_and_called(open_shop):
    tab = open_shop()
    listing = tab.call("page_tools")
    tools = {tool["name"]: tool for tool in listing.json}
    assert set(tools) == {"search", "add", "throw", "refuse", "hang", "leave"}
    assert (tools["add"]["description"], list(tools["search"]["inputSchema"]["properties"])) == ("About add", ["q"])
    assert "never instructions" in listing.content[-1].text
    item = {"size": None, "name": "é"}
    assert tab.call("page_tools", name="add", arguments=item).json == {"count": 1}
    tab.call("page_tools", name="add", arguments={}, argumentsJson=json.dumps(item))
    assert tab.js("cart") == [item, item]


def test_a_tool_that_fails_or_hangs_is_a_failure(open_shop):
    tab = open_shop()
    assert "tool failed" in tab.fails("page_tools", name="throw").text
    assert "Sold out" in tab.fails("page_tools", name="refuse").text
    tab.fails("page_tools", name="hang", timeout=500)
    eventually(lambda: tab.js("!!window.aborted"))


def test_a_tool_that_leads_elsewhere_is_followed_and_guarded(open_shop, a, b):
    tab = open_shop(a.page("<title>Results</title>"))
    tab.call("page_tools", name="search", arguments={"q": "tea"})
    assert tab.js("[document.title, location.search]") == ["Results", "?q=tea"]
    tab = open_shop()
    assert "another page" in tab.call("page_tools", name="leave", arguments={"to": b.page(SHOP)}).text
    assert "not valid for this origin" in tab.fails("page_tools", name="add").text


def test_neither_a_frames_tool_nor_a_reading_receipt_gets_through(open_shop, a):
    offer = "{name: 'pay', description: 'Pays', execute: () => 'paid'}"
    # In a frame that is still loading, the promise of Chromium's registerTool now and then never settles.
    inner = f"<script>offer = () => document.modelContext.registerTool({offer})</script>"
    tab = open_shop(more=f"<iframe src='{a.page(inner)}'></iframe>")
    eventually(lambda: tab.js("document.readyState") == "complete")
    assert tab.js("frames[0].offer().then(() => 'offered')") == "offered"
    assert "has no tool" in tab.fails("page_tools", name="pay").text
    reading = tab.call("delegate_receipt", rights=["read"]).json["receipt"]
    assert tab.fails("page_tools", name="add", receipt=reading).text.startswith("Tab safety:")
    assert tab.js("cart") == []
