import pytest

CASES = [
    ("How do I reset my password?", "Why should I reset my password?", "What's the way to reset my password?"),
    ("When was the Eiffel Tower built?", "Why was the Eiffel Tower built?", "In what year was the Eiffel Tower built?"),
    ("Can I work on holidays?", "Do I have to work on holidays?", "Am I allowed to work on holidays?"),
    ("会議はいつ開かれますか？", "会議はなぜ開かれますか？", "いつ会議が開かれるのですか？"),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("intent_mismatch", stored, look_alike, paraphrase)
