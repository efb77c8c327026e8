import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.driver import ANSWER, QUESTION, key
from tests.support.server import ADMIN_KEY, Server


def begin(server, route, **fields):
    """Sends a request's head, and returns once the service has asked for its body: a function that sends the rest."""
    body = json.dumps({"key": key(), **fields}).encode()
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"Authorization: Bearer {ADMIN_KEY}\r\nContent-Length: {len(body)}\r\nExpect: 100-continue"
    connection.sendall(f"POST {route} HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode())
    assert connection.recv(1_000).startswith(b"HTTP/1.1 100")

    def finish():
        with connection, connection.makefile("rb") as reply:
            connection.sendall(body)
            return json.loads(reply.read().partition(b"\r\n\r\n")[2])

    return finish


@pytest.mark.parametrize("backend", ["sqlite"])
def test_requests_and_waiters_finish_before_the_service_stops(env):
    abandoned = "Who wrote Middlemarch?"
    with Server(env) as server, ThreadPoolExecutor() as threads:
        lease, _ = (
            server.http.post("/v1/lookup", json={"key": key(), "query": query}).json()["lease"]
            for query in (QUESTION, abandoned)
        )
        waiters = [
            threads.submit(begin(server, "/v1/lookup", query=query, wait_ms=600_000)) for query in (QUESTION, abandoned)
        ]
        finish_store = begin(server, "/v1/store", query=QUESTION, answer=ANSWER, lease=lease)

        server.process.terminate()
        server.wait_until_refused()
        assert not any(waiter.done() for waiter in waiters)
        assert finish_store()["stored"] is True
        assert waiters[0].result()["answer"] == ANSWER
        assert waiters[1].result()["reason"] == "fill_in_progress"
        assert server.process.wait(60) == 0
        assert [line["message"] for line in server.log] == ["started", "stopped"]
