"""The long runs that must find nothing wrong: real questions through `kill -9`, and two nodes through crashes.

python -m eval.benchmarks.reliability DATA_FOLDER
"""

from collections import Counter

from eval.benchmarks.harness import BACKENDS, Wire, deployment, parser_for, read_lines
from tests.support.chaos import Chaos
from tests.support.driver import key
from tests.support.server import Server

OTHER_KEYS = [
    *(key(**{name: "other"}) for name in [*key(), "locale", "output_schema", "params", "context"]),
    *(
        key(security_scope={"tenant": "acme", **extra})
        for extra in ({"principal": "x"}, {"groups": ["x"]}, {"acl_version": "x"})
    ),
]


def repeats_through_a_kill(backend, questions):
    """Each question is asked under its own key, and under one of the changed keys in turn."""
    counts = Counter()
    with deployment(backend) as (env, _), Server(env) as server:
        wire = Wire(server.port)
        for text in questions:
            reply = wire.post("/v1/store", {"key": key(), "query": text, "answer": text})[0]
            counts["stored" if reply["stored"] else f"refused as {reply['reason']}"] += 1
        for stage in ("before kill -9", "after kill -9"):
            for place, text in enumerate(questions):
                own = wire.post("/v1/lookup", {"key": key(), "query": text})[0]
                other = wire.post("/v1/lookup", {"key": OTHER_KEYS[place % len(OTHER_KEYS)], "query": text})[0]
                counts[f"hits with their own answer {stage}"] += own.get("answer") == text
                counts[f"hits under a changed key {stage}"] += other["outcome"] == "hit"
            server.kill()
            wire = Wire(server.start().port)
    return counts


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["repeats", "chaos"])
    parser.add_argument("--lookups", type=int, default=100_000)
    options = parser.parse_args()

    if options.only != "chaos":
        questions = [row["text"] for row in read_lines(options.data / "prompts/nq_open_dev.jsonl")]
        for backend in BACKENDS:
            print(backend, dict(repeats_through_a_kill(backend, questions)), flush=True)
    if options.only != "repeats":
        with deployment("postgres") as (env, postgres):
            print(dict(Chaos(env, postgres).run(options.lookups, faults=12, longest_seconds=1_800)))


if __name__ == "__main__":
    main()
