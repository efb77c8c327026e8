"""Limits on a result's rates, for a user's own CI."""

from dataclasses import dataclass

from answercache.evaluation.report.parts import percent


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    limit: float
    measured: float | None
    passed: bool

    def __str__(self) -> str:
        measured = "there was nothing to measure it on" if self.measured is None else f"it is {percent(self.measured)}"
        return f"--{self.name.replace('_', '-')} {self.limit:g} is {'met' if self.passed else 'not met'}: {measured}"


def check_limits(result: object, **limits: float | None) -> list[Check]:
    """Each limit is named `min_` or `max_` and then a field of the result. A rate that was not measured fails."""
    checks = []
    for name, limit in limits.items():
        if limit is not None:
            side, _, field = name.partition("_")
            measured = getattr(result, field)
            passed = measured is not None and (measured <= limit if side == "max" else measured >= limit)
            checks.append(Check(name, limit, measured, passed))
    return checks
