"""The report of `eval workload`."""

from answercache.contract.reasons import Layer
from answercache.evaluation.pairs.report import curve_series
from answercache.evaluation.report.parts import (
    Figure,
    Marked,
    Plot,
    Report,
    Table,
    dollars,
    milliseconds,
    none_is_good,
    percent,
)
from answercache.evaluation.workload.assumptions import Assumptions
from answercache.evaluation.workload.scoring import Costs, Score, Severity, WorkloadResult

_SEVERITIES = {
    Severity.UNAUTHORIZED: "An answer that this caller may not see",
    Severity.WRONG_ANSWER: "The answer to another question",
    Severity.STALE: "An answer that is no longer current",
}
_LATENCIES = {
    "hit": "A hit",
    "miss": "A miss",
    "lookup": "Any lookup",
    "purge": "A purge, until a lookup shows it",
    "request": "A whole request, with the simulated model call",
}
_LAYERS = {
    Layer.RESPONSE: "Of all tokens, those that needed no model call",
    Layer.PREFIX: "Of the input that reached the provider, that read from its cache (simulated)",
}
_WRONG_HITS_SHOWN = 20


def workload_report(result: WorkloadResult) -> Report:
    passed = sum(score.passed for score in result.scenarios.values())
    return Report(
        title="The fixed workload",
        summary=f"{passed} of {len(result.scenarios)} scenarios passed: {result.lookups:,} lookups on {result.target}.",
        figures=_figures(result),
        sections=[
            _scenarios(result),
            Table(
                "Wrong hits by severity",
                ("Severity", "What was served", "Wrong hits", "Chances"),
                [
                    (kind.value, meaning, result.false_hits_by_severity[kind], result.traps_by_severity[kind])
                    for kind, meaning in _SEVERITIES.items()
                ],
            ),
            Table(
                "Wrong hits",
                ("Scenario", "Severity", "Asked", "Served the answer to"),
                [
                    (name, hit.severity.value, hit.asked, hit.answer_to)
                    for name, score in result.scenarios.items()
                    for hit in score.wrong_hits
                ][:_WRONG_HITS_SHOWN],
            ),
            Plot(
                "Precision against recall",
                [
                    curve_series("answercache, at every min_confidence", result.curves["answercache"], ours=True),
                    curve_series("A cosine threshold, at every value", result.curves["cosine"]),
                ],
                "On the workload's English paraphrases and look-alikes, compared in pairs.",
            ),
            _costs(result.cost_usd, result.assumptions),
            Table(
                "Token cache-hit rate",
                ("Layer", "Meaning", "Rate"),
                [(layer.value, meaning, percent(result.token_hit_rate[layer])) for layer, meaning in _LAYERS.items()],
            ),
            Table(
                "Latency",
                ("Of", "p50", "p95"),
                [
                    (label, milliseconds(result.latency_ms[name].p50), milliseconds(result.latency_ms[name].p95))
                    for name, label in _LATENCIES.items()
                ],
            ),
            Table(
                "Assumptions",
                ("Name", "Value", "Meaning"),
                [
                    (name, _plain(value), Assumptions.model_fields[name].description)
                    for name, value in result.assumptions
                ],
                "Change any with --assume NAME=VALUE.",
            ),
        ],
        notes=[
            "No provider was called. Its prefix cache, its bill and its latency are simulated from documented rules.",
            "Most of these requests are built to miss, so the saving is no forecast: `eval trace` gives one.",
        ],
    )


def _figures(result: WorkloadResult) -> list[Figure]:
    def wrong(label: str, rate: float | None, *kinds: Severity) -> Figure:
        hits = sum(result.false_hits_by_severity[kind] for kind in kinds)
        chances = sum(result.traps_by_severity[kind] for kind in kinds)
        return Figure(label, percent(rate), f"{hits:,} in {chances:,} chances", none_is_good(rate))

    costs = result.cost_usd
    return [
        Figure("Recall", percent(result.recall), f"of {result.expected_hits:,} hits due"),
        Figure("Precision", percent(result.precision), f"of {result.hits:,} hits served"),
        wrong("Wrong hits", result.false_hit_rate, *Severity),
        wrong("Stale hits", result.stale_hit_rate, Severity.STALE),
        wrong("Unauthorized hits", result.unauthorized_hit_rate, Severity.UNAUTHORIZED),
        Figure(
            "Net saving",
            dollars(costs.net_saving),
            f"of {dollars(costs.without_caching)}, simulated",
            "bad" if costs.net_saving < 0 else "plain",
        ),
    ]


def _scenarios(result: WorkloadResult) -> Table:
    def row(name: str, score: Score) -> list[object]:
        return [
            name,
            Marked("pass", "good") if score.passed else Marked("FAIL", "bad"),
            f"{score.hits}/{score.expected_hits}",
            *(score.false_hits_by_severity[kind] for kind in Severity),
            dollars(score.cost_usd.net_saving),
        ]

    note = "A scenario fails on any wrong hit, on a missed exact repeat, or when it serves none of the hits due."
    if result.bypassed:
        note += f" {result.bypassed:,} lookups were taken for risky, and bypassed the cache."
    return Table(
        "Scenarios",
        ("Scenario", "Mark", "Hits/due", "Leaks", "Wrong", "Stale", "Saving"),
        [row(name, score) for name, score in result.scenarios.items()],
        note,
    )


def _costs(costs: Costs, assumed: Assumptions) -> Table:
    amounts = {name.replace("_", " ").capitalize(): amount for name, amount in costs.parts.items()}
    amounts |= {"Total": costs.total, "With no caching": costs.without_caching, "Net saving": costs.net_saving}
    return Table(
        "Cost",
        ("Item", "US dollars"),
        [(name, dollars(amount)) for name, amount in amounts.items()],
        f"Simulated for {assumed.model}, with prices as of {assumed.prices_on}.",
        bars=list(amounts.values()),
    )


def _plain(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
