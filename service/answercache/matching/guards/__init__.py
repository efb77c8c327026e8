"""Rules that veto a match. No setting turns them off."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from answercache.contract.reasons import Reason
from answercache.matching.guards import dates, intent, literals, names, negation, numbers, opposites, roles
from answercache.matching.pair import Pair

Guard = Callable[[Pair], str | None]
"""Returns what it objects to, in words, or None."""

# Where several object, the first gives the reason.
GUARDS: list[tuple[Reason, Guard]] = [
    (Reason.NEGATION_MISMATCH, negation.check),
    (Reason.DATE_MISMATCH, dates.check),
    (Reason.NUMBER_MISMATCH, numbers.check),
    (Reason.NEGATION_MISMATCH, opposites.check),
    (Reason.LITERAL_MISMATCH, literals.check),
    (Reason.NAME_MISMATCH, names.check),
    (Reason.ROLE_MISMATCH, roles.check),
    (Reason.INTENT_MISMATCH, intent.check),
    (Reason.NOT_EQUIVALENT, opposites.check_alternatives),
]


@dataclass(frozen=True, slots=True)
class Veto:
    reason: Reason
    detail: str


def vetoes(pair: Pair) -> Iterator[Veto]:
    return (Veto(reason, detail) for reason, guard in GUARDS if (detail := guard(pair)))
