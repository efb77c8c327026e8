"""The accuracy table: `answercache eval pairs` on our contrast set and on every public set of pairs.

python -m eval.benchmarks.accuracy DATA_FOLDER [--write]
"""

from answercache.evaluation.report.parts import percent, span
from eval.benchmarks.harness import ROOT, evaluate, markdown_table, parser_for, publish, read_lines

HEADERS = ["Set", "Pairs", "Recall", "Wrong hits (95% interval)", "Cosine 0.90", "Best cosine's recall"]


def row(name, result):
    peer, best = (result["baselines"].get(rule) for rule in ("redisvl_default", "best_cosine"))
    # A threshold serves nothing that the encoder cannot read, which on such a set would only flatter us.
    comparable = peer and result["pairs_without_cosine"] < result["pairs"] / 2
    interval = span(result["false_hit_rate_interval"])
    return [
        name,
        f"{result['pairs']:,}",
        percent(result["recall"]),
        percent(result["false_hit_rate"]) + (f" ({interval})" if interval else ""),
        f"{percent(peer['recall'])} / {percent(peer['false_hit_rate'])}" if comparable else "n/a",
        percent(best["recall"]) if comparable and result["different_pairs"] else "n/a",
    ]


def main():
    options = parser_for(__doc__, page="evaluation.md").parse_args()
    public = [file for file in sorted((options.data / "dev").glob("*.jsonl")) if "same" in read_lines(file)[0]]
    files = {"Contrast, unseen": ROOT / "eval/contrast/unseen.jsonl"} | {f"`{file.stem}`": file for file in public}
    results = {name: evaluate("pairs", file) for name, file in files.items()}
    table = markdown_table(HEADERS, [row(name, result) for name, result in results.items()])
    judge = results["Contrast, unseen"]
    publish(
        options, "accuracy", f"{table}\n\nMatcher `{judge['matcher']}`, at `min_confidence` {judge['min_confidence']}."
    )


if __name__ == "__main__":
    main()
