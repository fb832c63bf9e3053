from email import message_from_bytes

import pytest

CONTENT = bytes(range(256)) * 5


@pytest.mark.cross_browser("firefox", "webkit")
def test_the_server_gets_the_name_and_bytes_from_a_visible_and_a_hidden_input(visit, home, a):
    (home.cwd / "résumé 1.pdf").write_bytes(CONTENT)
    done = a.page("")
    tab = visit(
        f"""<form action={done} method=post enctype=multipart/form-data onchange="changes++">
        <input type=file name=shown id=shown><label id=pick>Pick<input type=file name=unseen hidden></label>
        <button>Send</button></form><script>changes = 0</script>"""
    )
    assert "safari_upload_file" in tab.call("click", selector="#pick").notes
    for selector in ["#shown", "#pick"]:
        reply = tab.call("upload_file", selector=selector, filePath="résumé 1.pdf", forceNative=True)
        assert reply.text == "Uploaded: résumé 1.pdf (2 KB, verified 1 file(s))"
    assert "File path must be under" in tab.fails("upload_file", selector="#shown", filePath="/absent/a.txt").text
    assert tab.js("changes") == 2
    tab.call("click", text="Send")
    [request] = a.seen(done)
    form = message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
    parts = [(part.get_content_type(), part.get_payload(decode=True)) for part in form.get_payload()]
    assert parts == [("application/pdf", CONTENT)] * 2
    assert request.body.count('filename="résumé 1.pdf"'.encode()) == 2


def test_a_file_is_dropped_or_pasted_where_the_page_takes_it(visit, home):
    (home.cwd / "shot.PNG").write_bytes(CONTENT)
    tab = visit(
        """<p id=wall>Wall</p><p id=zone ondragover="return false" ondrop="take(event.dataTransfer)">Drop</p>
        <textarea onpaste="take(event.clipboardData)"></textarea><div id=rich contenteditable>x</div>
        <script>files = []; take = transfer => { files.push(transfer.files[0]); zone.append(files[0].name) }</script>"""
    )
    assert "takes no drop" in tab.fails("upload_file", selector="#wall", filePath="shot.PNG").text
    reply = tab.call("upload_file", selector="#zone", filePath="shot.PNG", verifyPreview=True)
    assert reply.text == "Uploaded via drop: shot.PNG"
    assert "ignored the paste" in tab.fails("paste_image", filePath="shot.PNG").text
    tab.call("click", selector="textarea")
    assert tab.call("paste_image", filePath="shot.PNG").text == "Pasted image: shot.PNG"
    read = "Promise.all(files.map(async file => [file.type, [...new Uint8Array(await file.arrayBuffer())]]))"
    assert tab.js(read) == [["image/png", list(CONTENT)]] * 2
    tab.call("paste_image", filePath="shot.PNG", selector="#rich")
    assert tab.js("rich.querySelector('img').src").startswith("data:image/png;base64,AAECAw")
