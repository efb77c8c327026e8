import pytest

CASES = [
    ("Who is the president of France?", "Who was the president of France?", "Who is France's president?"),
    ("Who owns Slack?", "Who owned Slack?", "Do you know who owns Slack?"),
    ("Which countries use the euro?", "Which countries used the euro?", "What countries use the euro?"),
    ("Has my parcel been shipped?", "Is my parcel being shipped?", "Has my package been shipped?"),
    ("Should I report the income?", "Should I have reported the income?", "Hi, should I report the income?"),
    (
        "Which shell is the default on a Mac?",
        "Which shell used to be the default on a Mac?",
        "What shell is the default on a Mac?",
    ),
    ("料金はいつ変更されますか？", "料金はいつ変更されましたか？", "いつ料金が変更されるのでしょうか"),
    (
        "How do I see which jobs are running?",
        "How do I see which jobs have run?",
        "How can I see which jobs are running?",
    ),
]


@pytest.mark.parametrize(("stored", "look_alike", "paraphrase"), CASES)
def test_look_alike_is_vetoed_and_paraphrase_hits(check_guard, stored, look_alike, paraphrase):
    check_guard("date_mismatch", stored, look_alike, paraphrase)
