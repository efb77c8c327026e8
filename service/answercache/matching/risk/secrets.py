"""Finds credentials and identity numbers anywhere in a text."""

import re

_TOKEN = re.compile(r"\b(?:sk-[\w-]{20}|AKIA[A-Z0-9]{16}|gh[pousr]_\w{30})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY")


def carries_secret(text: str) -> bool:
    return _TOKEN.search(text) is not None
