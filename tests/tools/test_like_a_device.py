"""Each tool against Chromium's trusted input on the same page: events, focus, selection and values, step by step."""

from difflib import unified_diff
from pathlib import Path

import pytest

from harness import eventually
from harness.browser import Browser
from harness.home import Home
from harness.trusted import Device

# Everything is a row of 30 px, and a letter is 10 px wide, so that a point means the same in every browser.
STYLE = """<style>* { margin: 0; padding: 0; border: 0 }
  body > *, form > * { display: block; height: 30px; width: 300px }
  body, input, textarea { font: 16.6px/30px monospace; font-variant-ligatures: none }
  body > style { display: none }</style>"""
RECORDER = f"<script>{{{(Path(__file__).parent / 'recorder.js').read_text()}}}</script>"


def on(tool, selector, *modifiers):
    return tool, {"selector": selector, **({"modifiers": modifiers} if modifiers else {})}


def click(selector, *modifiers):
    return on("click", selector, *modifiers)


def at(x, y, tool="click", **more):
    return tool, {"x": x, "y": y, **more}


def drag(*points):
    return "drag", dict(zip(["sourceX", "sourceY", "targetX", "targetY"], points, strict=True))


def keys(*combinations):
    return [("press_key", {"key": key, "modifiers": held}) for *held, key in (each.split("+") for each in combinations)]


def typed(text):
    return "type_text", {"text": text}


CASES = {
    "buttons": (
        "<div id=bar><button id=one>One</button></div><button id=two>Two</button><p id=empty></p>",
        [click("#one"), on("double_click", "#two"), click("#empty"), on("hover", "#one"), on("right_click", "#two")],
    ),
    "modifiers": (
        "<button id=one>One</button><button id=two>Two</button>",
        [click("#one", "Control"), click("#two", "Shift", "Alt"), click("#one"), *keys("Control+Alt+k")],
    ),
    "cancelled presses": (
        """<input id=field><button id=mouse onmousedown="return false">M</button>
        <button id=pointer onpointerdown="return false">P</button>""",
        [click("#field"), click("#mouse"), click("#pointer"), drag(20, 75, 20, 45)],
    ),
    "capture": (
        """<div id=track onpointerdown="setPointerCapture(event.pointerId)"><p id=knob style="height: 30px"></div>
        <p id=below></p><div id=brief onpointerdown="setPointerCapture(event.pointerId)"
          onpointermove="if (event.clientY > 85) releasePointerCapture(event.pointerId)"></div><p id=last></p>""",
        [drag(20, 15, 100, 45), drag(20, 65, 20, 113), click("#knob")],
    ),
    "toggles": (
        """<input id=box type=checkbox><label id=label for=box></label><input id=r1 type=radio name=r>
        <input id=r2 type=radio name=r><label id=name for=field></label><input id=field>""",
        [click("#box"), click("#label"), *keys(" "), click("#r1"), *keys("ArrowDown"), click("#name")],
    ),
    "caret": (
        """<input id=field value="one two three"><input id=all value=whole onfocus="select()">
        <textarea id=area style="height: 60px">first\nsecond</textarea>""",
        [
            *[at(41, 15), typed("x"), at(200, 15), at(11, 15, modifiers=["Shift"]), at(15, 15, "double_click")],
            *[click("#all"), at(21, 105), typed("y"), *keys("ArrowUp", "Shift+End"), drag(11, 15, 61, 15)],
        ],
    ),
    "text": (
        "<p id=words>one two three</p><div id=rich contenteditable>four five</div><button id=bold>B</button>",
        [at(55, 15, "double_click"), click("#bold"), at(1, 15), drag(11, 15, 71, 15), at(21, 45), typed("x")],
    ),
    "editing": (
        """<form id=form onsubmit="return false"><input id=first><input id=second value=old>
        <button id=go></button></form>""",
        [
            *[click("#first"), typed("ab cd"), *keys("ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft", "Delete")],
            *keys("Home", "End", "Backspace", "Tab", "x", "Enter", "Shift+Tab", "Tab", "Tab", " "),
        ],
    ),
    "enter": (
        """<button id=push>Push</button><form id=form onsubmit="return false">
        <input id=only onkeypress="event.stopPropagation()"></form>""",
        [click("#push"), *keys("Enter"), click("#only"), *keys("Enter")],
    ),
    "clipboard keys": (
        "<input id=first value='one two'><input id=second>",
        [click("#first"), *keys("Control+Backspace", "Control+a", "Control+x", "Tab", "Control+v", "Control+v")],
    ),
    "keys that the page takes": (
        """<textarea id=down onkeydown="return false"></textarea><textarea id=press onkeypress="return false">
        </textarea><textarea id=before onbeforeinput="return false"></textarea>""".replace("\n        <", "<"),
        [click("#down"), typed("a\n"), *keys("Tab"), click("#press"), typed("b"), click("#before"), typed("c")],
    ),
    "focus that the page moves": (
        """<button id=now onclick="field.focus(); field.blur(); other.focus()"></button><input id=field>
        <input id=other><input id=relay onfocus="field.focus()">""",
        [click("#now"), typed("a"), click("#relay"), *keys("Tab", "Tab"), typed("b")],
    ),
    "frames": (
        """<input id=outer><iframe srcdoc="<input id=inner style='width: 200px'>" style="height: 90px"></iframe>
        <input id=last>""",
        [click("#inner"), typed("a"), click("#outer"), typed("b"), *keys("Tab", "Tab"), click("#inner"), typed("c")],
    ),
    "lists": (
        """<select id=many multiple style="height: 120px"><option id=a>a<option id=b>b<option id=c>c</select>
        <select id=one><option>apple<option>pear<option>plum</select>""",
        [click("#a"), click("#c", "Control"), click("#a"), click("#c", "Shift"), *keys("Tab", "p", "End", "ArrowUp")],
    ),
    "range": (
        "<input id=range type=range max=4 value=0>",
        [at(220, 15), *keys("Home", "ArrowRight", "End"), drag(290, 15, 80, 15)],
    ),
    "hover": (
        """<style>#row b { display: none } #row:hover b { display: inline }</style><p id=row><b id=tool>Tool</b></p>
        <p id=away></p>""",
        [on("hover", "#row"), on("hover", "#tool"), on("hover", "#away")],
    ),
    "wheel": (
        "<div id=map onwheel='return false'></div>",
        [("scroll", {"selector": "#map", "amount": 120, "modifiers": ["Shift"]})],
    ),
}


@pytest.fixture(scope="module")
def chromium(shared_browser, portal, tmp_path_factory):
    if shared_browser.engine == "chromium":
        yield shared_browser
        return
    home = Home(portal, tmp_path_factory.mktemp("reference"))
    browser = Browser(home, "chromium")
    yield browser.start()
    browser.close()
    home.close()


def reports(actor, steps):
    for tool, arguments in steps:
        actor.call(tool, **arguments)
        yield {"step": f"{tool} {arguments}", **actor.js("report()")}


LABELS = pytest.mark.not_in_webkit("WebKit's own label clicks its control first, and focuses it then")


@pytest.mark.parametrize("case", [pytest.param(case, marks=LABELS) if case == "toggles" else case for case in CASES])
def test_the_page_cannot_tell_the_tools_from_a_device(agent, a, chromium, case):
    html, steps = CASES[case]
    url = a.page(f"{STYLE}{RECORDER}<body>{html}")
    with chromium.devtools() as send:
        device = Device(send, url)
        try:
            expected = list(reports(device, steps))
        finally:
            device.close()
    assert any(report["events"] for report in expected)
    tab = agent.open(url)
    eventually(lambda: tab.js("document.readyState") == "complete")
    difference = "\n".join(unified_diff(lines(expected), lines(reports(tab, steps)), "device", "tools", lineterm=""))
    if difference:
        pytest.fail(difference, pytrace=False)


def lines(reports):
    return [
        line
        for report in reports
        for name, value in sorted(report.items(), key=lambda item: (item[0] != "step", item[0]))
        for line in (value if name == "events" else [f"{name}: {value}"])
    ]


# Browsers repeat `drag` and `dragover` at their own pace, so only the last `dragover` is compared.
DRAG_RECORDER = """<style>* { margin: 0 } body > [id] { display: block; height: 40px; width: 300px }</style><script>
let [log, over] = [[]]
function record({type, target, relatedTarget, clientY, cancelable, dataTransfer: data}) {
  const line = [type, target.id, relatedTarget?.id, cancelable]
  if (/^(dragstart|dragover|drop|dragend)$/.test(type)) line.push(clientY)
  if (data) line.push(data.dropEffect, data.effectAllowed.replace('uninitialized', 'all'), [...data.types].sort()
    .filter(kind => !kind.includes('moz')), [...data.items].map(item => item.kind).slice(0, 1))
  if (type === 'drop') line.push(data.getData('text/plain'), [...data.files].map(file => [file.name, file.type]),
    [...data.items].flatMap(item => item.webkitGetAsEntry()?.fullPath ?? []))
  if (type === 'dragover') over = line
  else if (target.id) log.push(line)
}
for (const type of `pointerdown mousedown pointercancel pointerup mouseup click dragstart dragenter dragover dragleave
  drop dragend`.split(/\\s+/)) addEventListener(type, record, true)
report = () => [...log, over, document.querySelector('input')?.value].map(line => JSON.stringify(line ?? null))
</script><body>"""
CARD = (
    """<p id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', '7'); %s"></p><p id=mid></p>"""
)
ZONE = '<p id=zone ondragover="%s; return false" ondrop="return false"></p>'
ALLOW, CHOOSE = "event.dataTransfer.effectAllowed = '%s'", "event.dataTransfer.dropEffect = '%s'"
DRAGS = {
    "an effect that the zone chooses": (CARD % (ALLOW % "copyMove") + ZONE % (CHOOSE % "copy"), True),
    "an effect that is not allowed": (CARD % (ALLOW % "move") + ZONE % (CHOOSE % "copy"), False),
    "a link into a field": ("<a id=link href=/x>Link</a><p id=mid></p><input id=field>", True),
}


def report_of_a_device(chromium, url, tool, **arguments):
    with chromium.devtools() as send:
        device = Device(send, url)
        try:
            device.call(tool, **arguments)
            return device.js("report()")
        finally:
            device.close()


@pytest.mark.parametrize("case", DRAGS)
def test_a_drag_has_the_events_and_data_of_a_real_one(agent, a, chromium, case):
    html, is_dropped = DRAGS[case]
    url, ends = a.page(DRAG_RECORDER + html), {"sourceX": 20, "sourceY": 10, "targetX": 20, "targetY": 106}
    expected = report_of_a_device(chromium, url, "drag", **ends)
    assert any(line.startswith('["drop"') for line in expected) == is_dropped
    tab = agent.open(url)
    assert tab.attempt("drag", **ends).is_error != is_dropped
    assert tab.js("report()") == expected


def test_a_file_drop_has_the_events_and_data_of_a_real_one(agent, a, home, chromium):
    (file := home.cwd / "dropped.txt").write_text("1")
    url = a.page(DRAG_RECORDER + ZONE % "")
    expected = report_of_a_device(chromium, url, "drop_files", x=150, y=20, paths=[str(file)])
    assert '"/dropped.txt"' in expected[1]
    tab = agent.open(url)
    tab.call("upload_file", selector="#zone", filePath=file.name)
    assert tab.js("report()") == expected
