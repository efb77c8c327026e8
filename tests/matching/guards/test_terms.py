import pytest

CASES = [
    ("What is speed in physics?", "What is velocity in physics?", "Define speed in physics"),
    ("What does docker stop do?", "What does docker kill do?", "Can you tell me what does docker stop do?"),
    ("What does readline return?", "What does readlines return?", "what does readline return"),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("not_equivalent", stored, look_alike, paraphrase)
