"""The user's browser: started by the tests and not by Tabwarden, with a puppet in the extension as their hands."""

import asyncio
import itertools
import json
import os
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

from websockets.sync.server import serve

from harness.home import ONLY_LOOPBACK
from tabwarden.browsers.build import build_extension
from tabwarden.browsers.find import find_browser
from tabwarden.browsers.launch import STARTERS
from tabwarden.state.pairings import Pairing, Pairings
from tabwarden.state.ports import bridge_ports

PUPPET = Path(__file__).parent / "puppet"

# name: (the extension's build, the browser that runs it, the bends that are on from the start)
SETUPS = {
    "chromium": ("chromium", "chromium", {}),
}


class Browser:
    def __init__(self, home, setup, name="default"):
        self.setup = setup
        self.build, self.engine, bends = SETUPS[setup]
        self.folder = home.path.parent / f"browser-{name}"
        self.extension = self.folder / "extension"
        self.pid = None
        self._lock = threading.Condition()
        self._puppet = None
        self._ids = itertools.count()
        self._server = serve(self._greet, "127.0.0.1", 0, max_size=None)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

        pairing = Pairing(name, self.build)
        Pairings(home.path).save(pairing)
        build_extension(self.extension, pairing, bridge_ports(home.path))
        shutil.copytree(PUPPET, self.extension / "puppet")
        settings = {"port": self._server.socket.getsockname()[1], "bends": bends}
        (self.extension / "puppet/settings.js").write_text(f"export const settings = {json.dumps(settings)};")
        main = self.extension / "background/main.js"
        main.write_text(f'import "../puppet/puppet.js";\n{main.read_text()}')

    def start(self):
        program = find_browser(self.engine).path

        def spawn(arguments, descriptors):
            files = [
                (os.POSIX_SPAWN_OPEN, 1, self.folder / "browser.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
                (os.POSIX_SPAWN_DUP2, 1, 2),
                *((os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in descriptors.items()),
            ]
            argv = [program, *(ONLY_LOOPBACK if self.engine == "chromium" else []), *arguments]
            self.pid = os.posix_spawn(program, argv, os.environ, file_actions=files, setpgroup=0)

        asyncio.run(STARTERS[self.engine](spawn, self.folder / "profile", self.extension, headless=True))
        return self

    def quit(self):
        if self.pid:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        self.pid = self._puppet = None

    def close(self):
        self.quit()
        self._server.shutdown()

    def _greet(self, socket):
        with self._lock:
            self._puppet = socket
            self._lock.notify_all()
        socket.recv_events_thread.join()
        with self._lock:
            if self._puppet is socket:
                self._puppet = None

    def do(self, move, *args):
        """Makes one of the moves in puppet.js."""
        with self._lock:
            assert self._lock.wait_for(lambda: self._puppet, 45), "the extension's background is not running"
            number = next(self._ids)
            self._puppet.send(json.dumps({"id": number, "move": move, "args": args}))
            while (answer := json.loads(self._puppet.recv(30)))["id"] != number:
                pass
        assert "error" not in answer, answer["error"]
        return answer.get("result")

    def api(self, path, *args):
        """Calls the browser's own, unbent API, such as `tabs.query`."""
        return self.do("api", path, args)

    def bend(self, **bends):
        """Sets the bends of bends.js, until the test ends."""
        self.do("bend", bends)

    def tabs(self, url=None):
        return [tab for tab in self.api("tabs.query", {}) if url in (None, tab.get("url"))]
