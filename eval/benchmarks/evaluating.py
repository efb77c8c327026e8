"""Runs `answercache eval` as a user would, and puts a table of its results in docs/evaluation.md."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from eval.benchmarks.harness import replace_section

ROOT = Path(__file__).parents[2]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public sets, with dev/ and prompts/ in it")
    parser.add_argument("--write", action="store_true", help="rewrite the table in docs/evaluation.md")
    return parser.parse_args()


def evaluate(command, file):
    print(f"eval {command} {file.name}", file=sys.stderr)
    return json.loads(subprocess.check_output([sys.executable, "-m", "answercache", "eval", command, file, "--json"]))


def publish(options, section, table):
    print(table)
    if options.write:
        replace_section(ROOT / "docs" / "evaluation.md", section, table)
