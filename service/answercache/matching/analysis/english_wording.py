"""What is left of an English question once everything that cannot change its answer is gone."""

from dataclasses import replace

from answercache.matching.analysis.english_frames import HOW_TO
from answercache.matching.analysis.tokens import Token, words
from answercache.matching.lexicon import Trait

_ARTICLES = words("a the")
_DETERMINERS = _ARTICLES | words("my our your their")
_QUESTION_WORDS = words("what who where when why")
_MODALS = words("can could may will should must")


def wording(tokens: list[Token]) -> str:
    tokens = _in_the_active(_asked_directly(_condition_last(tokens)))
    # "The largest planet" and "the largest planets" have different answers; "a file" and "files" have one.
    number_counts = any(token.traits & Trait.GRADED or token.key in ("most", "least", "the") for token in tokens)
    parts = []
    for index, token in enumerate(tokens):
        parts_numbers = token.kind == "break" and tokens[index - 1].kind == tokens[index + 1].kind == "number"
        if (token.kind == "break" and not parts_numbers) or (token.kind == "function" and token.key in _ARTICLES):
            continue
        if token.key == "on" and [after.kind for after in tokens[index + 1 : index + 2]] == ["date"]:
            continue
        part = token.key
        if token.kind == "literal":
            part = f"“{part}”"
        elif index and tokens[index - 1].key == HOW_TO:
            pass
        elif token.traits & (Trait.PAST | Trait.GERUND):
            part += "-ed" if token.traits & Trait.PAST else "-ing"
        elif token.traits & Trait.ENDS_IN_S and not token.unit:
            part += "-s" * bool(number_counts or token.traits & (Trait.OWN_PLURAL | Trait.CAPITALISED))
        parts.append(part)
    return " ".join(parts)


def _condition_last(tokens: list[Token]) -> list[Token]:
    """As in "if it fails, what happens" and "what happens if it fails"."""
    breaks = [place for place, token in enumerate(tokens) if token.kind == "break"]
    if len(breaks) != 1 or tokens[0].key != "if" or tokens[breaks[0]].form != ",":
        return tokens
    return tokens[breaks[0] + 1 :] + tokens[: breaks[0]]


def _asked_directly(tokens: list[Token]) -> list[Token]:
    """Gives one order to "what is the fee" and "what the fee is", and to "where do I pay" and "where I pay"."""
    if len(tokens) < 3 or tokens[0].key not in _QUESTION_WORDS:
        return tokens
    if tokens[1].form in ("do", "does") and tokens[2].key in ("i", "we", "you"):
        return [tokens[0], *tokens[2:]]
    verbs = [place for place, token in enumerate(tokens) if token.key == "be"]
    if tokens[1].key in _DETERMINERS and len(verbs) == 1:
        return [tokens[0], tokens[verbs[0]], *tokens[1 : verbs[0]], *tokens[verbs[0] + 1 :]]
    return tokens


def _in_the_active(tokens: list[Token]) -> list[Token]:
    """Turns "can an owner be removed by an admin" round, where the question holds nothing else."""
    place = next((place for place, token in enumerate(tokens) if token.traits & Trait.PASSIVE), 0)
    if place < 3 or tokens[0].key not in _MODALS:
        return tokens
    done_to, be, verb, rest = tokens[1 : place - 1], tokens[place - 1], tokens[place], tokens[place + 1 :]
    # With no determiner, "by" more often gives a means than a doer: by email.
    has_doer = len(rest) > 2 and rest[0].key == "by" and rest[1].key in _DETERMINERS
    is_plain = all(token.kind == "word" or token.key in _DETERMINERS for token in done_to + rest[1:])
    if be.form != "be" or not has_doer or not is_plain:
        return tokens
    return [tokens[0], *rest[1:], replace(verb, traits=verb.traits & ~Trait.PAST), *done_to]
