"""XTEST, through python-xlib."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import XK, X, error
from Xlib.display import Display
from Xlib.ext import res, xtest
from Xlib.protocol.event import ClientMessage

from tabwarden.contract.desktop import Stroke
from tabwarden.desktop.screen import NoInput, Point, Window

NAMES = {
    "Enter": "Return",
    "Backspace": "BackSpace",
    "PageUp": "Prior",
    "PageDown": "Next",
    **{f"Arrow{way}": way for way in ("Left", "Right", "Up", "Down")},
}
UNICODE_KEYSYMS = 0x1000000
OTHER_LAYOUT = 0x6000
"""The bits of the keyboard's state that number its layout."""
HELD = X.ShiftMask | X.ControlMask | X.Mod1Mask | X.Mod4Mask | X.Mod5Mask | X.Button1Mask | X.Button3Mask
SECOND_CLICK_MS = 5
"""Two presses at the very same time count as one."""
FROM_A_PAGER = 2
"""Marks an activation request as a pager's, which a window manager treats as the user's and grants."""


class X11:
    counts_pixels = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        """Connects to the display that the browser's environment names."""
        if not (name := environment.get("DISPLAY")):
            raise NoInput("The browser runs without a display")
        if authority := environment.get("XAUTHORITY"):
            os.environ["XAUTHORITY"] = authority  # python-xlib reads it only from the environment.
        try:
            self._display = Display(name)
        except (error.DisplayError, error.ConnectionClosedError, OSError) as refusal:
            raise NoInput(f"The browser's display refused Tabwarden ({refusal}): check its XAUTHORITY") from refusal
        self.name = self._display.get_display_name().removesuffix(".0")
        self._root = self._display.screen().root
        self._borrowed: set[int] = set()
        if problem := self._why_unsupported():
            self._display.close()
            raise NoInput(problem)

    def _why_unsupported(self) -> str | None:
        if self._display.query_extension("XWAYLAND"):
            return "Wayland hides from Tabwarden which window is in front: log in to an X11 session"
        for extension in (xtest.extname, res.extname):
            if not self._display.has_extension(extension):
                return f"The display lacks the {extension} extension: start its server with `+extension {extension}`"
        if not self._listed("_NET_SUPPORTING_WM_CHECK"):
            return "The browser's display has no window manager"
        return None

    def _listed(self, name: str) -> list[int]:
        found = self._root.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return list(found.value) if found else []

    def _window(self, number: int) -> Window:
        # The server knows who made a window. `_NET_WM_PID` is only a claim, and a wrong one in a Flatpak.
        ids = self._display.res_query_client_ids([{"client": number, "mask": res.LocalClientPIDMask}]).ids
        return Window(number, ids[0].value[0] if ids else None)

    def windows(self) -> list[Window]:
        return [self._window(number) for number in reversed(self._listed("_NET_CLIENT_LIST_STACKING"))]

    def focused(self) -> Window | None:
        managed = self._listed("_NET_CLIENT_LIST_STACKING")
        window: Any = self._display.get_input_focus().focus
        with suppress(error.BadWindow):  # It has just closed.
            # Toolkits give the focus to a child of their window. A number stands for no window.
            while not isinstance(window, int):
                if window.id in managed:
                    return self._window(window.id)
                window = window.query_tree().parent
        return None

    def is_at(self, window: Window, point: Point) -> bool:
        screen = self._display.screen()
        if not (0 <= point[0] < screen.width_in_pixels and 0 <= point[1] < screen.height_in_pixels):
            return False
        under = self._root
        while under and under.id != window.number:
            under = under.translate_coords(self._root, *point).child
        return bool(under)

    def obstacle(self) -> str | None:
        state = self._root.query_pointer().mask
        if state & HELD:
            return "A key or a button is held down"
        if state & X.LockMask:
            return "Caps Lock is on"
        # An unmapped window can't grab input, but the error code shows whether another window has a grab.
        unseen = self._root.create_window(0, 0, 1, 1, 0, 0, X.InputOnly)
        modes = (X.GrabModeAsync, X.GrabModeAsync)
        answers = [
            unseen.grab_keyboard(False, *modes, X.CurrentTime),
            unseen.grab_pointer(False, 0, *modes, X.NONE, X.NONE, X.CurrentTime),
        ]
        unseen.destroy()
        return "A menu or the screen's lock has taken all input" if X.AlreadyGrabbed in answers else None

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self._display.grab_server()
        try:
            yield
        finally:
            self._display.ungrab_server()
            self._display.sync()

    def activate(self, window: Window) -> None:
        request = ClientMessage(
            window=window.number,
            client_type=self._display.get_atom("_NET_ACTIVE_WINDOW"),
            data=(32, [FROM_A_PAGER, X.CurrentTime, 0, 0, 0]),
        )
        self._root.send_event(request, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self._display.sync()

    def pointer(self) -> Point:
        found = self._root.query_pointer()
        return found.root_x, found.root_y

    def put_pointer(self, point: Point) -> None:
        self._root.warp_pointer(*point)

    def move(self, point: Point) -> None:
        xtest.fake_input(self._display, X.MotionNotify, root=self._root.id, x=point[0], y=point[1])

    def click(self, point: Point, count: int) -> None:
        self.move(point)
        # XTEST presses physical buttons, which a left-handed mapping swaps.
        button = self._display.get_pointer_mapping().index(X.Button1) + 1
        for nth in range(count):
            xtest.fake_input(self._display, X.ButtonPress, button, time=nth * SECOND_CLICK_MS)
            xtest.fake_input(self._display, X.ButtonRelease, button)

    def press(self, strokes: list[Stroke]) -> None:
        keys = self._keys_for({_keysym(stroke.key) for stroke in strokes})
        shift, control = (self._display.keysym_to_keycode(_keysym(name)) for name in ("Shift_L", "Control_L"))
        for stroke in strokes:
            code, is_shifted = keys[_keysym(stroke.key)]
            chord = [control] * stroke.command + [shift] * (stroke.shift or is_shifted) + [code]
            for each in chord:
                xtest.fake_input(self._display, X.KeyPress, each)
            for each in reversed(chord):
                xtest.fake_input(self._display, X.KeyRelease, each)

    def _keys_for(self, keysyms: set[int]) -> dict[int, tuple[int, bool]]:
        """Maps each keysym to its keycode and whether it needs Shift. A missing keysym borrows an unused keycode."""
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        layout = dict(enumerate(self._display.get_keyboard_mapping(first, last - first + 1), first))
        unused = [code for code, row in layout.items() if code in self._borrowed or not any(row)]
        rows = {code: list(row[:2]) for code, row in layout.items() if code not in unused}
        if self._root.query_pointer().mask & OTHER_LAYOUT:
            # Keeps only function keys, such as Enter.
            rows = {code: row for code, row in rows.items() if 0xFF00 <= row[0] <= 0xFFFF}
        keys = {}
        for keysym in keysyms:
            if code := next((code for code, row in rows.items() if keysym in row), None):
                keys[keysym] = code, rows[code][0] != keysym
            elif unused:
                keys[keysym] = (code := unused.pop()), False
                self._borrowed.add(code)
                self._display.change_keyboard_mapping(code, [(keysym, keysym)])
            else:
                raise NoInput("The keyboard's layout lacks these characters, and has no key to spare")
        return keys

    def close(self) -> None:
        # The mapping is restored only now, since a program looks up a key when it handles the event.
        for code in self._borrowed:
            self._display.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
        self._display.sync()
        self._display.close()


def _keysym(key: str) -> int:
    if len(key) > 1:
        return XK.string_to_keysym(NAMES.get(key, key))
    return ord(key) if ord(key) < 0x100 else UNICODE_KEYSYMS + ord(key)
