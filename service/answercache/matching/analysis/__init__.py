"""Text in, normalised tokens out. Each language has its own rules, and all give the same kind of result."""

from answercache.matching.analysis.english import analyse_english
from answercache.matching.analysis.language import language_of
from answercache.matching.analysis.other_languages import analyse_other
from answercache.matching.analysis.scanner import fold_width, scan
from answercache.matching.analysis.tokens import Analysis


def analyse(text: str) -> Analysis:
    folded = fold_width(text)
    tokens = scan(folded)
    language = language_of(tokens)
    if language == "en":
        return analyse_english(folded, tokens)
    if language == "ja":
        from answercache.matching.analysis.japanese import analyse_japanese  # Its dictionary loads on first use.

        return analyse_japanese(folded, tokens)
    return analyse_other(language, tokens)


def language_by_opening(text: str) -> str:
    return language_of(scan(fold_width(text[:400])))
