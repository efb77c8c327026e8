import pytest

from answercache.evaluation.accuracy import Accuracy, Scores, interval
from answercache.evaluation.limits import check_limits


@pytest.mark.parametrize(
    ("events", "trials", "expected"), [(0, 10, (0, 0.3085)), (5, 20, (0.0866, 0.4910)), (10, 10, (0.6915, 1))]
)
def test_intervals_are_clopper_pearsons(events, trials, expected):
    assert interval(events, trials) == pytest.approx(expected, abs=1e-4)


def test_each_rate_has_its_own_denominator():
    accuracy = Accuracy.of([(True, True)] * 3 + [(True, False)] * 7 + [(False, True)] + [(False, False)] * 19)
    assert (accuracy.pairs, accuracy.precision, accuracy.recall, accuracy.false_hit_rate) == (30, 0.75, 0.3, 0.05)


def test_a_rate_that_was_not_measured_is_not_zero_and_meets_no_limit():
    accuracy = Accuracy.of([(True, True), (True, False)])
    assert accuracy.false_hit_rate is None
    checks = check_limits(accuracy, max_false_hit_rate=1, min_recall=0.5, min_precision=None)
    assert [(check.name, check.passed) for check in checks] == [("max_false_hit_rate", False), ("min_recall", True)]


def test_a_threshold_cannot_part_equal_scores_or_serve_a_veto():
    scores = Scores([(True, 0.9), (True, 0.8), (False, 0.8), (True, 0.7), (False, 0.6), (True, None)])
    assert [scores.loosest(false_hits) for false_hits in range(3)] == [0.9, 0.7, 0.6]
    assert [(point.recall, point.precision) for point in scores.curve()] == [
        (0.25, 1),
        (0.5, 2 / 3),
        (0.75, 0.75),
        (0.75, 0.6),
    ]
