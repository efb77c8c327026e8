import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from answercache.providers import gemini_caches
from answercache.providers.routes import read_routes
from tests.support.provider import CREDENTIAL, route_table


@pytest.fixture
def server(monkeypatch):
    """Answers every DELETE with its `status`, as a provider or as an outbound proxy."""

    class Handler(BaseHTTPRequestHandler):
        def do_DELETE(self):
            server.seen.append((self.path, self.headers["proxy-authorization"]))
            self.send_response(server.status)
            self.send_header("location", "/elsewhere")
            self.end_headers()

    monkeypatch.setenv("UPSTREAM_KEY", CREDENTIAL)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def delete_at(upstream):
    gemini_caches.delete(read_routes({"gemini": route_table("gemini", upstream)})["gemini"], "cachedContents/a")


def test_a_redirect_is_not_followed(server):
    server.status = 307
    with pytest.raises(gemini_caches.ProviderFailed, match="307"):
        delete_at(server.url)
    assert server.seen == [("/v1beta/cachedContents/a", None)]


def test_the_outbound_proxy_is_used_with_its_login(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//user:p%40ss@"))
    monkeypatch.setenv("no_proxy", "")
    delete_at(server.url)
    assert server.seen == [(f"{server.url}/v1beta/cachedContents/a", f"Basic {b64encode(b'user:p@ss').decode()}")]
