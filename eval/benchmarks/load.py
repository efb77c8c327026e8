"""More requests than the service can serve, and then a long steady load.

python -m eval.benchmarks.load DATA_FOLDER [--minutes 10]
"""

import asyncio
import itertools
import json
import random
import time
from collections import defaultdict

from eval.benchmarks.harness import Wire, deployment, parser_for, read_lines, resident_mib, spread
from tests.support.driver import key
from tests.support.server import ADMIN_KEY, Server

CONNECTIONS = 800
OVERLOAD_SECONDS = 15
LOOKUP = f"POST /v1/lookup HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"


async def overload(server, texts):
    """Each connection sends new questions back to back, and obeys `Retry-After`."""
    timings, peak = defaultdict(list), 0
    deadline = time.monotonic() + OVERLOAD_SECONDS

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.sleep(random.random())
        while time.monotonic() < deadline:
            body = json.dumps({"key": key(), "query": next(texts)}).encode()
            started = time.perf_counter()
            writer.write(f"{LOOKUP}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = dict(line.split(": ", 1) for line in lines)
            await reader.readexactly(int(headers["content-length"]))
            timings[status.split()[1]].append((time.perf_counter() - started) * 1000)
            if status.split()[1] == "503":
                await asyncio.sleep(int(headers["retry-after"]))
        writer.close()

    clients = asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    while not clients.done():
        peak = max(peak, resident_mib(server.process.pid))
        await asyncio.sleep(0.2)
    await clients
    for status, milliseconds in sorted(timings.items()):
        print(f"{CONNECTIONS} connections: {len(milliseconds):,} answered {status}, in {spread(milliseconds)} ms")
    wire = Wire(server.port)
    afterwards = [wire.post("/v1/lookup", {"key": key(), "query": next(texts)})[1] for _ in range(100)]
    print(f"at most {peak:.0f} MiB resident; misses straight afterwards took {spread(afterwards)} ms", flush=True)


def soak(server, texts, minutes):
    """Lookups, stores, evictions and invalidations over 20 tenants, in a namespace that is soon full."""
    wire, rng, resident, requests = Wire(server.port), random.Random(0), [], 0
    wire.call("PUT", "/v1/namespaces/support", {"max_entries": 2_000, "settle_seconds": 0})
    for _ in range(minutes):
        until = time.monotonic() + 60
        while time.monotonic() < until:
            asked = {
                "key": key(security_scope=f"t{rng.randrange(20)}"),
                "query": texts[int(len(texts) * rng.random() ** 6)],
            }
            reply, requests = wire.post("/v1/lookup", asked)[0], requests + 1
            source = [f"doc-{rng.randrange(200)}"]
            if reply["outcome"] == "miss":
                wire.post(
                    "/v1/store", asked | {"answer": "An answer. " * 50, "lease": reply["lease"], "sources": source}
                )
            if requests % 200 == 0:
                wire.post("/v1/invalidations", {"namespace": "support", "match": {"sources": source}})
        resident.append(round(resident_mib(server.process.pid)))
    print(f"{requests:,} lookups; MiB resident after each minute: {resident}")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    options = parser.parse_args()

    files = ("prompts/nq_open_dev.jsonl", "prompts/jcommonsenseqa.jsonl")
    english, japanese = ([row["text"] for row in read_lines(options.data / name)] for name in files)
    mixed = english + japanese[:1_000]
    random.Random(0).shuffle(mixed)
    with deployment("sqlite") as (env, _), Server(env) as server:
        asyncio.run(overload(server, itertools.cycle(english)))
        soak(server, mixed, options.minutes)


if __name__ == "__main__":
    main()
