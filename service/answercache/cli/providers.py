"""`answercache providers`."""

from datetime import UTC, datetime

from answercache.cli.common import AsJson, ConfigFile, print_json, print_table


def providers(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show how each model's prefixes are cached, and when that was last checked."""
    from importlib.metadata import version

    from answercache.providers.facts import OLD_AFTER_DAYS, Facts
    from answercache.settings import load_settings

    rows, today = Facts(load_settings().provider_facts).rows, datetime.now(UTC).date()
    prices = f"genai-prices {version('genai-prices')}"
    if as_json:
        print_json({"items": [dict(row) | {"old": row.is_old(today)} for row in rows], "prices": prices})
        return
    print_table(
        ["provider", "models", "minimum", "step", "read", "retention and write", "checked"],
        [
            [
                row.provider,
                row.models,
                row.min_prefix_tokens,
                row.increment,
                f"{row.read:g}x",
                [f"{name} {write:g}x" for name, write in row.retentions.items()],
                f"{row.checked} OLD" if row.is_old(today) else row.checked,
            ]
            for row in rows
        ],
    )
    print(f"The first row that matches a model holds. Prices come from {prices}.")
    if old := sum(row.is_old(today) for row in rows):
        print(
            f"OLD marks {old} checked over {OLD_AFTER_DAYS} days ago: [[provider_facts]] in the settings corrects them."
        )
