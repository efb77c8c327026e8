import pytest

CASES = [
    (
        "intent_mismatch",
        "Must managers approve overtime?",
        "May managers approve overtime?",
        "Do managers have to approve overtime?",
    ),
    ("not_equivalent", "Are all items refundable?", "Are any items refundable?", "Is every item refundable?"),
    ("not_equivalent", "Is it late to cancel?", "Is it too late to cancel?", "Hello, is it late to cancel?"),
    (
        "date_mismatch",
        "Is the office closed on Monday?",
        "Is the office closed until Monday?",
        "Is the office closed Monday?",
    ),
    (
        "date_mismatch",
        "Can I pause my plan for two months?",
        "Can I pause my plan in two months?",
        "May I pause my plan for 2 months?",
    ),
]


@pytest.mark.parametrize(("reason", "stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, reason, stored, look_alike, paraphrase):
    check_guard(reason, stored, look_alike, paraphrase)
