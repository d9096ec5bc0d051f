"""A website on loopback that a test fills with pages, and that remembers what it was asked."""

import random
import socket
import string
import threading
from collections import Counter
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from functools import lru_cache
from html import escape
from http.client import responses
from socketserver import StreamRequestHandler, ThreadingTCPServer


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


def words(seed, count=30):
    """Made-up words without digits, the same for the same seed."""
    return _words(str(seed), count)


@lru_cache(10_000)
def _words(seed, count):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(count))


def document(text, links=(), head="", body=""):
    anchors = " ".join(f'<a href="{escape(link)}">link</a>' for link in links)
    return f"<!doctype html><html><head>{head}</head><body><main><p>{text}</p>{anchors}{body}</main></body></html>"


class Request(StreamRequestHandler):
    """What a route function gets: `command`, `path`, `headers`, `body`, and `wfile` to answer by hand.

    It reads only what our clients send. With http.server, a request cost several times as much.
    """

    disable_nagle_algorithm = True

    def handle(self):
        while self._read() and (answer := self._route()):
            self._send(answer)
            if "close" in (self.headers["Connection"], answer.headers.get("Connection")):
                break

    def _read(self):
        if not (first_line := self.rfile.readline()):
            return False
        if not first_line.endswith(b" HTTP/1.1\r\n"):  # Such as a TLS greeting.
            self._send(Answer(status=400))
            return False
        self.command, self.path, _ = first_line.decode("latin-1").split(" ")
        self.headers = Message()
        while line := self.rfile.readline().rstrip(b"\r\n"):
            name, _, value = line.decode("latin-1").partition(":")
            self.headers[name] = value.strip(" \t")
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        return True

    def _route(self):
        site = self.server.site
        if self.command not in ("GET", "POST", "PUT"):
            return Answer(status=501, headers={"Connection": "close"})
        site.seen.append((self.path, self.headers))
        route = site.routes.get(self.path, site.otherwise)
        if (answer := route(self) if callable(route) else route) is None:
            return None
        etag = answer.headers.get("ETag")
        if etag and etag == self.headers["If-None-Match"]:
            answer = Answer(status=304)
        site.statuses[answer.status] += 1
        return answer

    def _send(self, answer):
        payload = answer.body if isinstance(answer.body, bytes) else answer.body.encode()
        headers = {"Content-Type": answer.content_type, **answer.headers}.items()
        lines = [
            f"HTTP/1.1 {answer.status} {responses.get(answer.status, '')}",
            f"Date: {formatdate(usegmt=True)}",
            *(f"{name}: {value}" for name, value in headers),
            f"Content-Length: {len(payload)}",
        ]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode("latin-1") + payload)


class _Server(ThreadingTCPServer):
    request_queue_size = 128
    allow_reuse_address = daemon_threads = True

    def serve_until(self, stopping):
        while not stopping.is_set():
            self.handle_request()

    def handle_error(self, *_):
        pass  # The crawler hangs up on bodies that it does not want.


class LocalSite:
    """`routes` maps a request target to an Answer, or to a function from the Request to one (None hangs up)."""

    def __init__(self, tls=None):
        self.routes = {}
        self.otherwise = Answer("No such page", 404)
        self.seen = []
        self.statuses = Counter()
        self.stopping = threading.Event()
        self._server = _Server(("127.0.0.1", 0), Request)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self):
        self._serving = threading.Thread(target=self._server.serve_until, args=[self.stopping], daemon=True)
        self._serving.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        socket.create_connection(self._server.server_address).close()  # This ends its wait for a request.
        self._serving.join()
        self._server.server_close()

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, links=(), *, text=None, head="", body="", headers=None):
        """An HTML page. Unless `text` is given, it has words of its own."""
        self.routes[path] = Answer(document(text or words(path), links, head, body), headers=headers or {})

    def pages(self, count, **parts):
        """A home page that links to `count` others. Returns all the paths."""
        paths = [f"/page-{number}" for number in range(count)]
        self.page("/", paths, **parts)
        for path in paths:
            self.page(path, **parts)
        return ["/", *paths]

    def serve(self, answer):
        """`answer` gives a target's HTML, ("redirect", path), or None for a 404."""

        def route(request):
            given = None if request.path == "/robots.txt" else answer(request.path)
            if isinstance(given, tuple):
                return Answer(status=301, headers={"Location": given[1]})
            return Answer(given) if given else Answer("No such page", 404)

        self.otherwise = route

    def redirect(self, path, target, status=301, headers=None):
        self.routes[path] = Answer(status=status, headers={"Location": target, **(headers or {})})

    def text(self, path, content):
        self.routes[path] = Answer(content, content_type="text/plain")

    @property
    def hits(self):
        return Counter(path for path, _ in self.seen)

    def forget(self):
        self.seen.clear()
        self.statuses.clear()
