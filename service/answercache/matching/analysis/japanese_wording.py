"""Japanese marks roles with particles, so phrases may move within a clause. This puts them in one order."""

from dataclasses import dataclass, field

from answercache.matching.analysis.japanese_frames import AGENT, CAN, HOW, IF, SHOULD, WHY
from answercache.matching.analysis.tokens import CONTENT, Token, words
from answercache.matching.analysis.units import UNITS
from answercache.matching.lexicon import Trait

_CASES = {case: case for case in words("が を に で から まで より と は")} | {"へ": "に", AGENT: AGENT}
# The topic, the subject and the object often stand for one another: 送料は, 送料が, 送料を.
_CORE = ("", "は", "が", "を")
# A question word with this particle may stand anywhere: 誰が書きましたか, 書いたのは誰ですか.
_FLOATING = {"いつ": "に", "誰": "が", "どこ": "で"}
_DIFFERENCE = "違い"


@dataclass
class _Phrase:
    keys: list[str] = field(default_factory=list)
    case: str = ""


def mark_roles(tokens: list[Token]) -> None:
    """Gives each word the particle that ends its phrase, and marks the words that are negated."""
    phrase: list[Token] = []
    last_word: Token | None = None
    for place, token in enumerate(tokens):
        if token.kind in CONTENT:
            phrase = [word for word in phrase if word.key != "いつ"]
            phrase, last_word = [] if token.traits & (Trait.VERB | Trait.ADVERB) else [*phrase, token], token
        elif token.kind == "negation":
            negated = tokens[place + 1] if token.key == "不" and place + 1 < len(tokens) else last_word
            if negated:
                negated.traits |= Trait.NEGATED
        elif token.key != "の":
            case = _CASES.get(token.key, "")
            for word in phrase:
                word.role = "" if case == "は" or (case == "が" and _object_takes_ga(tokens[place:])) else case
            phrase = []


def _object_takes_ga(rest: list[Token]) -> bool:
    """It does before "can" and "want", unless another verb has ended the clause by then."""
    has_met_a_verb = False
    for token in rest:
        if token.key in (CAN, "たい"):
            return True
        if has_met_a_verb and token.kind in CONTENT:
            return False
        has_met_a_verb = has_met_a_verb or bool(token.traits & Trait.VERB)
    return False


def wording(tokens: list[Token]) -> str:
    floating = {token.key for token in tokens} & {HOW, WHY}
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.role in ("", _FLOATING.get(token.key)) and token.key in _FLOATING and _stands_alone(following):
            floating.add(token.key)
    # "How can I" and "how should I" ask what "how do I" asks.
    silent = floating | {"の"} | ({CAN, SHOULD} if HOW in floating else set())
    keys = [token.key for token in tokens]
    if HOW in keys and "れる" in keys[keys.index(HOW) :]:  # どう計算されますか asks for 計算方法.
        silent.add("れる")
    clauses: list[str] = []
    phrases = [_Phrase()]
    in_predicate = False
    for token in tokens:
        is_verbal = bool(token.traits & Trait.VERB) or token.key in (CAN, IF) or token.key.endswith("、")
        if in_predicate and token.kind in CONTENT and not is_verbal:
            clauses.append(_clause(phrases))
            phrases = [_Phrase()]
        in_predicate = is_verbal or (in_predicate and token.kind not in CONTENT)
        if token.kind == "break" or token.key in silent or token.key == "為る":
            continue
        if token.kind == "function" and token.key in _CASES:
            _close(phrases, _CASES[token.key])
        else:
            phrases[-1].keys.append(f"“{token.key}”" if token.kind == "literal" else token.key)
            if token.traits & Trait.ADVERB and len(phrases) == 1 and len(phrases[0].keys) == 1:
                _close(phrases, "")
    clauses.append(_clause(phrases))
    return " ".join(filter(None, [*clauses, *sorted(floating)]))


def _stands_alone(following: Token | None) -> bool:
    return following is None or following.key not in ("の", "か", "も")


def _close(phrases: list[_Phrase], case: str) -> None:
    if phrases[-1].keys:
        phrases[-1].case = case
        phrases.append(_Phrase())
    elif len(phrases) > 1 and case not in (*_CORE, phrases[-2].case) and phrases[-2].keys != ["いつ"]:  # では is で.
        phrases[-2].case += case


def _is_a_setting(keys: list[str], following: list[_Phrase]) -> bool:
    """A product's name, before whatever the question is about. Alone, Dockerで and Dockerを differ."""
    is_a_name = len(keys) == 1 and keys[0].isascii() and keys[0].isalpha() and keys[0] not in UNITS
    return is_a_name and sum(len(phrase.keys) for phrase in following) > 1


def _clause(phrases: list[_Phrase]) -> str:
    phrases = [phrase for phrase in phrases if phrase.keys]
    has_object = any(phrase.case == "を" for phrase in phrases)
    has_agent = any(phrase.case == AGENT for phrase in phrases)
    moving: list[str] = []
    fixed: list[str] = []
    for place, phrase in enumerate(phrases):
        keys = [key for key in phrase.keys if key != "れる"] if has_agent else phrase.keys
        is_last = place == len(phrases) - 1
        if phrase.case == AGENT or (phrase.case in ("は", "が") and has_object and not is_last):
            moving.append(f"({' '.join(keys)} が)")
        elif phrase.case == "で" and _is_a_setting(keys, phrases[place + 1 :]):
            fixed.insert(0, keys[0])  # Pythonでリストを and Pythonのリストを name one setting.
        elif phrase.case in _CORE:
            fixed += keys
        elif phrase.case == "と" and fixed[-1:] != [_DIFFERENCE] and phrases[-1].keys[-1] != _DIFFERENCE:
            fixed += [*keys, "と"]  # "And" binds to its neighbour, so it stays where it is.
        else:
            moving.append(f"({' '.join(keys)} {phrase.case})")
    if fixed[-1:] == [_DIFFERENCE] and len(moving) == 1 and moving[0].endswith(" と)"):
        moving, fixed = [*moving, f"({' '.join(fixed[:-1])} と)"], [_DIFFERENCE]
    # Two phrases with one particle may differ in which verb they belong to, so those keep their order.
    by_particle = sorted(moving, key=lambda phrase: phrase if fixed == [_DIFFERENCE] else phrase.rpartition(" ")[2])
    return " ".join(by_particle + fixed)
