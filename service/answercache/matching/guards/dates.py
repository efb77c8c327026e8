"""Both texts must be about the same dates, times and periods, in the same tense."""

from answercache.matching.analysis.dates import is_year
from answercache.matching.analysis.tokens import CONTENT, Token, aliases, words
from answercache.matching.guards.numbers import exchanged_places, listed
from answercache.matching.lexicon import Trait
from answercache.matching.pair import Pair, Side

_PERIODS = aliases(
    """hour hourly; day daily; week weekly; fortnight fortnightly biweekly; month monthly; quarter quarterly;
    year yearly annual annually annum; weekday; weekend; morning; afternoon; evening; night nightly; summer; winter"""
)
_TENSES = {
    form: tense
    for tense, forms in {
        "past": "was were did had",
        "present": "am is are do does has have",
        "future": "will shall",
    }.items()
    for form in words(forms)
}


def check(pair: Pair) -> str | None:
    a, b = _dates(pair.a, pair.b), _dates(pair.b, pair.a)
    if _parts(a) != _parts(b):
        return f"The dates or times differ: {listed(pair.a, a)} against {listed(pair.b, b)}."
    if sorted(token.key for token in a) == sorted(token.key for token in b):
        if objection := exchanged_places(pair, a, b):
            return objection
    elif len(_parts(a)) > len({part[0] for part in _parts(a)}):
        return f"{listed(pair.a, a)} and {listed(pair.b, b)} combine their days and months differently."
    periods_a, periods_b = _periods(pair.a), _periods(pair.b)
    if periods_a - periods_b and periods_b - periods_a:
        return f"The periods differ: {min(periods_a - periods_b)} against {min(periods_b - periods_a)}."
    return _tense(pair)


def _dates(side: Side, other: Side) -> list[Token]:
    """A number that looks like a year counts as one, unless the other text has it as a plain number."""
    plain = {token.key for token in other.of_kind("number") if not is_year(token)}
    has_years = any(token.kind == "date" or is_year(token) for token in other.tokens)
    return [
        token
        for place, token in enumerate(side.tokens)
        if (token.kind == "date" or (has_years and is_year(token) and token.key not in plain))
        and not side.is_respelled(place)
    ]


def _parts(dates: list[Token]) -> list[str]:
    return sorted(part for token in dates for part in ([f"y{token.key}"] if is_year(token) else token.key.split()))


def _periods(side: Side) -> set[str]:
    """Periods with no number: "30 days" is the number guard's."""
    counted = {token.unit for token in side.of_kind("number")}
    return {_PERIODS[token.key] for token in side.tokens if _is_period(token)} - counted


def _is_period(token: Token) -> bool:
    return token.key in _PERIODS and not token.traits & Trait.IN_PHRASE  # "Annual leave" is no period.


def _tense(pair: Pair) -> str | None:
    if pair.a.analysis.language == "ja":
        a, b = ({token.key for token in side.tokens if token.traits & Trait.PAST} for side in (pair.a, pair.b))
        same_words = all(side.tokens[i].kind not in CONTENT for side in (pair.a, pair.b) for i in side.surplus)
        return "One text is in the past tense." if a != b and same_words else None
    if {pair.a.tokens[0].form, pair.b.tokens[0].form} == {"has", "will"}:
        return f"The tenses differ: {pair.a.quote(pair.a.tokens[0])} against {pair.b.quote(pair.b.tokens[0])}."
    for side, other in pair.both_ways:
        place, other_place = _first_auxiliary(side), _first_auxiliary(other)
        if place is None or other_place is None:
            continue
        verb, other_verb = side.tokens[place], other.tokens[other_place]
        tenses = _TENSES[verb.form], _TENSES[other_verb.form]
        parallel = _frame(side, place) == _frame(other, other_place)
        if (
            tenses == ("past", "future")
            or (tenses == ("past", "present") and parallel and verb.key == other_verb.key)
            or (tenses == ("future", "present") and parallel and other_verb.key == "be" and not _has_passive(other))
        ):
            return f"The tenses differ: {side.quote(verb)} against {other.quote(other_verb)}."
    return None


def _first_auxiliary(side: Side) -> int | None:
    return next((place for place, token in enumerate(side.tokens) if token.form in _TENSES), None)


def _frame(side: Side, place: int) -> tuple[str, str]:
    """The word before an auxiliary, and the first content word after it."""
    after = next((token.key for token in side.tokens[place + 1 :] if token.kind in CONTENT), "")
    return side.tokens[place - 1].key if place else "", after


def _has_passive(side: Side) -> bool:
    return any(token.traits & (Trait.PASSIVE | Trait.GERUND) for token in side.tokens)
