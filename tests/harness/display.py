"""An X display of the tests' own, with a window manager, and the user's other programs on it."""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from harness import eventually

# No key or button of its own, and no wait for an animation.
OPENBOX = """<openbox_config xmlns="http://openbox.org/3.4/rc">
<theme><animateIconify>no</animateIconify></theme><keyboard/><mouse/></openbox_config>"""


class Display:
    """Like a real one, it lets in only those who have its cookie."""

    def __init__(self, folder):
        if not all(map(shutil.which, ("Xvfb", "openbox", "xauth"))):
            pytest.skip("there is no X server: `apt install xvfb openbox xauth`")
        from Xlib.display import Display as Connection

        self._stack, self._windows = ExitStack(), []
        authority, cookie = folder / "Xauthority", secrets.token_hex(16)
        authority.touch()
        subprocess.run(["xauth", "-f", authority, "add", ":0", ".", cookie], check=True)
        screen = ["-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
        server = self._start("Xvfb", "-displayfd", "1", "-auth", authority, *screen, stdout=subprocess.PIPE)
        name = f":{int(server.stdout.readline())}"
        subprocess.run(["xauth", "-f", authority, "add", name, ".", cookie], check=True)
        self.env = {"DISPLAY": name, "XAUTHORITY": str(authority), "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"}
        (folder / "openbox.xml").write_text(OPENBOX)
        env = {**os.environ, **self.env, "XDG_CACHE_HOME": str(folder)}
        self._start("openbox", "--sm-disable", "--config-file", folder / "openbox.xml", env=env)
        with patch.dict(os.environ, self.env):
            self.x = Connection(name)
        self._stack.callback(self.x.display.socket.close)  # Ctrl+C has ended the server by then.
        self.root = self.x.screen().root
        eventually(lambda: self.root.get_full_property(self.x.get_atom("_NET_CLIENT_LIST"), 0), 30)

    def _start(self, *command, **options):
        process = self._stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))
        self._stack.callback(process.terminate)
        return process

    def open_window(self, width=200, height=100, *, stays_on_top=False):
        """Another program's, in the upper left corner. Unless it stays on top, it takes the focus."""
        from Xlib import X

        mask = X.KeyPressMask | X.ButtonPressMask | X.PointerMotionMask
        window = self.root.create_window(0, 0, width, height, 0, 0, event_mask=mask, override_redirect=stays_on_top)
        window.set_wm_normal_hints(flags=1)  # The user chose its place.
        window.map()
        self._windows.append(window)
        # Openbox may first have to catch up with each change of the keyboard map that typing has made.
        eventually(lambda: window.get_attributes().map_state == X.IsViewable, 90)
        if not stays_on_top:
            eventually(lambda: self.focus() == window)
        return window

    def close_windows(self):
        while self._windows:
            self._windows.pop().destroy()
        self.heard()

    def heard(self):
        """The kinds of input that those windows have had since the last time."""
        self.x.sync()
        kinds = {type(self.x.next_event()).__name__ for _ in range(self.x.pending_events())}
        return kinds & {"KeyPress", "ButtonPress", "MotionNotify"}

    def focus(self):
        return self.x.get_input_focus().focus

    def pointer(self):
        found = self.root.query_pointer()
        return found.root_x, found.root_y

    def put_pointer(self, x, y):
        self.root.warp_pointer(x, y)
        self.x.sync()

    def click(self):
        from Xlib import X

        for kind in X.ButtonPress, X.ButtonRelease:
            self.x.xtest_fake_input(kind, 1)
        self.x.sync()

    def key(self, name, *, down):
        from Xlib import XK, X

        code = self.x.keysym_to_keycode(XK.string_to_keysym(name))
        self.x.xtest_fake_input(X.KeyPress if down else X.KeyRelease, code)
        self.x.sync()

    def close(self):
        self._stack.close()
