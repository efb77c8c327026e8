import pytest

CASES = [
    ("How do I find the blocked query?", "How do I find the blocking query?", "How can I find a blocked query?"),
    ("Where are my billed hours shown?", "Where are my billable hours shown?", "Where are my billed hours displayed?"),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("role_mismatch", stored, look_alike, paraphrase)
