"""Choosing in lists that a page draws itself, judged by what the page kept."""

from pathlib import Path

import pytest

WIDGETS = Path(__file__).with_name("dropdowns.js").read_text()


@pytest.fixture
def page(visit):
    return lambda script, html="": visit(f"<!doctype html><body>{html}<script>{WIDGETS};{script}</script>")


@pytest.mark.cross_browser("firefox", "webkit")
def test_an_option_that_comes_after_typing_is_chosen(page):
    tab = page("combobox('slow', {delay: 150}); combobox('deaf', {refuses: true})")
    assert tab.call("select_option", selector="#slow", value="plum").text == "Selected: Plum"
    assert "2 options match" in tab.fails("select_option", selector="#slow", value="lum").text
    for absent in ("Kiwi", ["Plum", "Kiwi"]):
        assert "Option not found" in tab.fails("select_option", selector="#slow", value=absent).text
    assert tab.js("[kept, slow.value]") == [{"slow": "Plum"}, "Plum"]
    assert tab.call("select_option", selector="#slow", value="jam").text == "Selected: Plum jam"
    assert "did not keep the choice" in tab.fails("select_option", selector="#deaf", value="Pear").text
    assert tab.js("[kept, deaf.value]") == [{"slow": "Plum jam"}, ""]


@pytest.mark.cross_browser("firefox")
def test_fill_makes_the_choice_or_says_that_there_is_none(page):
    tab = page(
        "combobox('fruit'); combobox('free', {isFree: true}); combobox('query', {attributes: 'type=search'})",
        """<p><input id=bare role=combobox onblur="value = ''"><p><input id=second>""",
    )

    def form(first):
        return [{"selector": first, "value": "Pear"}, {"selector": "#second", "value": "x"}]

    assert tab.fails("fill_form", fields=form("#bare")).text.startswith("Failed: #bare (Option not found")
    assert tab.call("fill_form", fields=form("#fruit")).text == "Selected: #fruit\nFilled: #second"
    assert "put its choice back" in tab.fails("clear_field", selector="#fruit").text
    for name in ["free", "query"]:
        assert "no option was chosen" in tab.call("fill", selector=f"#{name}", value="Pear").notes
        tab.call("wait_for", selector=f"#{name}-list li")
        assert tab.js("[document.activeElement.id, document.activeElement.value]") == [name, "Pear"]
    assert tab.js("kept") == {"fruit": "Pear"}


@pytest.mark.cross_browser("firefox")
def test_a_list_chooses_exactly_its_options_and_one_value_adds(page):
    tab = page("labels('ids'); tags('basket')")
    for selector in ["#ids", "#basket"]:
        assert tab.call("select_option", selector=selector, value=["Plum", "Pear"]).text == "Selected: Plum, Pear"
    assert tab.js("kept") == {"ids": "2,3", "basket": ["Plum", "Pear"]}
    tab.call("select_option", selector="#ids + div", value=["Apple", "Plum"])
    assert "It also has Plum, Pear" in tab.call("select_option", selector="#basket", value="Apple").notes
    assert tab.js("[kept, basket.ariaExpanded]") == [{"ids": "1,3", "basket": ["Plum", "Pear", "Apple"]}, "false"]
    for selector in ["#ids", "#basket"]:
        tab.call("clear_field", selector=selector)
    assert tab.js("kept") == {"ids": "", "basket": []}
    assert "these were selected: Pear" in tab.fails("select_option", selector="#ids", value=["Pear", "Kiwi"]).notes


@pytest.mark.cross_browser("firefox")
def test_a_long_list_a_list_box_and_what_is_no_list(page):
    tab = page(
        "long('rows'); listbox('box')",
        "<form><select id=unused hidden><option>a</select><button id=go onclick='kept.go = 1'>Go</button></form>",
    )
    assert tab.call("select_option", selector="#rows", value="r47").text == "Selected: Row 47"
    assert tab.js("rows.nextElementSibling.ariaExpanded") is False
    tab.call("fill", selector="#rows + button", value="Row 2")
    assert tab.call("verify_state", selector="#rows + button", expected="Row 2").json["match"]
    tab.call("select_option", selector="#box", value="Plum")
    for selector, words in {"#box": "DISABLED", "#go": "is no <select>", "#unused": "not visible"}.items():
        assert words in tab.fails("select_option", selector=selector, value="Plum jam").text
    assert tab.js("kept") == {"rows": "r2", "box": "Plum"}


def test_a_list_in_a_shadow_root_fades_out_in_a_hidden_tab(visit):
    tab = visit(
        """<div id=host><p role=option onclick="choose(textContent)">Plum</div><script>
        const root = host.attachShadow({mode: 'open'})
        root.innerHTML = `<button role=combobox aria-expanded=false aria-controls=list>Fruit</button>
          <div id=list role=listbox hidden><slot></slot></div>`
        const [button, list] = root.children
        button.onclick = () => { button.ariaExpanded = true; list.hidden = false }
        function choose(text) {
          Object.assign(button, {textContent: text, ariaExpanded: false})
          list.animate({opacity: 0}, 50).onfinish = () => list.hidden = true
        }</script>"""
    )
    assert tab.call("select_option", selector="#host", value="Plum").text == "Selected: Plum"
    assert tab.js("host.shadowRoot.lastChild.hidden")


def test_options_with_one_label_go_by_value_and_a_list_that_leaves_says_so(visit):
    tab = visit(
        """<div onclick="if (kept = event.target.dataset.value) this.remove(); else towns.hidden = false">
        <button role=combobox aria-controls=towns>Town</button><ul id=towns role=listbox hidden>
        <li role=option data-value=il>Springfield<li role=option data-value=ma>Springfield</ul></div>"""
    )
    assert '["il","ma"]' in tab.fails("select_option", role="combobox", value="Springfield").text
    assert "could not be checked" in tab.call("select_option", role="combobox", value="ma").notes
    assert tab.js("kept") == "ma"


def test_a_twin_of_the_chosen_option_is_clicked_and_no_option_twice(visit):
    tab = visit(
        """<script>log = []</script>
        <div onclick="towns.hidden = (value = event.target.dataset.value) && log.push(value)">
        <button id=town role=combobox aria-controls=towns>Springfield</button><ul id=towns role=listbox hidden>
        <li role=option data-value=il>Springfield<li role=option data-value=ma>Springfield</ul></div>
        <ul id=tags role=listbox aria-multiselectable=true onclick="log.push(event.target.textContent)">
        <li role=option aria-selected=false>Archive</li></ul>"""
    )
    tab.call("select_option", selector="#town", value="ma")
    assert "did not keep" in tab.fails("select_option", selector="#tags", value=["Archive"]).text
    assert tab.js("log") == ["ma", "Archive"]


def test_a_list_that_closes_before_the_first_choice_and_after_each_is_opened_again(visit):
    tab = visit("""<div><button id=box role=combobox aria-controls=list aria-expanded=false onclick="show(true)">Fruit
        </button></div><ul id=list role=listbox aria-multiselectable=true hidden>
        <li role=option>Pear<li role=option>Plum</ul>
        <script>
          const show = (isOpen) => [list.hidden, box.ariaExpanded] = [!isOpen, isOpen]
          const closeSoon = () => (list.animate({translate: '0 -9px'}, 400).onfinish = () => show(false))
          box.addEventListener('click', closeSoon, {once: true})
          list.onclick = ({target}) => {
            target.ariaSelected = true
            box.textContent = [...list.querySelectorAll('[aria-selected]')].map((each) => each.textContent.trim())
            closeSoon()
          }
        </script>""")
    assert tab.call("select_option", selector="#box", value=["Pear", "Plum"]).text == "Selected: Pear, Plum"
    assert tab.js("box.textContent") == "Pear,Plum"
