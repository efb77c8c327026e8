"""Latency, memory and invalidation at 100,000 entries in one partition, and at 1,000,000 over 10,000 tenants.

python -m eval.benchmarks.scale DATA_FOLDER

The questions that are timed are real. The entries around them are synthetic, with random vectors.
"""

import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from eval.benchmarks import questions
from eval.benchmarks.filler import ENTRIES_PER_DOCUMENT, add_filler
from eval.benchmarks.harness import BACKENDS, Wire, deployment, markdown_table, parser_for, resident_mib, spread
from tests.support.driver import key
from tests.support.server import Server

SAMPLES = 300
HEADERS = ["Median / p95 / p99, ms", "Exact repeat", "Semantic hit", "Miss", "Store", "Ready in", "Resident"]


def restarted(server):
    server.stop()
    started = time.perf_counter()
    server.start()
    return time.perf_counter() - started


def store_originals(wire, chosen, tenants):
    wire.call("PUT", "/v1/namespaces/support", {"max_entries": 2_000_000})
    pairs = zip(chosen.paraphrases, itertools.cycle(tenants))
    batch = [{"key": key(security_scope=who), "query": text, "answer": text, "sources": []} for (_, text), who in pairs]
    wire.post("/v1/store/batch", {"entries": batch})


def latencies(server, chosen, tenants, unseen):
    """A row of the table, from a fresh start. With many tenants, most lookups have to load their index first."""
    ready = restarted(server)
    wire, timings = Wire(server.port), [[], [], [], []]
    for (reworded, original), tenant in zip(chosen.paraphrases, itertools.cycle(tenants)):
        asked = {"key": key(security_scope=tenant)}
        for place, query in enumerate((original, reworded)):
            reply, milliseconds = wire.post("/v1/lookup", asked | {"query": query})
            assert reply["answer"] == original
            timings[place].append(milliseconds)
        asked["query"] = next(unseen)
        reply, milliseconds = wire.post("/v1/lookup", asked)
        timings[2].append(milliseconds)
        timings[3].append(wire.post("/v1/store", asked | {"answer": "x", "lease": reply["lease"], "sources": []})[1])
    return [*map(spread, timings), f"{ready:.1f} s", f"{resident_mib(server.process.pid):.0f} MiB"]


def lookups_during(server, action):
    """The seconds that `action` took, and the slowest of another tenant's lookups meanwhile."""
    wire, bystander = Wire(server.port), {"key": key(security_scope="bystander"), "query": "What is a lien?"}
    timings = [wire.post("/v1/lookup", bystander)[1]]
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(action)
        while not running.done():
            timings.append(wire.post("/v1/lookup", bystander)[1])
            time.sleep(0.01)
    return (
        f"{running.result()[1] / 1000:.2f} s, with the slowest of {len(timings)} other lookups at {max(timings):.0f} ms"
    )


def one_partition(backend, chosen):
    unseen, rows = iter(chosen.unseen), []
    with deployment(backend) as (env, _), Server(env) as server:
        store_originals(Wire(server.port), chosen, ["acme"])
        for total, more in ((10_000, 10_000 - SAMPLES), (100_000, 90_000 - SAMPLES)):
            add_filler(env, ["acme"], more)
            rows.append([f"{backend}, {total:,} in one partition", *latencies(server, chosen, ["acme"], unseen)])

        restarted(server)
        wire = Wire(server.port)
        cold = {"key": key(), "query": chosen.paraphrases[0][0]}
        print(f"{backend}: loading the index took {lookups_during(server, lambda: wire.post('/v1/lookup', cold))}")
        replies = [
            wire.post("/v1/invalidations", {"namespace": "support", "match": {"sources": [f"doc-{number}"]}})
            for number in range(2_000, 2_100)
        ]
        assert statistics.mean(reply["invalidated"] for reply, _ in replies) == ENTRIES_PER_DOCUMENT
        print(f"{backend}: invalidating one document took {spread([milliseconds for _, milliseconds in replies])} ms")
        clear = {"namespace": "support", "match": {"all": True}}
        print(
            f"{backend}: clearing took {lookups_during(server, lambda: wire.post('/v1/invalidations', clear))}",
            flush=True,
        )
    return rows


def many_tenants(chosen):
    tenants = [f"tenant-{number}" for number in range(10_000)]
    with deployment("postgres") as (env, postgres), Server(env) as server:
        store_originals(Wire(server.port), chosen, tenants[::33])
        server.stop()
        add_filler(env, tenants, 100)
        postgres.execute("CHECKPOINT")
        server.start()
        row = latencies(server, chosen, tenants[::33], iter(chosen.unseen))

        def load_indexes(some):
            wire = Wire(server.port)
            for tenant in some:
                wire.post("/v1/lookup", {"key": key(security_scope=tenant), "query": "What is a lien?"})

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(load_indexes, (tenants[::2], tenants[1::2])))
        print(f"after a lookup for every tenant: {resident_mib(server.process.pid):.0f} MiB resident", flush=True)
    return [["postgres, 1,000,000 over 10,000 tenants", *row]]


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=[*BACKENDS, "million"])
    options = parser.parse_args()

    chosen = questions.choose(options.data, entries=SAMPLES, paraphrases=SAMPLES, unseen=2 * SAMPLES)
    rows = [row for backend in BACKENDS if options.only in (None, backend) for row in one_partition(backend, chosen)]
    if options.only in (None, "million"):
        rows += many_tenants(chosen)
    print(markdown_table(HEADERS, rows))


if __name__ == "__main__":
    main()
