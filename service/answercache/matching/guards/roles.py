"""The same words must play the same parts: who does what to whom, from where to where."""

from dataclasses import dataclass
from itertools import combinations, dropwhile

from answercache.matching.analysis.english import FUNCTION_WORDS
from answercache.matching.analysis.tokens import CONTENT, Token, words
from answercache.matching.lexicon import Link, Trait
from answercache.matching.pair import ALIKE, Pair, Side

_OPPOSED_ROLES = ({"from", "to"}, {"before", "after"}, {"から", "に"}, {"から", "まで"}, {"が", "を"})
# English moves freely among these: "the fee for transfers", "the fee on transfers", "the transfer fee".
_LOOSE_ROLES = words("of for on in at with about") | {""}
_LISTING = words("and or , vs + * the a")
_COMPARING = words("differ difference 違い")
_MOST_ITEMS = 60


@dataclass(frozen=True, slots=True)
class _Shared:
    """A word that each text has once, and its place in each."""

    a: Token
    b: Token
    i: int
    j: int


def check(pair: Pair) -> str | None:
    if _compares(pair):
        return None
    shared = _shared(pair)
    for word in shared:
        if {word.a.role, word.b.role} in _OPPOSED_ROLES:
            return f"{pair.a.quote(word.a)} follows “{word.a.role}” in one text and “{word.b.role}” in the other."
    exchange = _exchanged_markers(shared)
    if pair.a.analysis.language == "en":
        if len(limited := {_limited_word(side, shared) for side in (pair.a, pair.b)}) > 1 and all(limited):
            return "“Only” applies to different words."
        exchange = exchange or next(filter(None, (find(pair, shared) for find in _ENGLISH_EXCHANGES)), None)
    if exchange:
        return f"{pair.a.quote(exchange[0].a)} and {pair.a.quote(exchange[1].a)} have changed parts."
    return None


def _shared(pair: Pair) -> list[_Shared]:
    found = []
    surplus_b = set(pair.b.surplus)
    for i, token in enumerate(pair.a.tokens):
        if token.kind not in CONTENT:
            continue
        row = pair.a.links[i]
        partners = [j for j, link in enumerate(row) if link & Link.SAME_KEY]
        if not partners:
            partners = [j for j in surplus_b if row[j] & ALIKE and pair.b.tokens[j].kind in CONTENT]
        if len(partners) == 1:
            found.append(_Shared(token, pair.b.tokens[partners[0]], i, partners[0]))
    taken = [word.j for word in found]
    return [word for word in found if taken.count(word.j) == 1][:_MOST_ITEMS]


def _compares(pair: Pair) -> bool:
    """The difference between A and B is the difference between B and A, and "different to" is "different from"."""
    return all(any(token.key in _COMPARING for token in side.tokens) for side in (pair.a, pair.b))


def _limited_word(side: Side, shared: list[_Shared]) -> str:
    """The shared word after "only": only managers can approve, or managers can only approve."""
    after = dropwhile(lambda token: token.key != "only", side.tokens)
    key = next((token.key for token in after if token.kind in CONTENT), "")
    return key if any(word.a.key == key == word.b.key for word in shared) else ""


def _exchanged_markers(shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """ "Dollars to euros" and "euros to dollars": each word has taken the other's preposition."""
    changed = [word for word in shared if word.a.role != word.b.role]
    for x, y in combinations(changed, 2):
        if x.a.role == y.b.role and y.a.role == x.b.role:
            is_loose = {x.a.role, y.a.role} <= _LOOSE_ROLES
            # With a loose preposition, only a swap of two neighbours counts: "feet in a mile", "miles in a foot".
            if not is_loose or (x.j > y.j and y.i - x.i <= 4 and x.j - y.j <= 4):
                return x, y
    return None


def _exchanged_outright(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """Two words have each other's place, and nothing else has changed: "is a square a rectangle"."""
    moved = [word for word in shared if word.i != word.j]
    if len(moved) != 2 or pair.a.surplus or pair.b.surplus or (moved[0].i, moved[0].j) != (moved[1].j, moved[1].i):
        return None
    x, y = moved
    if x.a.role != y.b.role:  # Each has taken its preposition along.
        return None
    is_free = x.a.kind != y.a.kind or (x.a.traits | y.a.traits) & Trait.ADVERB or not pair.a.of_kind("function")
    return None if is_free or _is_listing(pair.a.tokens[x.i : y.i]) else (x, y)


def _exchanged_between_phrases(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """The small words make one frame in both texts, and two words have moved to each other's gap in it."""
    crossed = [(x, y) for x, y in combinations(shared, 2) if x.j > y.j]
    if not crossed:
        return None
    (frame_a, gaps_a), (frame_b, gaps_b) = _frame(pair.a), _frame(pair.b)
    for x, y in crossed if frame_a == frame_b else ():
        first, second = gaps_a[x.i], gaps_a[y.i]
        if (first, second) == (gaps_b[y.j], gaps_b[x.j]) and set(frame_a[first:second]) - _LISTING:
            return x, y
    return None


def _frame(side: Side) -> tuple[list[str], list[int]]:
    """The tokens that are neither content nor articles, and for each token how many of those come before it."""
    frame: list[str] = []
    gaps = []
    for token in side.tokens:
        gaps.append(len(frame))
        if token.kind not in CONTENT and token.key not in ("a", "the"):
            frame.append(token.key)
    return frame, gaps


def _exchanged_names(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """Two names come in the other order, and no list, preposition or passive accounts for it."""
    names = [word for word in shared if word.a.traits & word.b.traits & Trait.CAPITALISED]
    for x, y in combinations(names, 2):
        if x.j < y.j or (x.a.role == x.b.role != y.a.role == y.b.role):
            continue
        a, b = pair.a.tokens[x.i : y.i], pair.b.tokens[y.j : x.j]
        are_apart = all(any(not token.traits & Trait.CAPITALISED for token in between) for between in (a, b))
        is_a_list = all(len(between) <= 4 and _is_listing(between) for between in (a, b))
        if are_apart and not is_a_list and not any(token.traits & Trait.PASSIVE for token in a + b):
            return x, y
    return None


def _exchanged_around_a_pivot(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """ "Does a manager review the director" and "does a director review the manager"."""
    for x, y in combinations(shared, 2):
        if x.j < y.j:
            continue
        between_a, between_b = pair.a.tokens[x.i + 1 : y.i], pair.b.tokens[y.j + 1 : x.j]
        if not between_a or not between_b or _is_listing(between_a) or _is_listing(between_b):
            continue
        keys_a, keys_b = _keys(between_a), _keys(between_b)
        if keys_a and keys_a == keys_b and x.a.kind == y.a.kind and x.a.role == y.b.role and y.a.role == x.b.role:
            return x, y
    return None


def _exchanged_slots(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """Each of two words stands where the other stood: "south of Leeds and west of York"."""
    for x, y in combinations(shared, 2):
        if x.j < y.j or x.a.role != y.b.role or y.a.role != x.b.role or (x.a.traits | y.a.traits) & Trait.ADVERB:
            continue
        for step in (-1, 1):
            first, second = _slot(pair.a, x.i, step), _slot(pair.a, y.i, step)
            if (
                first
                and second
                and first != second
                and (first, second) == (_slot(pair.b, y.j, step), _slot(pair.b, x.j, step))
            ):
                return x, y
    return None


def _slot(side: Side, place: int, step: int) -> list[str]:
    """The words from a place to the next content word, in one direction. Empty for an item of a list."""
    run = side.tokens[place + 1 :] if step > 0 else side.tokens[:place][::-1]
    end = next((count for count, token in enumerate(run, 1) if token.kind in CONTENT), 0)
    return [] if _is_listing(run[:end]) else _keys(run[:end])


def _exchanged_by_voice(pair: Pair, shared: list[_Shared]) -> tuple[_Shared, _Shared] | None:
    """The verb's doer in one text is what it is done to in the other."""
    for verb in shared:
        if not verb.a.traits & verb.b.traits & Trait.CAN_BE_VERB:
            continue
        for word in shared:
            is_turned = (word.i < verb.i) != (word.j < verb.j)
            if is_turned == bool((verb.a.traits ^ verb.b.traits) & Trait.PASSIVE):
                continue  # It has changed sides just if the voice has changed, as it should.
            parts = {_part(pair.a, verb.i, word.i), _part(pair.b, verb.j, word.j)}
            if parts == {"doer", "done to"}:
                return word, verb
    return None


def _part(side: Side, verb: int, place: int) -> str | None:
    """A word's part in a verb's action, where the grammar leaves no doubt about it."""
    tokens, token = side.tokens, side.tokens[place]
    between = _keys(tokens[min(verb, place) + 1 : max(verb, place)])
    if place == verb or (token.traits & Trait.VERB and not token.traits & Trait.CAPITALISED):
        return None
    if tokens[verb].traits & Trait.PASSIVE:
        if between == ["by"] and place > verb:
            return "doer"
        has_doer = any(other.key == "by" for other in tokens[verb + 1 : verb + 2])
        return "done to" if place < verb and has_doer and not token.role and set(between) <= {"be", "get"} else None
    opening = [other.key for other in tokens[: min(verb, place)] if other.key not in ("a", "the", "my", "our")]
    first_names = [each for each in tokens[verb + 1 : place] if each.traits & token.traits & Trait.CAPITALISED]
    if len(between) > len(first_names) or token.role or not opening:
        return None
    if place < verb:
        while len(opening) > 1 and token.traits & Trait.CAPITALISED and opening[-1] not in FUNCTION_WORDS:
            opening.pop()  # The rest of a name.
        asks_with_auxiliary = opening[-1] in ("do", "can", "will", "should", "could", "must")
        return "doer" if asks_with_auxiliary and _is_verb(tokens, verb) else None
    has_subject = opening[-1] in ("who", "what") or (len(opening) > 1 and opening[-2] in ("do", "can", "will", "which"))
    return "done to" if has_subject and _is_verb(tokens, verb) else None


def _is_verb(tokens: list[Token], place: int) -> bool:
    following = tokens[place + 1 : place + 2]
    return bool(tokens[place].traits & Trait.VERB) or not following or following[0].key in ("a", "the", "my")


def _keys(tokens: list[Token]) -> list[str]:
    return [token.key for token in tokens if token.key not in ("a", "the", "my", "our", "your", "their")]


def _is_listing(tokens: list[Token]) -> bool:
    return any(token.key in _LISTING for token in tokens if token.key not in ("a", "the"))


_ENGLISH_EXCHANGES = (
    _exchanged_outright,
    _exchanged_between_phrases,
    _exchanged_around_a_pivot,
    _exchanged_slots,
    _exchanged_names,
    _exchanged_by_voice,
)
