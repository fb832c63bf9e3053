import re


def bare(text):
    """A snapshot with `ref` in place of each ref."""
    return re.sub(r"ref=\d+_\d+", "ref", text)


def ref_of(text, name):
    return re.search(rf'ref=(\S+) \w+ "{name}"', text)[1]


def test_shows_roles_names_states_and_all_text(visit, a):
    tab = visit(f"""
        <nav aria-label=Site><a href=/>Home</a> <a href="{a.origin}/docs?x=1"><img alt=Docs src=data:,></a></nav>
        <h2>Order <em>now</em></h2>
        <p>Some <b>bo</b>ld text.<br>Next line</p>
        <form><input name=children type=hidden><input name=id type=hidden>
          <label>Name <input value=Ada required></label>
          <input type=checkbox id=c checked><label for=c>Agree</label>
          <span id=l>Size</span><select aria-labelledby=l><option>S<option selected>M</select>
          <fieldset disabled><legend>Extra</legend><button>Add</button></fieldset>
        </form>
        <details><summary>More</summary>Folded away</details>
        <div style="display:none">Gone</div><div style="visibility:hidden">Unseen <i style="visibility:visible">Seen</i></div>
        <div style="cursor:pointer"><span>Card</span></div>
        <div contenteditable aria-label=Notes><p>Draft</p></div>
        <table><tr><th>A<th>B<tr><td>1<td><tr><td>2<td><button aria-pressed=true>Pin</button></table>
        <dialog open aria-label=Cookies><button>OK</button></dialog>""")
    assert bare(tab.call("snapshot").text).replace(" focused", "").splitlines() == [
        'dialog "Cookies"',
        '  ref button "OK"',
        'navigation "Site"',
        '  ref link "Home" href="/"',
        '  ref link "Docs" href="/docs?x=1"',
        'heading "Order now" level=2',
        "Some bold text.",
        "Next line",
        'ref textbox "Name" value="Ada" required',
        'ref checkbox "Agree" checked',
        'ref combobox "Size" value="M"',
        '  option "S"',
        '  option "M" selected',
        'group "Extra"',
        "  Extra",
        '  ref button "Add" disabled',
        'ref button "More" collapsed',
        "Seen",
        'ref generic "Card" clickable',
        'ref textbox "Notes" editable',
        "  Draft",
        "table",
        '  row "A | B"',
        '  row "1 | "',
        "  row",
        '    cell "2"',
        '    ref button "Pin" pressed',
    ]
    assert bare(tab.call("snapshot", selector="h2").text) == 'heading "Order now" level=2'
    assert "Element not found: #absent" in tab.fails("snapshot", selector="#absent").text
    assert "Invalid selector" in tab.fails("snapshot", selector="a:has-text(x)").text
