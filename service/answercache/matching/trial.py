"""Takes one pair of readings through the stages, and notes what each found."""

from answercache.contract.reasons import Reason
from answercache.matching.analysis.tokens import CONTENT, Analysis
from answercache.matching.exact import exact_form
from answercache.matching.guards import vetoes
from answercache.matching.pair import Pair
from answercache.matching.passages import Difference, difference
from answercache.matching.reader import Reader, analysis_of
from answercache.matching.reading import Reading
from answercache.matching.verdict import Finding, Verdict
from answercache.matching.verifier import multilingual
from answercache.matching.verifier.english import EnglishVerifier

NOMINATION_FLOOR = 0.6
SAME_WORDING_CONFIDENCE = 0.99
_DROWNING = 80
"""When this many characters of whole sentences are shared, the rest is verified without them."""
_MOST_UNEXPLAINED = 0.5


class Trial:
    def __init__(self, reader: Reader, verifier: EnglishVerifier, min_confidence: float) -> None:
        self._reader, self._verifier, self._min_confidence = reader, verifier, min_confidence
        self._similarity = 0.0
        self.findings: list[Finding] = []

    def run(self, a: Reading, b: Reading) -> Verdict:
        if exact_form(a.text) == exact_form(b.text):
            self._note("exact", True, "The texts are identical.")
            return Verdict(True, Reason.EXACT, 1.0, 1.0, "exact")
        self._note("exact", False, "The texts are not identical.")
        if b.text < a.text:  # One order for the pair, so that even rounding is symmetric.
            a, b = b, a
        if a.vector is not None and b.vector is not None:
            self._similarity = min(float(a.vector @ b.vector), 1.0)
        if self._similarity < NOMINATION_FLOOR and (a.wording is None or a.wording != b.wording):
            detail = f"Similarity {self._similarity:.2f} is under {NOMINATION_FLOOR}."
            return self._refuse("nomination", Reason.NO_CANDIDATE, detail)
        self._note("nomination", True, f"Similarity is {self._similarity:.2f}.")

        if a.analysis is None or b.analysis is None:
            return self._judge_passage(difference(a.text, b.text))
        if verdict := self._judge_by_rules(pair := Pair(a.text, a.analysis, b.text, b.analysis)):
            return verdict
        if min(len(a.text), len(b.text)) > _DROWNING and (passage := difference(a.text, b.text)).shared >= _DROWNING:
            return self._judge_passage(passage)
        return self._verify(pair, a, b)

    def _judge_by_rules(self, pair: Pair) -> Verdict | None:
        a, b = pair.a.analysis, pair.b.analysis
        if a.language != b.language:
            return self._refuse("guards", Reason.LANGUAGE_MISMATCH, _languages(a, b))
        if veto := next(vetoes(pair), None):
            return self._refuse("guards", veto.reason, veto.detail)
        self._note("guards", True, "No guard objects.")
        if a.wording != b.wording and not pair.differs_only_by_slips():
            self._note("same_wording", False, "The wording differs.")
            return None
        detail = "The wording is the same, apart from politeness, inflection, spelling or the question's frame."
        return self._weigh("same_wording", SAME_WORDING_CONFIDENCE, detail)

    def _judge_passage(self, passage: Difference) -> Verdict:
        a, b = analysis_of(passage.a), analysis_of(passage.b)
        if a is None or b is None or not a.tokens or not b.tokens:
            return self._refuse(
                "guards", Reason.NOT_EQUIVALENT, "The texts are long, and differ in more than a request."
            )
        self.findings[2:] = [
            Finding("passage", True, f"They share {passage.shared:,} characters. The rest is compared.")
        ]
        verdict = self._judge_by_rules(pair := Pair(passage.a, a, passage.b, b))
        if verdict and verdict.stage == "guards":
            return verdict
        if passage.is_material:
            del self.findings[3:]
            return self._refuse("guards", Reason.LITERAL_MISMATCH, "The difference is in the text to be worked on.")
        if verdict:
            return verdict
        # Every entry made from one template is nominated. Most are other questions, and not worth two encoder passes.
        if _unexplained_share(pair) > _MOST_UNEXPLAINED:
            return self._refuse("verifier", Reason.NOT_EQUIVALENT, "The passages have few words in common.")
        return self._verify(pair, self._reader.read(passage.a), self._reader.read(passage.b))

    def _verify(self, pair: Pair, a: Reading, b: Reading) -> Verdict:
        if a.context is None or b.context is None:
            detail = (
                "The encoder cannot read these texts whole, or not their language, so the wording must be the same."
            )
            return self._refuse("verifier", Reason.NOT_EQUIVALENT, detail)
        estimate = self._verifier.confidence if a.language == "en" else multilingual.confidence
        confidence = min(estimate(pair, a.context, b.context), SAME_WORDING_CONFIDENCE)
        return self._weigh(
            "verifier", confidence, f"Confidence is {confidence:.2f}; {self._min_confidence:g} is needed."
        )

    def _weigh(self, stage: str, confidence: float, detail: str) -> Verdict:
        same = confidence >= self._min_confidence and confidence > 0
        self._note(stage, same, detail)
        return Verdict(same, Reason.SEMANTIC if same else Reason.NOT_EQUIVALENT, self._similarity, confidence, stage)

    def _refuse(self, stage: str, reason: Reason, detail: str) -> Verdict:
        self._note(stage, False, detail)
        return Verdict(False, reason, self._similarity, 0.0, stage)

    def _note(self, stage: str, passed: bool, detail: str) -> None:
        self.findings.append(Finding(stage, passed, detail))


def _languages(a: Analysis, b: Analysis) -> str:
    return f"The languages differ: {a.language} against {b.language}."


def _unexplained_share(pair: Pair) -> float:
    return pair.unexplained_words() / max(sum(token.kind in CONTENT for token in pair.a.tokens + pair.b.tokens), 1)
