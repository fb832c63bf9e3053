"""What three whole jobs cost a model, in calls and characters. Each is judged by what its server saw.

Both servers get the same steps: read each page's whole snapshot once, fill its fields in one call, and search for the
confirmation. A frame that the snapshot leaves out costs the calls that enter it.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from benches.compare.clients import Json, Stdio
from benches.compare.lab import Lab, free_port, is_listening, wait_until
from benches.compare.servers import Playwright, Server, Tabwarden
from benches.compare.suites import Figures
from tabwarden.demo.site import Site

COUNTS = ("calls", "characters read", "characters written")
PASSWORD = "correct horse"
DJANGO = {
    "PYTHONPATH": str(Path(__file__).parents[2] / "tests/apps"),
    "DJANGO_SETTINGS_MODULE": "library.settings",
    "DJANGO_SUPERUSER_PASSWORD": PASSWORD,
}
HEADER = "<nav><a href=/>Home</a> <a href=/shop>Shop</a> <a href=/help>Help</a></nav>"
SIGN_UP = """<h1>Sign up</h1><p>We write once a month.</p><form method=post action=/joined>
<label>Name <input name=name></label> <label>Email <input name=email type=email></label>
<label>Country <select name=country><option>France<option>Kenya<option>Peru</select></label>
<label>Remarks <textarea name=remarks></textarea></label>
<label><input type=checkbox name=terms> I agree</label> <button>Join</button></form>"""
CHECKOUT = """<h1>Checkout</h1><table><tr><th>Item<th>Price<tr><td>Lamp<td>40.00<tr><td>Total<td>40.00</table>
<form method=post action=/ordered><label>Street <input name=street></label> <label>City <input name=city></label>
<iframe title=Payment src={card}></iframe> <button>Place order</button></form>"""
CARD = """<form method=post action=/card><label>Card number <input name=number></label>
<label>Expiry <input name=expiry></label> <label>Code <input name=code></label> <button>Use card</button></form>"""

Fields = dict[tuple[str, str], str]
"""Values by role and name."""


class Agent:
    """Knows of a page only what replies have said."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.counts: Counter[str] = Counter()
        self.seen = ""

    def call(self, tool: str, **arguments: Any) -> str:
        text = self.server.call(tool, **arguments).ok().text
        written = tool + json.dumps({**self.server.scope, **arguments}, separators=(",", ":"))
        self.counts.update(dict(zip(COUNTS, (1, len(text), len(written)), strict=True)))
        return text

    def ref(self, role: str, name: str) -> str:
        lines = (line for line in self.seen.splitlines() if f'{role} "{name}' in line)
        if found := re.search(r"\bref=(\w+)", next(lines, "")):
            return found[1]
        raise LookupError(f"no {role} {name!r} in {self.seen}")

    def open(self, url: str) -> None:
        raise NotImplementedError

    def look(self) -> None:
        raise NotImplementedError

    def fill(self, fields: Fields) -> None:
        raise NotImplementedError

    def click(self, role: str, name: str) -> None:
        raise NotImplementedError

    def fill_with_frame(self, fields: Fields, framed: Fields, button: str) -> None:
        """Fills the page's fields and its frame's, and presses a button in the frame."""
        raise NotImplementedError

    def find(self, text: str) -> str:
        raise NotImplementedError


class OnTabwarden(Agent):
    def open(self, url: str) -> None:
        self.server.scope = {}
        opened, _ = json.JSONDecoder().raw_decode(self.call("safari_new_tab", url=url))
        self.server.scope = {"receipt": opened["receipt"]}

    def look(self, **place: Any) -> None:
        self.seen = self.call("safari_snapshot", **place)

    def fill(self, fields: Fields, **place: Any) -> None:
        entries = [{"ref": self.ref(*field), "value": value} for field, value in fields.items()]
        self.call("safari_fill_form", fields=entries, **place)

    def click(self, role: str, name: str, **place: Any) -> None:
        self.call("safari_click", ref=self.ref(role, name), **place)

    def fill_with_frame(self, fields: Fields, framed: Fields, button: str) -> None:
        self.fill(fields)
        page, frame = self.seen, re.findall(r' frame="(.*?)"', self.seen)[0]
        self.look(frame=frame)
        self.fill(framed, frame=frame)
        self.click("button", button, frame=frame)
        self.seen = page

    def find(self, text: str) -> str:
        return self.call("safari_find", text=text)


class OnPlaywright(Agent):
    def open(self, url: str) -> None:
        self.call("browser_navigate", url=url)

    def look(self) -> None:
        self.seen = self.call("browser_snapshot")

    def fill(self, fields: Fields) -> None:
        entries: list[Json] = [
            {"name": name, "type": role, "target": self.ref(role, name), "value": value}
            for (role, name), value in fields.items()
        ]
        self.call("browser_fill_form", fields=entries)

    def click(self, role: str, name: str) -> None:
        self.call("browser_click", target=self.ref(role, name))

    def fill_with_frame(self, fields: Fields, framed: Fields, button: str) -> None:
        self.fill(fields | framed)
        self.click("button", button)

    def find(self, text: str) -> str:
        return self.call("browser_find", text=text)


def _posted(site: Site, path: str) -> dict[str, str]:
    site.wait_for(path)
    (request,) = site.seen(path)
    return dict(parse_qsl(request.body.decode()))


def _textboxes(values: dict[str, str]) -> Fields:
    return {("textbox", name): value for name, value in values.items()}


def form(agent: Agent, lab: Lab) -> None:
    lab.a.page(f"{HEADER}<h1>Welcome, Ada</h1>", "/joined")
    agent.open(lab.a.page(HEADER + SIGN_UP, "/join"))
    agent.look()
    texts = _textboxes({"Name": "Ada", "Email": "ada@example.com", "Remarks": "None"})
    agent.fill({**texts, ("combobox", "Country"): "Kenya", ("checkbox", "I agree"): "true"})
    agent.click("button", "Join")
    assert "Welcome, Ada" in agent.find("Welcome")
    sent = {"name": "Ada", "email": "ada@example.com", "country": "Kenya", "remarks": "None", "terms": "on"}
    assert _posted(lab.a, "/joined") == sent


def checkout(agent: Agent, lab: Lab) -> None:
    lab.a.page(f"{HEADER}<h1>Thank you for order 7</h1>", "/ordered")
    lab.b.page("Card accepted", "/card")
    agent.open(lab.a.page(HEADER + CHECKOUT.format(card=lab.b.page(CARD, "/pay")), "/checkout"))
    agent.look()
    card = _textboxes({"Card number": "4242424242424242", "Expiry": "12/30", "Code": "123"})
    agent.fill_with_frame(_textboxes({"Street": "1 High Street", "City": "Leeds"}), card, "Use card")
    assert _posted(lab.b, "/card") == {"number": "4242424242424242", "expiry": "12/30", "code": "123"}
    agent.click("button", "Place order")
    assert "order 7" in agent.find("Thank you")
    assert _posted(lab.a, "/ordered") == {"street": "1 High Street", "city": "Leeds"}


def django_admin(agent: Agent, lab: Lab) -> None:
    django, port = [sys.executable, "-m", "django"], free_port()
    for words in "migrate --run-syncdb", "createsuperuser --noinput --username ada --email ada@example.com":
        setup = lab.spawn([*django, *words.split()], DJANGO)
        setup.communicate()
        assert setup.returncode == 0, f"`django {words}` failed. Install the dependency group `apps`."
    with closing(sqlite3.connect(lab.home / "library.db", isolation_level=None)) as database:
        database.execute("insert into library_author (name) values ('Grace')")
        books = [(f"Volume {number:02}",) for number in range(1, 21)]
        database.executemany("insert into library_book (title, author_id, manuscript) values (?, 1, 'a.txt')", books)
        lab.spawn([*django, "runserver", "--noreload", f"127.0.0.1:{port}"], DJANGO)
        wait_until(lambda: is_listening(port))

        agent.open(f"http://127.0.0.1:{port}/admin/")
        agent.look()
        agent.fill(_textboxes({"Username": "ada", "Password": PASSWORD}))
        for control in ("button", "Log in"), ("link", "Books"), ("link", "Volume 07"):
            agent.click(*control)
            agent.look()
        agent.fill(_textboxes({"Title": "Notes"}))
        agent.click("button", 'Save"')
        assert "was changed successfully" in agent.find("successfully")
        assert database.execute("select id from library_book where title = 'Notes'").fetchall() == [(7,)]


JOBS: dict[str, Callable[[Agent, Lab], None]] = {
    "a form": form,
    "a checkout with a cross-origin frame": checkout,
    "a Django admin edit": django_admin,
}


def jobs(kind: type[Server]) -> Figures:
    figures: Figures = {}
    with Lab() as lab:
        server = kind(lab)
        if isinstance(server, Playwright):
            # With its default wait after an action, it needs no extra calls to see the next page.
            assert isinstance(server.client, Stdio)
            server.client.close()
            server.client = Stdio(server.start("--timeout-settle=500"))
        for name, job in JOBS.items():
            agent = OnTabwarden(server) if isinstance(server, Tabwarden) else OnPlaywright(server)
            job(agent, lab)
            figures |= {f"{name}: {count}": agent.counts[count] for count in COUNTS}
    return figures
