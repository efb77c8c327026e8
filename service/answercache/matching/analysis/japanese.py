"""Normalises Japanese with Sudachi: politeness and inflection go, and each phrase keeps its particle as its role."""

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any

from sudachipy import Dictionary

from answercache.matching.analysis import japanese_frames as frames
from answercache.matching.analysis.dates import clock, numeric_date
from answercache.matching.analysis.japanese_wording import mark_roles, wording
from answercache.matching.analysis.tokens import Analysis, Kind, Token, words
from answercache.matching.analysis.units import unit_after_number, unit_of
from answercache.matching.lexicon import UNKNOWN, Trait, lexicon

_NEGATIONS = words("ない 無い ず ぬ まい 無し 以外")
_NEGATING_PREFIXES = words("不 非 無 未")
_POLITE = words("です ます だ 御 て で")
_LIGHT_VERBS = words("為る 致す 為さる 行う")
_MODALS = {
    "出来る": frames.CAN,
    "てる": "居る",
    "居る": "居る",
    "られる": "れる",
    "させる": "せる",
    "べし": frames.SHOULD,
    "ば": frames.IF,
}
_BOUNDS = {"以上": ">=", "以下": "<=", "以内": "<=", "未満": "<", "超": ">"}
_DAY = re.compile("[今昨明本]日|明後日|一昨日|[今先来再][週月]|[今去昨来]年度?|毎[日週月年]|午[前後]|[平休祝]日")
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_WEEKDAY_OR_ERA = re.compile(rf"(?P<day>[月火水木金土日]曜)日?|(?P<era>{'|'.join(_ERAS)})(?P<year>\d\d?|元)年")
_ABOUT_WORDS = re.compile("英語|意味|読み方|漢字|訳|類[義語]|語源|敬語|言い換え")
_COUNTED = re.compile("([一二三四五六七八九])([人つ])")
_STEMS = str.maketrans("うくぐすつぬぶむる", "いきぎしちにびみり")
_LONGEST_SYNONYM = 3
_local = threading.local()


def analyse_japanese(text: str, scanned: list[Token]) -> Analysis:
    morphemes = list(_tokenizer().tokenize(text))
    whole = [token for token in scanned if token.kind in ("literal", "label")]
    whole += [token.becomes("date", numeric_date(token.form)) for token in scanned if _is_numeric_date(token)]
    whole += [day for day in _named_days(text) if not any(t.start < day.end and day.start < t.end for t in whole)]
    claimed, asks = _claim_frames(text, morphemes, whole)
    tokens = _read(text, morphemes, claimed)
    if not tokens:  # A greeting alone is not the same as every other greeting.
        tokens = [Token(0, len(text), "word", text.strip(), text.strip())]
    if not any(token.kind == "symbol" and token.key in "+-*/×÷^" for token in tokens):
        tokens = [token for token in tokens if token.key not in ("(", ")")] or tokens
    tokens = _read_quantities(tokens if _ABOUT_WORDS.search(text) else _fold_synonyms(tokens), text)
    known = lexicon()
    for token in tokens:
        token.lemma_id = token.sense_id = known.ids.get(token.form, UNKNOWN)
    asks |= {frames.QUESTION_WORDS[token.key] for token in tokens if token.key in frames.QUESTION_WORDS}
    mark_roles(tokens)
    return Analysis("ja", tokens, sorted(asks), wording(tokens))


@cache
def _dictionary() -> Any:
    return Dictionary(dict="small")


def _tokenizer() -> Any:
    if not hasattr(_local, "tokenizer"):  # A tokenizer is not safe to share between threads.
        _local.tokenizer = _dictionary().tokenizer()
    return _local.tokenizer


def _is_numeric_date(token: Token) -> bool:
    return token.kind == "date" and ":" not in token.form and token.form[-1].isdigit()


def _named_days(text: str) -> Iterator[Token]:
    """Weekdays and years of an era, which the small dictionary cuts apart."""
    for found in _WEEKDAY_OR_ERA.finditer(text):
        key = found["day"] or f"y{_ERAS[found['era']] + int(found['year'].replace('元', '1'))}"
        yield Token(*found.span(), "date", key, key)


def _claim_frames(text: str, morphemes: list[Any], whole: list[Token]) -> tuple[list[Token], set[str]]:
    """The stretches that are read as one thing, a literal or a frame, in order. A frame with no key is dropped."""
    edges = {morpheme.begin() for morpheme in morphemes} | {len(text)}
    claimed = whole.copy()
    taken = {place for token in claimed for place in range(token.start, token.end)}
    asks = set()
    for pattern, word, ask in frames.RULES:
        for found in pattern.finditer(text):
            start, end = found.span()
            if start < end and start in edges and end in edges and taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                claimed.append(Token(start, end, "function", word, word))
                asks.add(ask)
    return claimed, asks - {""}


def _read(text: str, morphemes: list[Any], claimed: list[Token]) -> list[Token]:
    taken = {place for token in claimed for place in range(token.start, token.end)}
    tokens = [token for token in claimed if token.key]
    for morpheme in morphemes:
        span = range(morpheme.begin(), morpheme.end())
        if taken.isdisjoint(span):
            tokens += _tokens(morpheme)
        elif rest := "".join(text[place] for place in span if place not in taken).strip():
            tokens.append(Token(span.start, span.stop, "symbol", rest, rest))
    return sorted(tokens, key=lambda token: token.start)


def _tokens(morpheme: Any) -> Iterator[Token]:
    part, detail, usage, _, conjugation, inflection = morpheme.part_of_speech()
    form, surface = morpheme.normalized_form(), morpheme.surface()

    def token(kind: Kind, key: str, traits: int = 0) -> Token:
        return Token(morpheme.begin(), morpheme.end(), kind, key, form, traits=traits)

    if part == "空白" or not surface or surface == "・":
        return
    if part == "補助記号":
        yield token("break" if surface[0] in ".,?!:;" else "symbol", surface)
    elif form in _NEGATIONS or (part == "接頭辞" and form in _NEGATING_PREFIXES) or (form, detail) == ("な", "終助詞"):
        yield token("negation", "ない" if part != "接頭辞" else "不")
    elif detail == "数詞" and form not in ("何", "幾", "数"):
        yield token("number", surface.replace(",", "") if surface.isascii() else form)
    elif counted := _COUNTED.fullmatch(form):
        yield token("number", str("一二三四五六七八九".index(counted[1]) + 1))
        yield token("word", counted[2])
    elif form in _MODALS:
        yield token("function", _MODALS[form])
    elif part in ("助詞", "助動詞") or form == "御":
        if inflection.startswith("意志推量") and form == "ます":
            yield token("function", "よう")
        elif detail == "接続助詞" and form in ("が", "けれど"):  # A soft "but" only leads into the question.
            yield token("break", ",")
        elif detail == "接続助詞" and form == "と":
            yield token("function", frames.IF)
        elif detail not in ("終助詞", "準体助詞") and (form not in _POLITE or detail == "格助詞"):
            yield token("function", form + "、" * (detail == "接続助詞"), Trait.PAST * (form == "た"))
    elif part == "動詞":
        is_potential = conjugation.startswith("下一段") and _is_potential(morpheme.dictionary_form(), form)
        if form in _LIGHT_VERBS:
            yield token("function", "為る", Trait.VERB)
        else:
            # The stem is also the noun: 支払う and 支払い.
            keeps_stem = conjugation.startswith(("上一段", "下一段")) and not is_potential
            yield token("word", form[:-1] + ("" if keeps_stem else form[-1].translate(_STEMS)), Trait.VERB)
        # Sudachi takes the 込め of 振り込めます for a form of 振り込む.
        if is_potential or (conjugation.startswith("五段") and inflection.startswith(("仮定", "命令"))):
            yield token("function", frames.CAN)
        if inflection.startswith("意志推量"):
            yield token("function", "よう")
    elif _DAY.fullmatch(form):
        yield token("date", form)
    elif form != "こと" and form != "事":
        traits = Trait.PROPER * (detail == "固有名詞") | Trait.ADJECTIVE * (part == "形容詞")
        traits |= Trait.ADVERB * (part == "副詞") | Trait.CAN_BE_VERB * (usage == "サ変可能")
        yield token("word", surface.lower() if surface.isascii() else form, traits)


def _is_potential(dictionary_form: str, normalised: str) -> bool:
    """Sudachi normalises 読める (can read) to 読む (read), which is another question."""
    return len(dictionary_form) > 2 and dictionary_form[-2:] != normalised[-2:]


@cache
def _synonyms() -> dict[str, str]:
    def key(word: str) -> str:
        return "".join(token.key for morpheme in _tokenizer().tokenize(word) for token in _tokens(morpheme))

    return {key(word): key(usual) for word, usual in frames.SYNONYMS.items()}


def _fold_synonyms(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        for length in range(_LONGEST_SYNONYM, 0, -1):
            run = tokens[index : index + length]
            usual = _synonyms().get("".join(token.key for token in run))
            if usual or length == 1:
                first = run[0]
                first.key, first.end, first.traits = usual or first.key, run[-1].end, run[-1].traits
                result.append(first)
                index += len(run)
                break
    return result


def _read_quantities(tokens: list[Token], text: str) -> list[Token]:
    """Gives each number its counter and its bound. With 年, 月, 日 or 時 it may be a date instead."""
    result: list[Token] = []
    for token in tokens:
        number = result[-1] if result and result[-1].kind == "number" else None
        before = result[-2] if len(result) > 1 else None
        if number and token.kind in ("word", "symbol"):
            if date := _date_part(number.key, token.key, before):
                length = 2 if date[0] == "t" and before and before.key in ("午前", "午後") else 1
                result[-length:] = [result[-length].becomes("date", date, token)]
                continue
            if token.kind == "word" or unit_of(token.key):
                token.key = number.unit = unit_after_number(text[token.start : token.end]) or token.key
                token.kind = "word"
        elif token.kind == "word" and (unit := unit_of(token.key)):
            token.key = token.unit = unit
        if token.key in _BOUNDS and (bounded := next((each for each in result[:-3:-1] if each.kind == "number"), None)):
            bounded.bound = _BOUNDS[token.key]
        result.append(token)
    return result


def _date_part(value: str, counter: str, before: Token | None) -> str:
    if not value.isdecimal() or len(value) > 4:
        return ""
    if counter == "年" and len(value) == 4:
        return f"y{value}"
    if counter == "月" or (counter == "日" and before and before.kind == "date" and before.key[0] == "m"):
        return f"{'m' if counter == '月' else 'd'}{int(value)}"
    if counter == "時":
        return clock(int(value), "00", {"午前": "am", "午後": "pm"}.get(before.key if before else "", ""))
    return ""
