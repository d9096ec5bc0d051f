"""The sites of the benchmarks, served on loopback."""

import asyncio
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

JAVA_MANUAL = Path("/usr/share/doc/openjdk-17-doc/api")
SLOW_PAGES, SLOW_LATENCY_S = 12_000, 0.05
_DIGITS_TO_LETTERS = str.maketrans("0123456789", "abcdefghij")


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _serving(command, port):
    with subprocess.Popen(command) as process:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.terminate()


@contextmanager
def _nginx(site):
    port = _free_port()
    with tempfile.TemporaryDirectory() as folder:
        scratch = "".join(
            f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        Path(folder, "conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} "
            f"http {{ include /etc/nginx/mime.types; access_log off; sendfile on; keepalive_requests 9999999; {scratch}"
            f"server {{ listen 127.0.0.1:{port}; {site} }} }}"
        )
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with _serving([nginx, "-e", f"{folder}/errors", "-c", f"{folder}/conf"], port) as url:
            yield url


def java_manual():
    return _nginx(f"root {JAVA_MANUAL};")


def tree(levels, files=None):
    """11...1 pages, each with a menu, 2 KB of text, an image, a session link and ten children; all with ETags.

    Any other path is looked up in the folder `files`.
    """
    menu = "".join(f'<a href="/n/{digit}">Branch {digit}</a>' for digit in range(10))
    children = "".join(f'<a href="/n/${{n}}{digit}">Twig {digit}</a>' for digit in range(10))
    text = "The same sentence stands on every page. " * 48

    def answer(links):
        page = f'<title>Node $n</title><nav><a href="/">Root</a>{menu}</nav><main><h1>Node $n</h1><p>{text}</p>'
        page += f'<img src="/pictures/$n.png"><a href="?PHPSESSID=$request_id">Link here</a>{links}</main>'
        return f"{{ add_header ETag '\"0\"'; if ($http_if_none_match) {{ return 304; }} return 200 '{page}'; }}"

    return _nginx(
        f'default_type text/html; location ~ "^/(?<n>)$" {answer("")} '
        f'location ~ "^/n/(?<n>\\d{{{levels}}})$" {answer("")} '
        f'location ~ "^/n/(?<n>\\d{{1,{levels}}})$" {answer(children)} '
        f"location / {{ {f'root {files}' if files else 'return 404'}; }}"
    )


def shop(levels):
    """11...1 shelves of 18 URLs: the shelf, five products that a parameter selects, and twelve views of the shelf."""
    menu = '<nav><a href="/">Shop</a>' + "".join(f'<a href="/shelf/{n}">Aisle {n}</a>' for n in range(10)) + "</nav>"
    products = "".join(f'<li><a href="?item={n}">Product $n-{n}</a> for {n}9 EUR</li>' for n in range(1, 6))
    sorts, colours = ("name", "price", "age", "stars"), ("red", "green", "blue", "grey")
    queries = [*(f"sort={x}" for x in sorts), *(f"colour={x}" for x in colours)]
    queries += (f"colour={colour}&amp;sort={sort}" for colour, sort in zip(colours, sorts, strict=True))
    views = "".join(f'<a href="?{query}">{query}</a>' for query in queries)
    children = "".join(f'<a href="/shelf/${{n}}{digit}">Shelf ${{n}}{digit}</a>' for digit in range(10))
    product = f"<title>Product $n-$arg_item</title>{menu}<main><h1>Product $n-$arg_item</h1>"
    product += '<p>Article $n-$arg_item is sent within two days.</p><img src="/pictures/$n-$arg_item.png"></main>'

    def answer(links):
        shelf = f"<title>Shelf $n</title>{menu}<main><h1>Shelf $n</h1>{views}<ul>{products}</ul>{links}</main>"
        return f"{{ if ($arg_item ~ ^[1-5]$) {{ return 200 '{product}'; }} return 200 '{shelf}'; }}"

    return _nginx(
        f'default_type text/html; location ~ "^/(?<n>)$" {answer("")} '
        f'location ~ "^/shelf/(?<n>\\d{{{levels}}})$" {answer("")} '
        f'location ~ "^/shelf/(?<n>\\d{{1,{levels}}})$" {answer(children)} location / {{ return 404; }}'
    )


def slow_site(names):
    """Its pages are named in "words", or differ only in "numbers"."""
    port = _free_port()
    return _serving([sys.executable, __file__, str(port), names], port)


class _SlowPages(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.request = transport, b""

    def data_received(self, data):
        self.request += data
        if self.request.endswith(b"\r\n\r\n"):
            path, self.request = self.request.split()[1][1:].decode() or "0", b""
            status, body = 404, ""
            if path.isdigit():
                children = range(int(path) * 20 + 1, min(int(path) * 20 + 21, SLOW_PAGES))
                name = path.translate(_DIGITS_TO_LETTERS) if sys.argv[2] == "words" else path
                body = f"<title>On {name}</title><p>{f'A few words about {name}. ' * 10}</p>"
                status, body = 200, body + "".join(f'<a href="/{child}">on</a>' for child in children)
            answer = f"HTTP/1.1 {status} -\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n{body}"
            asyncio.get_running_loop().call_later(SLOW_LATENCY_S, self.transport.write, answer.encode())


async def _serve_slow_pages(port):
    await (await asyncio.get_running_loop().create_server(_SlowPages, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve_slow_pages(int(sys.argv[1])))
