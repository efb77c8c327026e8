"""Small words that carry a question's point: may or must, all or any, on a day or until it."""

from itertools import pairwise

from answercache.matching.analysis.english_frames import CAN_I, MUST_I, SHOULD_I
from answercache.matching.analysis.tokens import CONTENT, aliases
from answercache.matching.analysis.units import TIME_UNITS
from answercache.matching.pair import Pair, Side

_MODALS = aliases(f"may can could {CAN_I}; must {MUST_I}; should {SHOULD_I}")
_QUANTIFIERS = aliases("all every each both; any some either; few")
_TIME_LIMITS = aliases("on at in during; until; before by; after since from")
# Before a plain number these seldom mark a time: "by 10%", "from 3 suppliers".
_NOT_ONLY_OF_TIME = {"by", "from", "at"}
_LASTING_AND_STARTING = ({"for", "in"}, {"for", "after"}, {"for", "within"}, {"within", "after"})


def check_modals(pair: Pair) -> str | None:
    for word, a, b in _differently_governed(pair, _MODALS):
        # "Where can I send it" asks what "where should I send it" asks. "Can I send it" does not.
        opens_both = all(side.tokens[0].key in _MODALS for side in (pair.a, pair.b))
        if "may" in (a, b) and (opens_both or "must" in (a, b)):
            return f"Before “{word}”, one text has “{a}” and the other “{b}”."
    return None


def check_quantifiers(pair: Pair) -> str | None:
    for word, a, b in _differently_governed(pair, _QUANTIFIERS):
        return f"“{a} {word}” is not “{b} {word}”."
    return None


def _differently_governed(pair: Pair, classes: dict[str, str]) -> list[tuple[str, str, str]]:
    """Each content word that follows a word of one class in one text, and of another class in the other."""
    a, b = _governed(pair.a, classes), _governed(pair.b, classes)
    return [(word, a[word], b[word]) for word in a if word in b and a[word] != b[word]]


def _governed(side: Side, classes: dict[str, str]) -> dict[str, str]:
    tokens = [token for token in side.tokens if token.key in classes or token.kind in CONTENT or token.key == "have"]
    return {word.key: classes[small.key] for small, word in pairwise(tokens) if small.key in classes}


def check_excess(pair: Pair) -> str | None:
    for side, other in pair.both_ways:
        others = {token.key for token in other.tokens}
        for too, word in pairwise(side.tokens):
            if too.key == "too" and "too" not in others and word.kind == "word" and others & {word.key, "enough"}:
                return f"Only one text has “too {word.form}”."
    return None


def check_time_limits(pair: Pair) -> str | None:
    for i, j in pair.twins:
        a, b = pair.a.tokens[i], pair.b.tokens[j]
        roles = {a.role, b.role}
        if a.unit in TIME_UNITS and roles in _LASTING_AND_STARTING:
            return f"{pair.a.quote(a)} says how long in one text, and how soon in the other."
        is_a_time = a.kind == "date" or (a.kind == "number" and roles.isdisjoint(_NOT_ONLY_OF_TIME))
        if is_a_time and roles <= _TIME_LIMITS.keys() and _TIME_LIMITS[a.role] != _TIME_LIMITS[b.role]:
            return f"{pair.a.quote(a)} follows “{a.role}” in one text and “{b.role}” in the other."
    return None
