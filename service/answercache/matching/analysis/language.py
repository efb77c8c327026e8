"""Tells a text's language: by its script, and among those in Latin letters by their common words."""

import re
import unicodedata
from collections import Counter

from answercache.matching.analysis.scanner import CJK
from answercache.matching.analysis.tokens import Token
from answercache.matching.lexicon import Trait, lexicon

_KANA = re.compile(r"[\u3041-\u30fa\uff66-\uff9d]")
_CJK = re.compile(f"[{CJK}]")
_CHINESE_GRAMMAR = re.compile("[吗嗎呢麼什怎哪請們這你嗎是的了]|如何|多少|可以")
_COMMON, _ENGLISH_GRAMMAR = 35, 58  # As the lexicon counts frequency.


def language_of(tokens: list[Token]) -> str:
    """A language code; for a script that has no rules here, that script's name, such as "cyrillic"."""
    known = lexicon()
    english = grammar = 0
    votes: Counter[str] = Counter()
    cjk = ""
    for token in tokens:
        form = token.form
        if token.kind != "word":
            continue
        if languages := known.foreign.get(form):
            # A capital letter inside the text makes it likelier to be a name in an English sentence: Los Angeles.
            weight = 1 if token.traits & Trait.CAPITALISED and token is not tokens[0] else 2 if form.isascii() else 5
            votes.update({code: weight for bit, code in enumerate(known.languages) if languages >> bit & 1})
        elif form.isascii():
            frequency = known.frequency[known.ids.get(form.partition("'")[0], 0)]
            english += 2 * (frequency >= _COMMON)
            grammar += frequency >= _ENGLISH_GRAMMAR and len(form) > 1
        elif _CJK.match(form):
            cjk += form
        elif (script := unicodedata.name(form[0], "und").split()[0].lower()) != "latin":
            votes[script] += 3
        elif not token.traits & Trait.CAPITALISED:
            votes["und"] += 1
    if cjk and (grammar < 2 or len(cjk) > english):
        return _japanese_or_chinese(cjk)
    code, count = max(votes.items(), key=lambda vote: vote[1], default=("en", 0))
    return code if count > english else "en"


def _japanese_or_chinese(characters: str) -> str:
    if _KANA.search(characters):
        return "ja"
    has_simplified_forms = b"?" in characters.encode("cp932", "replace")
    return "zh" if has_simplified_forms or _CHINESE_GRAMMAR.search(characters) else "ja"
