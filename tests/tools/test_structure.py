"""What Markdown and snapshots keep of a page's structure."""

import re

import pytest

SPANS = """<table><caption>Staff</caption>
    <thead><tr><th>Team<th>Name<th>Role</thead>
    <tfoot><tr><td colspan=2>All<td>4</tfoot>
    <tbody><tr><td rowspan=2>Red<td>Ada<td rowspan=9>Lead<tr hidden><td>Gone<tr><td>Grace</tbody>
    <tbody><tr><td rowspan=0>Green<td hidden>Id<td>Alan<td>Chief<tr><td>Edsger<td>Critic</tbody></table>"""
SPANS_ROWS = [
    ["Red", "Ada", "Lead"],
    ["Red", "Grace", "Lead"],
    ["Green", "Alan", "Chief"],
    ["Green", "Edsger", "Critic"],
]
PICTURE = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='300' height='100'/%3E"
MAP = f"""<body style="margin:0"><div id=gap></div>
    <img src="{PICTURE}" usemap=#plan alt=Plan style="display:block; margin-left:50px">
    <map name=plan>
      <area shape=rect coords="0,0,100,100" href=/hall alt=Hall>
      <area shape=circle coords="150,50,20" href=/well alt=Well>
      <area shape=poly coords="200,0 300,0 300,100 290,100 290,10 200,10" href=/wall title=Wall>
      <area shape=default href=/lawn alt=Lawn>
    </map>
    <script>went = []; onclick = (event) => {{ event.preventDefault(); went.push(event.target.pathname) }}</script>"""


def markdown(tab):
    return tab.call("read_page", format="markdown").json["text"]


def snapshot(tab):
    return re.sub(r"ref=\d+_\d+", "ref", tab.call("snapshot").text).splitlines()


def cells(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")]


def test_cells_that_span_leave_each_cell_in_its_column(visit):
    tab = visit(SPANS)
    header = ["Team", "Name", "Role"]
    assert markdown(tab).startswith("Staff\n\n|")
    assert cells(markdown(tab)) == [header, ["---"] * 3, *SPANS_ROWS, ["All", "", "4"]]
    rows = [line.split('"')[1].split(" | ") for line in snapshot(tab) if line.startswith("  row")]
    assert sorted(rows) == sorted([header, *SPANS_ROWS, ["All", "", "4"]])
    assert tab.call("extract_tables").json[0]["rows"] == [*SPANS_ROWS, ["All", "All", "4"]]


def test_a_row_with_a_control_keeps_its_columns_under_a_span(visit):
    tab = visit("<table><tr><td rowspan=2>Red<td>Ada<tr><td><button>Hire</button></table>")
    assert snapshot(tab) == ["table", '  row "Red | Ada"', "  row", '    cell "Red"', '    ref button "Hire"']


def test_a_table_made_of_roles_is_a_table(visit):
    tab = visit("""<div role=grid><div role=row><b role=columnheader>A</b><b role=columnheader>B</b></div>
        <div role=rowgroup><div role=row><div role=gridcell aria-rowspan=2>1</div><div role=gridcell>2</div></div>
        <div role=row><div role=gridcell>3</div></div></div></div>""")
    assert cells(markdown(tab))[2:] == tab.call("extract_tables").json[0]["rows"] == [["1", "2"], ["1", "3"]]


def test_a_table_that_is_the_fallback_of_a_canvas_is_read(visit):
    tab = visit("""<canvas><table role=grid><thead><tr><th>City<th>People</thead>
        <tbody><tr><td>Oslo<td><span>700</span></table><a href=/more>More</a></canvas>""")
    [table] = tab.call("extract_tables").json
    assert (table["headers"], table["rows"]) == (["City", "People"], [["Oslo", "700"]])
    assert cells(markdown(tab))[2] == ["Oslo", "700"]
    assert tab.call("read_page").json["text"].split() == ["City", "People", "Oslo", "700", "More"]
    assert any('row "Oslo | 700"' in line for line in snapshot(tab))
    assert tab.call("extract_links").json[0]["text"] == "More"
    assert tab.call("get_element", selector="td").json["text"] == "Oslo"


@pytest.mark.parametrize(
    "block",
    [
        "<pre>if a:\n    b  = 1\n\n    c</pre>",
        "<pre><code><b>if</b> a:\n  <i>  b</i>  = 1\n\n    c\n</code></pre>",
        "<pre>if a:<br>    b  = 1<br><br>    c</pre>",
        "<pre><code><div>if a:</div><div>    b  = 1</div><div><br></div><div>    c</div></code></pre>",
        "<div style='white-space:pre-wrap'>if a:\n    b  = 1\n\n    c</div>",
    ],
    ids=["plain", "highlighted", "breaks", "blocks", "styled"],
)
def test_preformatted_text_keeps_its_spaces(visit, block):
    tab = visit(block)
    assert [line for line in snapshot(tab) if line != '""'] == ['"if a:"', '"    b  = 1"', '"    c"']
    assert markdown(tab) == "```\nif a:\n    b  = 1\n\n    c\n```"


def test_prose_that_keeps_its_lines_is_not_taken_for_code(visit):
    tab = visit("<p style='white-space:pre-wrap'>Hello\nSee <a href=http://x.test/>this</a></p>")
    assert markdown(tab) == "Hello  \nSee [this](http://x.test/)"
    assert snapshot(visit("<pre>  A\n\nB</pre>")) == ['"  A"', '""', "B"]
    assert visit("<pre>  A\nB</pre>").call("read_page").json["text"] == "  A\nB"


def test_each_area_of_an_image_map_is_a_link(visit, a):
    tab = visit(MAP)
    for x, y in [(60, 10), (200, 50), (345, 50), (300, 50)]:
        tab.call("click", x=x, y=y)
    assert f"[Well]({a.origin}/well)" in markdown(tab)
    links = re.findall(r'ref=(\S+) link "(\w+)" href="(\S+)"', tab.call("snapshot").text)
    assert [name for _, name, _ in links] == ["Hall", "Well", "Wall", "Lawn"]
    assert [link["text"] for link in tab.call("extract_links").json] == ["Hall", "Well", "Wall", "Lawn"]
    tab.js("gap.style.height = '3000px'")
    for ref, _, _ in links:
        tab.call("click", ref=ref)
    tab.call("click", text="Well")
    assert tab.js("went") == ["/hall", "/well", "/wall", "/lawn"] * 2 + ["/well"]


def test_every_kind_of_link_keeps_its_address_and_its_name(visit, a):
    tab = visit(f"""<a href=/icon aria-label=Settings><svg width=9 height=9></svg></a>
        <svg width=200 height=20><a href=/new><text y=15>New</text></a>
          <a xlink:href=/old><text x=90 y=15>Old</text></a></svg>
        <a href=/logo><img src="{PICTURE}" alt=Logo></a><a href=/card><h3>Card</h3><p>Body</p></a>""")
    names = {"icon": "Settings", "new": "New", "old": "Old", "logo": "Logo", "card": "Card Body"}
    links = [line.strip() for line in snapshot(tab) if line != "img"]
    assert links == [f'ref link "{name}" href="/{path}"' for path, name in names.items()]
    listed = {link["href"]: link["text"] for link in tab.call("extract_links").json}
    assert listed == {f"{a.origin}/{path}": name for path, name in names.items()}
    text = markdown(tab)
    for path in ("icon", "new", "old", "card"):
        assert f"[{names[path]}]({a.origin}/{path})" in text


def test_markdown_shows_controls_and_what_is_struck_out(visit):
    tab = visit("""<ul><li><input type=checkbox checked> Done<li><input type=checkbox> Open</ul>
        <p>Name <input value=Ada> <input placeholder=City> <input type=password value=hunter2>
        <input type=hidden value=token> <select><option>S<option selected>M</select></p>
        <p><textarea>Note</textarea> <input type=submit value=Send><button>Stop</button>
        <button title=Close><svg width=9 height=9></svg></button></p>
        <p><del>$20</del> $15, 10<sup>3</sup> <progress value=3 max=4></progress></p>
        <div role=heading aria-level=2>Part</div>""")
    assert markdown(tab).split("\n\n") == [
        "-   [x] Done\n-   [ ] Open",
        "Name [text: Ada] [text, empty: City] [password: ********] [select: M]",
        "[textarea: Note] [button: Send] [button: Stop] [button: Close]",
        "~~$20~~ $15, 10<sup>3</sup> [progress: 3 of 4]",
        "## Part",
    ]


def test_a_snapshot_shows_controls_of_the_rarer_kinds(visit):
    tab = visit("""<div onmousedown="">Press</div><div ondblclick="">Twice</div><div aria-haspopup=menu>Menu</div>
        <input aria-label=Town list=towns><datalist id=towns><option value=Oslo><option value=Rome></datalist>
        <select aria-label=Car><optgroup label=Saab><option>Turbo</optgroup></select>
        <input type=range aria-label=Heat min=5 max=30 value=20><button title=Close>&times;</button>
        <iframe onload="this.contentDocument.designMode = 'on'" title=Editor></iframe>""")
    assert snapshot(tab) == [
        *(f'ref generic "{name}" clickable' for name in ("Press", "Twice", "Menu")),
        'ref combobox "Town"',
        '  option "Oslo"',
        '  option "Rome"',
        'ref combobox "Car" value="Turbo"',
        '  option "Turbo" group="Saab" selected',
        'ref slider "Heat" value="20" type="range" min="5" max="30"',
        'ref button "\xd7" title="Close"',
        'iframe "Editor"',
        "  ref textbox editable",
    ]


def test_an_icon_gets_whatever_name_the_page_gives_it(visit):
    icons = {
        '"Edit"': "<svg aria-hidden=true title=Edit></svg>",
        '"Copy"': "<span><svg aria-hidden=true><title>Copy</title></svg></span>",
        '"Share"': "<i aria-hidden=true aria-label=Share></i>",
        '"Print"': "<span data-tooltip=Print></span>",
        'icon="trash"': "<svg aria-hidden=true><use href='#trash'></use></svg>",
        'icon="gear"': "<svg data-icon=gear></svg>",
        'icon="pen-nib"': "<i class='fa fa-fw fa-solid fa-pen-nib'></i>",
        'icon="save"': "<img alt='' src='/icons/save.png?v=1'>",
    }
    for wrapper in ("<div style='cursor:pointer'>{}</div>", "<div onclick=''>{}</div>", "<button>{}</button>"):
        tab = visit("<style>svg { width: 9px; height: 9px }</style>" + "".join(map(wrapper.format, icons.values())))
        assert [line.replace("clickable", "").split()[2] for line in snapshot(tab)] == list(icons), wrapper
    assert tab.call("find", text="trash").text.startswith("1 match")
    status = visit("<table><tr><td>Build<td><span title=Passed class=tick></span></table>")
    assert 'img "Passed"' in status.call("snapshot").text
    assert cells(markdown(status))[0] == ["Build", "Passed"]
    assert status.call("extract_tables").json[0]["rows"] == [["Build", "Passed"]]


def test_the_options_of_a_list_are_part_of_the_text(visit):
    tab = visit("<p>Author <select><option>Ada<option selected>Grace</select></p><select hidden><option>Alan</select>")
    assert tab.call("read_page").json["text"].split() == ["Author", "Ada", "Grace"]
    assert tab.call("wait_for", text="Grace", timeout=0).text == "Found text: Grace"


def test_markdown_keeps_text_between_lines_of_code_in_its_place(visit):
    line = "<div style='white-space:pre; font-family:monospace'>{}</div>"
    tab = visit(line.format("one") + line.format("two") + "<span>then</span>" + line.format("three"))
    text = tab.call("read_page", format="markdown").json["text"]
    assert text.split() == ["```", "one", "two", "```", "then", "```", "three", "```"]
