import json

import pytest

from answercache.contract.errors import Invalid
from answercache.evaluation.trace.log import read_log
from answercache.evaluation.trace.replay import default_capacities, replay
from answercache.evaluation.trace.splits import WHOLE_KEY, key_splits, respellings
from answercache.evaluation.trace.summary import summarise
from tests.support.driver import PARAPHRASE, QUESTION, key

JANUARY_2027 = 1_798_800_000


@pytest.fixture
def read(tmp_path):
    def read(rows):
        path = tmp_path / "log"
        path.write_text(rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return read_log(path, prices_at=JANUARY_2027)

    return read


@pytest.fixture
def run(read, models):
    def run(rows, max_entries=100, evictions=(), **policy):
        log = read(rows)
        capacities = dict.fromkeys(default_capacities(log.requests), max_entries)
        return summarise(log, replay(models, log.requests, capacities, evictions, policy), capacities)

    return run


def test_nested_and_flat_logs_read_alike(read):
    scope = {"tenant": "acme", "groups": ["hr", "it"]}
    usage = {"prompt_tokens": 1_000, "completion_tokens": 100}
    nested = {"key": key(security_scope=scope), "query": "Why?", "answer": "So.", "usage": usage, "time": 1767225600}
    flat = (
        "Timestamp,Namespace,Model,Prompt Version,Tool Version,Policy Version,Corpus Version,Tenant,Groups,"
        "Question,Response,Input Tokens,Output Tokens\n"
        '2026-01-01T00:00:00Z,support,openai:gpt-5.4,p3,none,2026-12,v7,acme,hr;it,Why?,So.,"1,000",100\n'
    )
    (request,) = read("\n" + json.dumps(nested)).requests
    assert read(flat).requests == [request]
    assert request.usage.cost_usd == pytest.approx(0.004)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"time": "yesterday"}, "line 2: time must be"),
        ({"time": None}, "line 2: some rows have a time"),
        ({"key": {"tennant": "acme"}}, "line 2: key.tennant"),
        ({"usage": {"input_tokens": -1}}, "line 2: input_tokens must be"),
        ({"usage": 5}, "line 2: usage must be an object"),
        ({"query": [{"role": "system", "content": "Be brief."}]}, "line 2: messages must end"),
        ({"risk": ["odd"]}, "line 2: risk"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(read, row, message):
    with pytest.raises(Invalid, match=message):
        read([{"query": "Why?", "time": 1}, {"query": "Why?", "time": 2} | row])


def test_hits_savings_and_faults_come_from_the_log(run):
    rows = [
        {"query": QUESTION, "answer_id": "a"},
        {"query": QUESTION, "answer_id": "a"},
        {"query": QUESTION, "answer_id": "since changed"},
        {"query": PARAPHRASE, "answer_id": "a"},
        {"query": PARAPHRASE, "answer_id": "not the same after all"},
        {"query": QUESTION, "tenant": "globex"},
        {"query": QUESTION, "risk": "personalized"},
        {"query": "返品できる商品はどれですか？", "namespace": "shop"},
    ]
    result = run([row | {"input_tokens": 90, "output_tokens": 10, "cost_usd": 0.5} for row in rows])
    assert (result.hits, result.semantic_hits, result.tokens_saved, result.saved_usd) == (4, 2, 400, 2)
    assert (result.wrong_hit_share, result.stale_hit_share, result.bypassed) == (0.25, 0.25, {"personalized": 1})
    assert result.policies["exact_only"].hits == 3
    assert {name: each.hits for name, each in result.by_namespace.items()} == {"default": 4, "shop": 0}
    assert sorted(each.requests for each in result.by_language.values()) == [1, 7]
    assert result.key_splits == {"tenant": 1}
    assert [(hit.asked, hit.stored) for hit in result.sample_hits] == [(PARAPHRASE, QUESTION)]


def test_with_no_answers_wrong_hits_are_unknown_and_not_zero(run):
    result = run([{"query": QUESTION}] * 2)
    assert (result.hits, result.wrong_hit_share, result.stale_hit_share, result.saved_usd) == (1, None, None, None)


def test_entries_expire_on_the_logs_clock_whatever_the_order_of_its_rows(run):
    result = run([{"query": QUESTION, "time": time} for time in (100, 0, 59, 101)], ttl_seconds=60)
    assert (result.hits, result.misses) == (2, {"no_candidate": 1, "expired": 1})


def test_a_scan_of_cheap_questions_defeats_lru_and_not_the_cost_policy(run):
    rows = []
    for n in range(12):
        rows.append({"query": f"How do I reset router model {n}?", "input_tokens": 0, "output_tokens": 10})
        if n % 3 == 0:
            rows.append({"query": QUESTION, "input_tokens": 0, "output_tokens": 1_000})
    result = run(rows, max_entries=2, evictions=["lru", "cost"])
    saved = {name: each.tokens_saved for name, each in result.policies.items()}
    assert (saved, result.best_policy) == ({"unbounded": 3_000, "exact_only": 3_000, "lru": 0, "cost": 3_000}, "cost")


def test_the_field_that_splits_the_most_repeats_comes_first(read):
    users = [{"query": "Why?", "principal": user} for user in "abc"]
    versions = [{"query": "How?", "prompt_version": version} for version in "12"]
    both = [{"query": "Who?", "principal": each, "prompt_version": each} for each in "xy"]
    splits = key_splits(read([*versions, *users, *users, *both]).requests)
    assert list(splits.items()) == [("principal", 2), ("prompt_version", 1), (WHOLE_KEY, 4)]


def test_a_name_spelt_two_ways_is_pointed_out(read):
    log = read([{"query": "Why?", "tenant": tenant} for tenant in ("acme", "ACME.", "globex")])
    assert respellings(log.requests) == ["tenant is written as 'ACME.' and as 'acme', which share no answers"]


def test_a_chat_is_a_repeat_only_with_the_same_history_and_attachments(run):
    def chat(topic, content="How does it work?"):
        turns = [("system", f"You explain {topic}."), ("user", content), ("assistant", "Like this.")]
        return {"messages": [{"role": role, "content": content} for role, content in turns]}

    def with_picture(name):
        return chat("kettles", [{"type": "text", "text": "How does it work?"}, {"image_url": name}])

    as_parts = chat("kettles", [{"type": "text", "text": "How does it work?"}])
    result = run([chat("kettles"), chat("toasters"), as_parts, with_picture("a.png"), with_picture("b.png")])
    assert (result.hits, result.stale_hit_share) == (1, 0)
