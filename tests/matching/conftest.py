import pytest


@pytest.fixture(scope="session")
def matcher(models):
    return models.matcher


@pytest.fixture(scope="session")
def judge(matcher):
    """The verdict as a lookup reaches it, through `pack`, and checked to be the same both ways round."""

    def verdict_on(a, b, min_confidence=None):
        first, second = matcher.read(a), matcher.read(b)
        verdict = matcher.judge(matcher.unpack(a, matcher.pack(first)), second, min_confidence)
        assert verdict == matcher.judge(second, first, min_confidence)
        return verdict

    return verdict_on


@pytest.fixture(scope="session")
def check_guard(judge):
    """A look-alike is vetoed even at the loosest setting, while a paraphrase of the same question hits."""

    def check(reason, stored, look_alike, paraphrase):
        refused = judge(stored, look_alike, 0.0)
        assert (refused.same, refused.reason, refused.confidence) == (False, reason, 0.0)
        assert judge(stored, paraphrase).same

    return check
