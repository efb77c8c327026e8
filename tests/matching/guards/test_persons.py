import pytest

CASES = [
    ("What if I owe the bank money?", "What if the bank owes me money?", "What happens if I owe the bank money?"),
    ("When do you charge me?", "When do I charge you?", "Can you tell me when do you charge me?"),
    ("Can I pay in cash?", "Can I get paid in cash?", "Is it possible to pay in cash?"),
    ("How do I leave the group?", "How does he leave the group?", "How can I leave the group?"),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("role_mismatch", stored, look_alike, paraphrase)
