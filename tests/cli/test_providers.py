import json

from typer.testing import CliRunner

from answercache.cli.app import app


def test_the_table_shows_overrides_first_and_flags_old_rows(tmp_path, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text(
        '[[provider_facts]]\nprovider = "openai"\nmodels = ["gpt-5.4"]\nmin_prefix_tokens = 77\nchecked = 2020-01-01\n'
        '[[provider_facts]]\nprovider = "openai"\nmodels = ["gpt-5.2"]\nchecked = 2999-01-01\n'
    )
    monkeypatch.setenv("ANSWERCACHE_CONFIG", str(config))
    old, fresh, *shipped = json.loads(CliRunner().invoke(app, ["providers", "--json"]).stdout)["items"]
    assert (old["min_prefix_tokens"], old["read"], old["old"], fresh["old"]) == (77, 0.1, True, False)
    assert {row["provider"] for row in shipped} == {"openai", "azure", "anthropic", "gemini"}
    table = CliRunner().invoke(app, ["providers"]).stdout
    assert "2020-01-01 OLD" in table and "2999-01-01 OLD" not in table
