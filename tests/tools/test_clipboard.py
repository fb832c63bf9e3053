"""The desktop's programs are stood in for by scripts, so that no desktop is needed or touched."""

import shutil


def test_the_clipboard_is_written_read_back_and_never_pretended(home, tmp_path):
    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    agent, cat, board = home.agent(PATH=str(tmp_path)), shutil.which("cat"), tmp_path / "board"
    assert "There is no clipboard here" in agent.fails("clipboard_read").text
    assert "There is no clipboard here" in agent.fails("clipboard_write", text="x").text

    install("pbcopy", f"{cat} > '{board}'")
    install("pbpaste", f"{cat} '{board}'")
    text = "é😀 $(true)\r\n"
    assert agent.call("clipboard_write", text=text).text == "Copied 12 chars to clipboard"
    assert board.read_bytes() == text.encode()
    assert agent.call("clipboard_read").text == text

    install("pbcopy", f"{cat} > /dev/null")
    assert "does not hold the text" in agent.fails("clipboard_write", text="lost").text
    agent.close()
