import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from answercache.contract.errors import Invalid
from answercache.providers.facts import shipped_facts
from answercache.providers.formats import FORMATS
from answercache.providers.planning import Planner
from answercache.providers.retention import read_retention

RULES = "Answer from the handbook, and say which section you used. " * 400
EPHEMERAL = {"type": "ephemeral", "ttl": "1h"}
EXPLICIT = {"mode": "explicit"}


def planner(provider, api, model, retention, request, deployment_type=None):
    stated = read_retention(provider, retention, None, deployment_type)
    return Planner(FORMATS[api], request, stated, shipped_facts().find(provider, model))


def for_claude(**request):
    return planner("anthropic", "messages", "claude-sonnet-4-6", "1h", {"messages": [user("Q?")], **request})


def user(content):
    return {"role": "user", "content": content}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def test_chat_gets_a_breakpoint_after_the_instructions_and_after_the_earlier_turns():
    messages = [{"role": "system", "content": RULES}, user("One"), {"role": "assistant", "content": "Two"}, user("Q?")]
    request = {"messages": messages, "prompt_cache_retention": "24h"}
    assert planner("openai", "chat", "gpt-6-sol", "30m", request).rewritten("k", scoped=True) == {
        "messages": [
            {"role": "system", "content": [text(RULES, prompt_cache_breakpoint=EXPLICIT)]},
            user("One"),
            {"role": "assistant", "content": [text("Two", prompt_cache_breakpoint=EXPLICIT)]},
            user("Q?"),
        ],
        "prompt_cache_key": "k",
        "prompt_cache_options": {"mode": "explicit", "ttl": "30m"},
    }


def test_an_older_model_gets_no_breakpoint_which_it_would_refuse():
    request = {"messages": [{"role": "system", "content": RULES}, user("Q?")]}
    rewritten = planner("openai", "chat", "gpt-5.4", "in_memory", request).rewritten("k", scoped=True)
    assert rewritten == request | {"prompt_cache_key": "k", "prompt_cache_retention": "in_memory"}


def test_a_provisioned_deployment_gets_no_breakpoint():
    request = {"messages": [{"role": "system", "content": RULES}, user("Q?")]}
    rewritten = planner("azure", "chat", "gpt-6-sol", "30m", request, "ProvisionedManaged").rewritten("k", scoped=True)
    assert rewritten == request | {"prompt_cache_key": "k", "prompt_cache_options": {"ttl": "30m"}}


def test_instructions_move_to_where_they_can_be_cached_unless_the_provider_holds_the_conversation():
    request = {"instructions": RULES, "input": "Q?"}
    rewritten = planner("openai", "responses", "gpt-6.2-sol", "12h", request).rewritten("k", scoped=True)
    marked = {"type": "input_text", "text": RULES, "prompt_cache_breakpoint": EXPLICIT}
    assert "instructions" not in rewritten
    assert rewritten["input"] == [{"role": "developer", "content": [marked]}, user("Q?")]

    request["previous_response_id"] = "resp_1"
    rewritten = planner("openai", "responses", "gpt-6.2-sol", "12h", request).rewritten("k", scoped=True)
    assert rewritten == request | {"prompt_cache_key": "k", "prompt_cache_options": {"ttl": "12h"}}


def test_anthropic_gets_a_scope_tag_before_every_breakpoint():
    plan = for_claude(system=RULES, tools=[{"name": "f", "cache_control": {"type": "ephemeral"}}])
    assert plan.rewritten("ab12", scoped=True) == {
        "tools": [{"name": "f"}],
        "system": [text("<!-- cache scope ab12 -->"), text(RULES, cache_control=EPHEMERAL)],
        "messages": [user("Q?")],
    }
    assert plan.rewritten("ab12", scoped=False)["system"] == [text(RULES, cache_control=EPHEMERAL)]


def test_planning_a_planned_request_changes_nothing_more():
    once = for_claude(system=RULES).rewritten("ab12", scoped=True)
    assert for_claude(**once).rewritten("ab12", scoped=True) == once


def test_tools_alone_are_a_prefix():
    plan = for_claude(tools=[{"name": "f", "description": RULES}])
    assert plan.reason == "cacheable"
    assert plan.rewritten("ab", scoped=True)["system"][0]["cache_control"] == EPHEMERAL
    assert plan.rewritten("ab", scoped=False)["tools"][0]["cache_control"] == EPHEMERAL


def test_the_callers_breakpoints_take_the_stated_retention_and_there_are_never_five():
    own = {"cache_control": {"type": "ephemeral"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [text("42", **own)]}
    messages = [user([text("a", **own), text("b", **own)]), {"role": "assistant", "content": "c"}, user([result])]
    rewritten = json.dumps(for_claude(system=RULES, messages=messages, **own).rewritten("ab", scoped=True))
    assert rewritten.count("cache_control") == rewritten.count('"ttl": "1h"') == 4


def test_a_thinking_block_is_never_marked():
    thought = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]}
    rewritten = for_claude(messages=[user(RULES), thought, user("Q?")]).rewritten("ab", scoped=True)
    assert rewritten["messages"] == [user([text(RULES, cache_control=EPHEMERAL)]), thought, user("Q?")]


@pytest.mark.parametrize(
    "varying",
    [
        "Generated 2027-01-04T09:15:00Z.",
        "At 2027/1/4 9:15.",
        "Today is January 4, 2027.",
        "Current date: 2027-01-04",
        "現在の日時は2027年1月4日です。",
        "Ticket 3F2504E0-4F89-41D3-9A0C-0305E82C3301.",
        "request_id=r-8812",
    ],
)
def test_something_that_varies_early_is_reported_and_no_write_is_paid_for(varying):
    plan = for_claude(system=f"{varying}\n{RULES}")
    assert plan.reason == "volatile_prefix" and "move it" in next(plan.advice())
    assert "cache_control" not in json.dumps(plan.rewritten("ab", scoped=True))


@pytest.mark.parametrize(
    "fixed",
    [
        "In force from 2026-04-01.",
        "We open 9:00-17:30.",
        "Write times as, for example, 2026-01-01T00:00:00Z.",
        "I know 9:00 suits.",
    ],
)
def test_fixed_dates_and_examples_do_not_count(fixed):
    plan = for_claude(system=f"{fixed}\n{RULES}")
    assert (plan.reason, list(plan.advice())) == ("cacheable", [])


def test_the_breakpoint_goes_before_a_block_that_varies():
    plan = for_claude(system=[text(RULES), text("Now: 2027-01-04T09:15:00Z")])
    assert plan.reason == "cacheable"
    assert ["cache_control" in block for block in plan.rewritten("ab", scoped=False)["system"]] == [True, False]


def test_the_minimum_is_judged_by_bytes_so_japanese_is_not_undercounted():
    assert for_claude(system="就業規則に基づいて回答してください。" * 100).reason == "cacheable"
    assert for_claude(system="Be brief. " * 180).reason == "below_minimum"


def test_an_opening_document_joins_an_explicit_cache_only_when_it_is_needed():
    contents = [{"role": "user", "parts": [{"text": RULES}]}, {"role": "user", "parts": [{"text": "Q?"}]}]
    for instruction, cached_turns in ("Be brief.", 1), (RULES, 0):
        request = {"system_instruction": {"parts": [{"text": instruction}]}, "contents": contents}
        explicit = planner("gemini", "generate_content", "gemini-3.5-flash", "600s", request).explicit_cache()
        assert explicit.content.get("contents", []) == contents[:cached_turns]
        assert explicit.remainder == {"contents": contents[cached_turns:]}


_TURNS = st.lists(
    st.tuples(st.sampled_from(["system", "user", "assistant"]), st.text(min_size=1, max_size=20), st.booleans()),
    max_size=6,
)


@given(_TURNS)
@pytest.mark.parametrize(
    "way",
    [
        ("openai", "chat", "gpt-6-sol", "30m"),
        ("openai", "responses", "gpt-6-sol", "12h"),
        ("anthropic", "messages", "claude-opus-5", "5m"),
        ("gemini", "generate_content", "gemini-4-argon", "implicit"),
    ],
)
def test_no_plan_changes_what_the_prompt_says(way, turns):
    format_ = FORMATS[way[1]]

    def said(request):
        parts = [(turn.role, part["text"]) for turn in format_.prompt(request).turns for part in turn.parts]
        return [part for part in parts if part != ("system", "<!-- cache scope ab -->")]

    messages = [
        {"role": role, format_.parts_field: [format_.text_part(words)] if listed else words}
        for role, words, listed in turns
    ]
    request = {format_.turns_field: messages}
    before = copy.deepcopy(request)
    assert said(planner(*way, request).rewritten("ab", scoped=True)) == said(before)
    assert request == before


@pytest.mark.parametrize(
    ("residency", "allowed", "refused"),
    [
        ("region", ["regional", "Standard", "ProvisionedManaged"], ["DataZoneStandard", "GlobalStandard", None, "odd"]),
        ("japaneast", ["regional"], ["data_zone", "global"]),
        ("data_zone", ["regional", "DataZoneStandard"], ["GlobalProvisionedManaged"]),
        ("global", ["global", None], []),
    ],
)
def test_extended_retention_must_keep_to_the_residency(residency, allowed, refused):
    for deployment_type in allowed:
        assert read_retention("azure", "24h", residency, deployment_type).stated == "24h"
    for deployment_type in refused:
        assert read_retention("azure", "in_memory", residency, deployment_type).stated == "in_memory"
        with pytest.raises(Invalid, match="residency"):
            read_retention("azure", "24h", residency, deployment_type)
