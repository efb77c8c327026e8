import json
import re

import pytest

from tests.support.driver import OPPOSITE, PARAPHRASE, QUESTION
from tests.support.server import ADMIN_KEY, Server, environment, run_command

MARKUP = "[bold]<script>alert(1)</script>\x1b[2J"
PAIRS = f"""Pairs from the help desk

Question 1;Question 2;Is Duplicate
{QUESTION};{PARAPHRASE};1
{QUESTION};{OPPOSITE};0
{MARKUP};{MARKUP};0
"""


@pytest.fixture
def offline(tmp_path):
    """Runs a command, and checks that it left the configured database alone."""
    yield lambda *arguments: run_command(environment(tmp_path / "data"), *arguments)
    assert not (tmp_path / "data").exists()


def write(tmp_path, content):
    (tmp_path / "input.csv").write_text(content)
    return tmp_path / "input.csv"


def test_eval_pairs_as_json_with_a_limit_that_is_met(offline, tmp_path):
    done = offline("eval", "pairs", write(tmp_path, PAIRS), "--json", "--max-false-hit-rate", "0.5")
    result = json.loads(done.stdout)
    assert [result[name] for name in ("pairs", "precision", "recall", "false_hit_rate")] == [3, 0.5, 1, 0.5]
    assert (done.returncode, result["worst_false_hits"][0]["line"]) == (0, 6)


def test_a_broken_limit_exits_with_1_and_users_text_stays_text(offline, tmp_path):
    page = tmp_path / "report.html"
    done = offline("eval", "pairs", write(tmp_path, PAIRS), "--html", page, "--max-false-hit-rate", "0.1")
    assert (done.returncode, done.stderr) == (1, "answercache: --max-false-hit-rate 0.1 is not met: it is 50.0%\n")
    assert r"[bold]<script>alert(1)</script>\x1b[2J" in done.stdout
    html = page.read_text()
    assert "&lt;script&gt;" in html and "<polyline" in html
    assert not re.search(r"<script|<link|src=|url\(", html)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "pairs", "FILE"], "line 7: same must be"),
        (["calibrate", "FILE", "--column", "a=stored"], "no column is named stored"),
        (["eval", "pairs", "FILE", "--max-false-hit-rate", "5"], "write 1% as 0.01"),
        (["eval", "trace", "FILE"], "no column is named query"),
        (["eval", "trace", "FILE", "--eviction", "fifo"], "choose from lru"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(offline, tmp_path, arguments, message):
    file = write(tmp_path, PAIRS + "x;y;maybe\n")
    done = offline(*(file if argument == "FILE" else argument for argument in arguments))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_eval_trace_shows_every_policy(offline, tmp_path):
    log = write(tmp_path, f"asked,answer\n{QUESTION},Tap Lock.\n{PARAPHRASE},Tap Lock.\n")
    done = offline("eval", "trace", log, "--column", "query=asked", "--html", tmp_path / "report.html")
    for cache in ("unbounded", "lru", "lfu", "cost", "scalm"):
        assert re.search(rf"{cache} +50.0% +0.0% +0.0%", done.stdout)
    assert PARAPHRASE in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_eval_workload_against_a_live_server_leaves_no_entries(env, offline, tmp_path):
    with Server(env) as server:
        live = ["--url", server.url, "--api-key", ADMIN_KEY]
        done = offline("eval", "workload", *live, "--json", "--html", tmp_path / "report.html")
        namespaces = server.http.get("/v1/namespaces").json()["items"]
    result = json.loads(done.stdout)
    assert (done.returncode, result["stale_hit_rate"], result["unauthorized_hit_rate"]) == (0, 0, 0)
    assert result["scenarios"]["exact_repeat"]["passed"]
    assert [(each["name"], each["entries"]) for each in namespaces] == [(result["namespace"], 0)]
    assert "Putting wrong hits right" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_calibrate_loosens_a_namespace_only_on_proof_or_when_told(env, node, tmp_path):
    pairs = write(tmp_path, f"a,b,same\n{QUESTION},How can a travel card be locked?,1\n{QUESTION},{OPPOSITE},0\n")
    node.set_policy(min_confidence=1.0)

    refused = run_command(env, "calibrate", pairs, "--apply", "support")
    assert (refused.returncode, node.set_policy().min_confidence) == (1, 1)
    assert "298 more pairs" in refused.stdout and "--allow-unproven" in refused.stderr

    result = json.loads(run_command(env, "calibrate", pairs, "--apply", "support", "--allow-unproven", "--json").stdout)
    assert node.set_policy().min_confidence == result["min_confidence"] < 1
    node.store()
    assert node.lookup("How can a travel card be locked?").outcome == "hit"
