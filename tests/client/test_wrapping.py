import asyncio
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from answercache.client import AsyncClient, Client, Generated, Unavailable, Usage
from answercache.client.breaker import LONGEST_PAUSE_SECONDS, Breaker
from answercache.client.routes import Routes
from answercache.contract.errors import Invalid, Misconfigured, NotFound, Unauthenticated
from tests.support.driver import ANSWER, QUESTION, Clock
from tests.support.server import ADMIN_KEY


def never():
    raise AssertionError("the model was called")


def levels_logged(caplog):
    return [record.levelname for record in caplog.records if record.name.startswith("answercache.client")]


def lease_is_free(client, key):
    return client.lookup(key, QUESTION).reason != "fill_in_progress"


@pytest.fixture
def gateway():
    """Stands where the service should be, and answers with `reply`, or never when that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            server.requests += 1
            if server.reply is None:
                ended.wait()
                return
            self.send_response(server.reply[0])
            self.send_header("Location", server.url)
            self.end_headers()
            self.wfile.write(server.reply[1])

        def log_message(self, *_):
            pass

    ended = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.reply = f"http://127.0.0.1:{server.server_port}", 0, None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        ended.set()
        server.shutdown()


def test_generates_once_and_stores_sources_usage_and_actor(client, key):
    generated = Generated(ANSWER, sources=["cards"], tags=["faq"], usage=Usage(cost_usd=0.02), ttl_seconds=60)
    first = client.get_or_generate(key, QUESTION, lambda: generated, actor="u17")
    second = client.get_or_generate(key, QUESTION, never)

    assert (first.value, first.cached, first.store.stored) == (ANSWER, False, True)
    assert (second.value, second.cached) == (ANSWER, True)
    [entry] = client.entries(namespace=key["namespace"], actor="u17").items
    assert (entry.sources, entry.tags) == (["cards"], ["faq"])
    assert round((entry.expires_at - entry.created_at).total_seconds()) == 60
    record = client.decision(second.lookup.decision_id)
    assert record.saved_usd == 0.02
    assert record.detail["saved_ms"] > 0


def test_an_answer_invalidated_while_it_was_generated_is_returned_but_not_stored(client, key):
    def generate():
        client.invalidate(key["namespace"], {"tags": ["faq"]})
        return Generated(ANSWER, tags=["faq"])

    answer = client.get_or_generate(key, QUESTION, generate)
    assert (answer.value, answer.store.reason) == (ANSWER, "invalidated_during_generation")
    # Only the lease tells the service that this generation began after the invalidation.
    assert client.get_or_generate(key, QUESTION, lambda: Generated(ANSWER, tags=["faq"])).store.stored


@pytest.mark.parametrize(("options", "generations"), [({}, 1), ({"wait_ms": 0}, 4)], ids=["waiting", "control"])
def test_a_crowd_waits_for_one_generation(client, key, options, generations):
    calls, generating = [], threading.Barrier(generations, timeout=60)

    def generate():
        calls.append(1)
        generating.wait()
        time.sleep(0.2)  # For the others to arrive. One that comes later still gets the same outcome, as a hit.
        return ANSWER

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: client.get_or_generate(key, QUESTION, generate, **options), range(4)))
    assert [answer.value for answer in answers] == [ANSWER] * 4
    assert len(calls) == generations


def test_a_wait_goes_on_past_the_timeout_once_the_service_has_answered(new_client, service, key, monkeypatch):
    asked, timeouts, send = {"key": key, "query": QUESTION}, [], Routes._send
    lease = service.http.post("/v1/lookup", json=asked).json()["lease"]

    def send_patiently(routes, method, path, request, timeout):
        timeouts.append(timeout)
        if len(timeouts) == 2:
            service.http.post("/v1/store", json=asked | {"answer": ANSWER, "lease": lease})
        return send(routes, method, path, request, 60)

    monkeypatch.setattr(Routes, "_send", send_patiently)
    assert new_client(service.url, timeout=0.1).get_or_generate(key, QUESTION, never, wait_ms=20_000).cached
    assert timeouts == pytest.approx([0.1, 20.05])


def test_a_failed_generation_raises_and_frees_the_lease(client, key):
    def generate():
        assert not lease_is_free(client, key)
        raise ConnectionError("the provider is down")

    with pytest.raises(ConnectionError):
        client.get_or_generate(key, QUESTION, generate)
    assert lease_is_free(client, key)


def test_a_cancelled_generation_frees_the_lease(service, key):
    async def cancel_while_generating():
        async with AsyncClient(service.url, ADMIN_KEY, timeout=60) as client:
            generating = asyncio.Event()

            async def generate():
                generating.set()
                await asyncio.Event().wait()

            task = asyncio.create_task(client.get_or_generate(key, QUESTION, generate))
            await generating.wait()
            task.cancel()
            await asyncio.wait([task])
            return task.cancelled(), (await client.lookup(key, QUESTION)).reason

    assert asyncio.run(cancel_while_generating()) == (True, "no_candidate")


@pytest.mark.parametrize(
    ("made", "logged"),
    [(Generated("cut sh", store=False), ""), (object(), "must be JSON"), (None, "must not be null")],
)
def test_an_answer_that_is_not_stored_is_still_returned_and_frees_the_lease(client, key, caplog, made, logged):
    answer = client.get_or_generate(key, QUESTION, lambda: made)
    assert (answer.value, answer.store) == (getattr(made, "answer", made), None)
    assert logged in caplog.text
    assert lease_is_free(client, key)


def test_a_key_that_cannot_store_is_logged_and_loses_no_answer(client, new_client, service, key, caplog):
    reader = new_client(service.url, client.create_key(["lookup"]).key)
    assert reader.get_or_generate(key, QUESTION, lambda: ANSWER).value == ANSWER
    assert "lacks the store role" in caplog.text
    assert lease_is_free(client, key)


def test_a_bypass_runs_the_function_and_stores_nothing(client, key):
    answer = client.get_or_generate(key, QUESTION, lambda: ANSWER, risk=["high_stakes"])
    assert (answer.value, answer.lookup.outcome, answer.store) == (ANSWER, "bypass", None)


def test_misconfiguration_raises_before_the_model_is_called(client, new_client, service, key):
    with pytest.raises(Unauthenticated):
        new_client(service.url, "ac_wrong").get_or_generate(key, QUESTION, never)
    with pytest.raises(NotFound):
        new_client(service.url + "/wrong").get_or_generate(key, QUESTION, never)
    with pytest.raises(Invalid, match="principle"):
        client.get_or_generate(key | {"security_scope": {"tenant": "acme", "principle": "u17"}}, QUESTION, never)


def test_a_lenient_client_logs_misconfiguration_and_goes_on(new_client, service, key, caplog):
    lenient = new_client(service.url, "ac_wrong", strict=False)
    assert lenient.get_or_generate(key, QUESTION, lambda: ANSWER).value == ANSWER
    assert levels_logged(caplog) == ["ERROR"]


@pytest.mark.parametrize("typed", [" ", "a\0b", "\ud800", "a" * 5_000_000], ids=["blank", "nul", "surrogate", "huge"])
def test_nothing_that_an_end_user_types_fails_the_call_or_turns_the_cache_off(client, key, typed):
    assert client.get_or_generate(key, typed, lambda: ANSWER).value == ANSWER
    assert client.get_or_generate(key | {"context": [typed]}, QUESTION, lambda: ANSWER).value == ANSWER
    assert client.get_or_generate(key, QUESTION, lambda: ANSWER).store.stored


@pytest.mark.parametrize("reply", [None, (503, b'{"detail": "busy"}'), (502, b"<html>"), (429, b""), (200, b"<html>")])
def test_an_outage_is_met_once_and_the_function_just_runs(new_client, gateway, key, caplog, reply, monkeypatch):
    monkeypatch.setattr("answercache.client.breaker.FIRST_PAUSE_SECONDS", 3_600)
    gateway.reply = reply
    client = new_client(gateway.url, timeout=60 if reply else 0.3)
    answers = [client.get_or_generate(key, QUESTION, lambda: ANSWER) for _ in range(20)]
    assert {(answer.value, answer.lookup) for answer in answers} == {(ANSWER, None)}
    assert levels_logged(caplog) == ["WARNING"]
    # A request that timed out may not have been read yet, or even sent.
    assert gateway.requests in ((1,) if reply else (0, 1))


def test_a_redirect_is_not_followed(new_client, gateway, key):
    gateway.reply = (307, b"")
    with pytest.raises(Misconfigured, match="307"):
        new_client(gateway.url).get_or_generate(key, QUESTION, never)
    assert gateway.requests == 1


def test_an_invalidation_is_always_tried_and_always_raises(new_client, gateway, key):
    gateway.reply = (503, b"")
    client = new_client(gateway.url, strict=False)
    client.get_or_generate(key, QUESTION, lambda: ANSWER)
    with pytest.raises(Unavailable):
        client.invalidate("support", {"all": True})
    assert gateway.requests == 2


def test_with_nothing_listening_the_function_runs_and_an_invalidation_raises(new_client, key):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        client = new_client(f"http://127.0.0.1:{reserved.getsockname()[1]}")
        assert client.get_or_generate(key, QUESTION, lambda: ANSWER).value == ANSWER
        with pytest.raises(Unavailable):
            client.invalidate("support", {"all": True})


def test_the_breaker_lets_one_call_try_after_each_pause_and_recovers():
    breaker = Breaker(clock := Clock())
    breaker.failed()
    for pause in (2, 4, 8, 16, LONGEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS):
        clock.advance(pause - 0.1)
        assert not breaker.allows()
        clock.advance(0.1)
        assert [breaker.allows(), breaker.allows()] == [True, False]
        breaker.failed()
    breaker.succeeded()
    assert [breaker.allows(), breaker.allows()] == [True, True]


def test_the_blocking_client_works_inside_an_event_loop_and_refuses_an_async_function(service, key):
    async def generate():
        return ANSWER

    async def use(client):
        return client.get_or_generate(key, QUESTION, lambda: ANSWER).store.stored

    with Client(service.url, ADMIN_KEY, timeout=60) as client:
        with pytest.raises(TypeError, match="AsyncClient"):
            client.get_or_generate(key, QUESTION, generate)
        assert asyncio.run(use(client))


def test_one_async_client_serves_one_event_loop_after_another(service, key):
    client = AsyncClient(service.url, ADMIN_KEY, timeout=60)

    async def hit_and_close():
        async with client:
            return await client.lookup(key, QUESTION)

    asyncio.run(client.store(key, QUESTION, ANSWER))
    assert asyncio.run(hit_and_close()).answer == ANSWER


def test_a_forked_worker_opens_connections_of_its_own(service, key, monkeypatch):
    connections, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: connections.append(connect(*arguments)))
    with Client(service.url, ADMIN_KEY, timeout=60) as client:
        client.lookup(key, QUESTION)
        client.lookup(key, QUESTION)
        assert len(connections) == 1
        monkeypatch.setattr(os, "getpid", lambda: -1)
        client.lookup(key, QUESTION)
        assert len(connections) == 2
