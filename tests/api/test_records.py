from tests.support.driver import ANSWER, OPPOSITE, PARAPHRASE, QUESTION, key


def ids(http, path, name, **parameters):
    return [item[name] for item in http.get(path, params=parameters).json()["items"]]


def test_a_hits_record_tells_its_story(http, node):
    stored = node.store(usage={"input_tokens": 90, "output_tokens": 10, "cost_usd": 0.002})
    hit = http.post("/v1/lookup", json={"key": key(), "query": PARAPHRASE, "request_id": "r1", "actor": "pat"}).json()
    record = http.get(f"/v1/audit/{hit['decision_id']}").json()

    shared = set(hit["provenance"]) - {"sources", "contracts", "matched_query"}
    assert {name: record[name] for name in shared} == {name: hit["provenance"][name] for name in shared}
    assert (record["outcome"], record["reason"], record["entry_id"]) == ("hit", "semantic", stored.entry_id)
    assert (record["request_id"], record["saved_usd"], record["output_tokens"]) == ("r1", 0.002, 10)
    assert record["api_key_id"] == ids(http, "/v1/keys", "id")[0]
    assert record["latency_ms"] > 0 and record["scope_hash"] and record["actor_hash"]


def test_only_the_contents_table_holds_text_and_nothing_holds_a_raw_scope(node):
    scope = {"tenant": "raw-tenant", "principal": "raw-principal", "groups": ["raw-group"], "acl_version": "raw-acl"}
    private = {
        "key": key(security_scope=scope, context="raw-context", params={"user": "raw-param"}),
        "actor": "raw-actor",
    }
    node.store(**private)
    for query in (QUESTION, PARAPHRASE, OPPOSITE):
        node.lookup(query, **private)
    node.invalidate({"tenant": "raw-tenant", "group": "raw-other", "actor": "raw-actor"})
    assert node.tables_holding("travel card") == node.tables_holding(ANSWER) == ["contents"]
    assert node.tables_holding("raw-") == node.tables_holding("unlock") == []


def test_audit_filters_and_pages(http, node, clock):
    start = clock.time()
    stored = node.store(actor="pat")
    hits = [node.lookup(request_id=f"r{n}").decision_id for n in range(5)][::-1]
    middle = clock.time()
    other = node.lookup(key=key(namespace="hr", security_scope="globex")).decision_id

    def found(**filters):
        return ids(http, "/v1/audit", "decision_id", **filters)

    assert found(outcome="hit") == hits
    assert found(namespace="hr") == found(tenant="globex") == found(since=middle) == [other]
    assert found(entry_id=stored.entry_id) == found(since=start, until=middle) == [*hits, stored.decision_id]
    assert (found(actor="pat"), found(request_id="r4")) == ([stored.decision_id], hits[:1])
    assert (len(found(layer="APPLICATION_RESPONSE_CACHE")), found(layer="PROVIDER_PREFIX_CACHE")) == (7, [])

    pages, cursor = [], {}
    while cursor is not None:
        page = http.get("/v1/audit", params={"outcome": "hit", "limit": 2, **cursor}).json()
        pages.append([record["decision_id"] for record in page["items"]])
        cursor = page["next"] and {"cursor": page["next"]}
    assert pages == [hits[:2], hits[2:4], hits[4:]]


def test_entries_show_what_is_stored_and_what_became_of_it(http, node):
    replaced = node.store(sources=["faq"]).entry_id
    long_answer = {"text": "é\n" * 5_000}
    current = node.store(answer=long_answer, sources=["faq"], tags=["cards"], actor="pat").entry_id
    other = node.store("Who wrote Middlemarch?").entry_id

    assert ids(http, "/v1/entries", "entry_id") == [other, current]
    for filters in ({"source": "faq"}, {"tag": "cards"}, {"actor": "pat"}):
        assert ids(http, "/v1/entries", "entry_id", **filters) == [current]
    assert ids(http, "/v1/entries", "state", include_removed=True) == ["live", "live", "replaced"]
    assert http.get(f"/v1/entries/{replaced}").json()["answer"] is None

    listed = http.get("/v1/entries?tag=cards").json()["items"][0]
    assert listed["truncated"] and long_answer["text"].startswith(listed["answer"]["text"])
    whole = http.get(f"/v1/entries/{current}").json()
    assert (whole["query"], whole["answer"], whole["tags"]) == (QUESTION, long_answer, ["cards"])


def test_a_policy_changes_only_in_the_fields_given_and_is_audited(http, node):
    defaults = http.get("/v1/namespaces/team/a").json()
    assert [defaults[name] for name in ("mode", "ttl_seconds", "max_entries", "settle_seconds")] == [
        "serve",
        86_400,
        100_000,
        30,
    ]
    http.put("/v1/namespaces/team/a", json={"ttl_seconds": 60, "mode": "exact"})
    changed = http.put("/v1/namespaces/team/a", json={"mode": None}).json()
    assert (changed["ttl_seconds"], changed["mode"]) == (60, "serve")
    assert node.audit()[0].detail == {"mode": {"from": "exact", "to": None}}

    node.lookup()
    assert ids(http, "/v1/namespaces", "name") == ["support", "team/a"]
