"""Both texts must ask for the same kind of answer: a method is not a reason, and a time is not a place."""

from answercache.matching.analysis.units import TIME_UNITS
from answercache.matching.pair import Pair, Side

# "What is" can ask for anything but a yes or a no: what is the reason, what is the date, what is the way.
_OPEN = (
    "method",
    "count",
    "amount",
    "duration",
    "degree",
    "frequency",
    "reason",
    "time",
    "place",
    "person",
    "owner",
    "advice",
)
_INTERCHANGEABLE = (
    *({"thing", kind} for kind in _OPEN),
    *({"degree", kind} for kind in ("count", "amount", "duration", "time")),
    *({"yes_or_no", kind} for kind in ("permission", "obligation", "advice")),
    {"count", "amount"},
    {"duration", "time"},
    {"frequency", "time"},
)
_MEASURES_OF_TIME = {"time", "notice", *TIME_UNITS.values()}


def check(pair: Pair) -> str | None:
    if pair.a.analysis.language == "ja" and set(pair.a.analysis.asks) & set(pair.b.analysis.asks):
        return None  # Its kinds overlap: 方法について asks for a method and for a description.
    for side, other in pair.both_ways:
        answered = _asks(other)
        for ask in side.analysis.asks if answered else ():
            kinds = _asks(side) if ask in ("count", "amount") else [ask]
            if not any(x == y or {x, y} in _INTERCHANGEABLE for x in kinds for y in answered):
                return f"They ask for different things: {ask} against {answered[0]}.".replace("_", " ")
    return None


def _asks(side: Side) -> list[str]:
    """To ask how many days, or how many times, is also to ask how long or how often."""
    asks = side.analysis.asks
    counts = "count" in asks or "amount" in asks
    if counts and any(token.key in _MEASURES_OF_TIME or token.unit for token in side.tokens):
        return [*asks, "duration", "frequency"]
    return asks
