from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answercache.matching import guards, trial
from answercache.matching.exact import exact_form, loose_form

PASSWORD = "How do I reset my password?"
SAME_WORDING = [
    (PASSWORD, "What are the steps to reset my password?"),
    (PASSWORD, "how can i reset my password"),
    (PASSWORD, "Hi there, could you please tell me how to reset my password? Thanks!"),
    (PASSWORD, "I want to reset my password. How do I do that?"),
    (PASSWORD, "Ｈｏｗ ｄｏ Ｉ ｒｅｓｅｔ ｍｙ ｐａｓｓｗｏｒｄ？"),
    ("What is the fee for transfers?", "Would you mind telling me what the fee is for transfers?"),
    ("Where do I pay my bill?", "I was wondering where I pay my bill."),
    ("If a job fails, what does the scheduler do?", "What does the scheduler do if a job fails?"),
    ("How do I delete a file?", "What's the procedure for deleting files?"),
    ("パスワードの変更方法を教えてください。", "パスワードを変えるにはどうすればいいですか？"),
    ("送料はいくら？", "恐れ入りますが、送料を教えていただけますでしょうか。"),
    ("解約するとデータはどうなりますか？", "解約したらデータはどうなりますか？"),
    ("Macです。Gitを入れるには？", "Macです。 Gitを入れる方法は？"),
    ("アプリでカードを解約できますか？", "ｶｰﾄﾞをアプリで解約することは可能ですか"),
]
PARAPHRASES = [
    ("How long does delivery take?", "How long does shipping take?"),
    ("Who wrote Dracula?", "Who is the author of Dracula?"),
    ("How many customers are there?", "Count the number of customers."),
    ("How do I get rid of a folder in Linux?", "How do I delete a directory in Linux?"),
]
OTHER_QUESTIONS = [
    (PASSWORD, "How do I reset my username?"),
    (PASSWORD, "How do I reset my router password?"),
    (PASSWORD, "How do I reset someone else's password?"),
    ("How much does shipping cost?", "How much does international shipping cost?"),
    ("What is the largest planet?", "What is the largest moon?"),
    ("Hello", "Thanks"),
    ("こんにちは", "ありがとうございます"),
    ("退货需要几天？", "会员怎么注销？"),
    ("所得税の計算方法は？", "住民税の計算方法は？"),
    ("管理者がパスワードを変更できますか？", "管理者のパスワードを変更できますか？"),
    ("Dockerでインストールする方法は？", "Dockerをインストールする方法は？"),
    ("15時まで会社にいる必要がありますか？", "15時までに会社にいる必要がありますか？"),
    ("この本は読めますか？", "この本は読みますか？"),
    ("What does 👍 mean?", "What does 👎 mean?"),
]


@pytest.mark.parametrize(("a", "b"), SAME_WORDING)
def test_same_wording_hits_without_the_verifier_and_shares_a_fingerprint(matcher, judge, a, b):
    verdict = judge(a, b)
    assert (verdict.same, verdict.reason, verdict.stage) == (True, "semantic", "same_wording")
    assert matcher.read(a).wording == matcher.read(b).wording


@pytest.mark.parametrize(("a", "b"), PARAPHRASES)
def test_the_verifier_serves_a_paraphrase(judge, a, b):
    verdict = judge(a, b)
    assert (verdict.same, verdict.stage) == (True, "verifier")


@pytest.mark.parametrize(("a", "b"), OTHER_QUESTIONS)
def test_another_question_misses_and_a_repeat_hits(judge, a, b):
    assert not judge(a, b).same
    assert judge(a, f" {a}\n").reason == "exact"


def test_a_typo_is_the_same_wording_and_another_word_is_not(judge):
    stored = "How do I cancel my subscription?"
    assert judge(stored, "How do I cancel my subscripton?").stage == "same_wording"
    assert not judge(stored, "How do I cancel my prescription?").same


def test_confidence_is_reported_when_it_falls_short(judge):
    served, refused = judge(*PARAPHRASES[1]), judge(*PARAPHRASES[1], 1.0)
    assert (refused.same, refused.reason, refused.confidence) == (False, "not_equivalent", served.confidence)


def test_it_is_the_guards_that_stop_a_look_alike_at_the_loosest_setting(judge, monkeypatch):
    pair = "What is 14 times 3?", "What is 14 times 8?"
    assert judge(*pair, 0.0).reason == "number_mismatch"
    monkeypatch.setattr(guards, "GUARDS", [])
    assert judge(*pair, 0.0).same


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (PASSWORD, "en"),
        ("flights to Los Angeles", "en"),
        ("Pythonでリストをソートするには？", "ja"),
        ("北海道 人口", "ja"),
        ("退货需要几天？", "zh"),
        ("Wie ändere ich mein Passwort?", "de"),
        ("Comment changer mon mot de passe ?", "fr"),
        ("¿Cómo cambio mi contraseña?", "es"),
        ("Как сменить пароль?", "cyrillic"),
    ],
)
def test_only_english_gets_the_english_encoders_vector(matcher, text, language):
    reading = matcher.read(text)
    assert reading.language == language
    assert (reading.embedding is not None) == (language == "en")
    assert np.linalg.norm(reading.vector) == pytest.approx(1, abs=1e-5)
    assert np.count_nonzero(reading.vector) > 0.8 * matcher.dimension


def test_another_language_never_reaches_the_verifier(judge):
    assert not judge("Wie ändere ich mein Passwort?", "Wie ändere ich mein Konto?", 0.0).same


def test_a_failure_is_a_miss(judge, monkeypatch):
    monkeypatch.setattr(trial, "vetoes", lambda pair: 1 / 0)
    verdict = judge(*SAME_WORDING[0])
    assert (verdict.same, verdict.reason) == (False, "matcher_failed")


def test_explain_gives_each_stage_and_the_differing_words(matcher):
    explanation = matcher.explain(matcher.read("How do I lock a card?"), matcher.read("How can I unlock a card?"))
    stages = [(finding.stage, finding.passed) for finding in explanation.findings]
    assert stages == [("exact", False), ("nomination", True), ("guards", False)]
    assert "“unlock”" in explanation.findings[-1].detail
    assert [(span.start, span.end, span.text) for span in explanation.only_in_a] == [(9, 13, "lock")]
    assert [span.text for span in explanation.only_in_b] == ["unlock"]


def test_a_packed_reading_is_small(matcher):
    assert (
        len(matcher.pack(matcher.read("How many days of paid leave do new employees get in their first year?"))) < 4096
    )


def test_verdicts_do_not_depend_on_other_traffic(judge):
    pairs = (SAME_WORDING + PARAPHRASES + OTHER_QUESTIONS) * 2
    alone = [judge(*pair) for pair in pairs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda pair: judge(*pair), pairs)) == alone


def test_exact_and_loose_forms():
    assert exact_form(" Cafe\u0301  Menu ") == "Café  Menu"
    assert loose_form("ＨＥＬＬＯ,  World！") == loose_form("hello world")
    assert loose_form("3.5") != loose_form("3 5")


FRAGMENTS = """how do I not the a of to from is was 's n't one hundred and second half 0 3.5 1,000 -2 $ % km 12:30 pm
03/04/2025 May 1999 next week " ' ` ``` ( ) - / + ? . , : \n thanks please translate ½ ² ٣ İ ß é \u0301 👍 x_y --all
一 万 年 時 を が は ない です か 方法 教えて 「 」 。 ㍿ ｶﾞ 不 吗 两 nicht drei"""
awkward_text = st.one_of(
    st.text(max_size=40),
    st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(FRAGMENTS.split(" ")), max_size=14)),
)


@settings(max_examples=300)
@given(awkward_text, awkward_text, awkward_text)
def test_no_text_breaks_the_matcher(matcher, judge, shared, one, other):
    a, b = f"{shared} {one}", f"{shared} {other}"
    assert judge(a, b).reason != "matcher_failed"
    first, second = matcher.read(a), matcher.read(b)
    assert first.analysis is None or all(token.start <= token.end <= len(a) for token in first.analysis.tokens)
    explanation = matcher.explain(first, second)
    assert all(a[span.start : span.end] == span.text for span in explanation.only_in_a)


@settings(max_examples=500)
@given(awkward_text)
def test_no_text_breaks_the_analysis(text):
    from answercache.matching.analysis import analyse

    assert all(token.key for token in analyse(text).tokens)
