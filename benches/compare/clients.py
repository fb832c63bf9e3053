"""The least MCP client that works, so that the time measured is the server's."""

import itertools
import json
import socket
import subprocess
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
TIMEOUT_S = 90


@dataclass(frozen=True)
class Reply:
    result: Json
    failed: bool

    @property
    def text(self) -> str:
        parts = self.result.get("content", [{"text": self.result.get("message", "")}])
        return "\n".join(part.get("text", "") for part in parts)

    def ok(self) -> "Reply":
        if self.failed:
            raise RuntimeError(self.text[:400])
        return self


class Client:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        info = {"name": "compare", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info).ok()
        self.exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def exchange(self, message: Json) -> Json:
        raise NotImplementedError

    def request(self, method: str, **params: Any) -> Reply:
        message = self.exchange({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params})
        result = message.get("result") or message.get("error", {})
        return Reply(result, "error" in message or bool(result.get("isError")))


class Stdio(Client):
    """One request at a time, until `share` is called."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._stdin, self._stdout = process.stdin, process.stdout
        self._lock = threading.Lock()
        self._pending: dict[int, Future[Json]] | None = None
        super().__init__()

    def share(self) -> "Stdio":
        """Lets many threads have requests in flight."""
        if self._pending is None:
            self._pending = {}
            threading.Thread(target=self._hand_out_answers, args=[self._pending], daemon=True).start()
        return self

    def close(self) -> None:
        self._stdin.close()

    def _next_answer(self) -> Json:
        for line in self._stdout:
            if "method" not in (message := json.loads(line)):
                return dict(message)
        return {}

    def _hand_out_answers(self, pending: dict[int, Future[Json]]) -> None:
        while answer := self._next_answer():
            pending.pop(answer["id"]).set_result(answer)

    def exchange(self, message: Json) -> Json:
        if self._pending is not None:
            future = self._pending[message["id"]] = Future()
        with self._lock:
            self._stdin.write(json.dumps(message).encode() + b"\n")
            self._stdin.flush()
        if "id" not in message:
            return {}
        return self._next_answer() if self._pending is None else future.result(TIMEOUT_S)


class Http(Client):
    """One session on one kept connection. `http.client` would cost more than some servers do."""

    def __init__(self, port: int, token: str = "") -> None:
        self._port = port
        self._headers = {
            "Host": f"127.0.0.1:{port}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **({"Authorization": f"Bearer {token}"} if token else {}),
        }
        self.reconnect()
        super().__init__()
        self._headers["MCP-Protocol-Version"] = "2025-06-18"

    def reconnect(self) -> None:
        """Servers close a connection that has been idle."""
        self._socket = socket.create_connection(("127.0.0.1", self._port), TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")

    def exchange(self, message: Json) -> Json:
        body = json.dumps(message)
        head = "".join(f"{name}: {value}\r\n" for name, value in self._headers.items())
        self._socket.sendall(f"POST /mcp HTTP/1.1\r\n{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self._reader.readline()
        fields = (line.decode().partition(":") for line in iter(self._reader.readline, b"\r\n"))
        headers = {name.lower(): value.strip() for name, _, value in itertools.islice(fields, 100)}
        if session := headers.get("mcp-session-id"):
            self._headers["Mcp-Session-Id"] = session
        content = self._reader.read(int(headers["content-length"])) if "content-length" in headers else self._chunks()
        return dict(json.loads(content.rpartition(b"\ndata: ")[2])) if "id" in message else {}

    def _chunks(self) -> bytes:
        content = b"\n"
        while size := int(self._reader.readline(), 16):
            content += self._reader.read(size + 2)[:-2]
        self._reader.readline()
        return content
