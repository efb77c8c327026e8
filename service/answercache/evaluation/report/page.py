"""A report as one HTML page that needs no other file, no script and no network."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from answercache import __version__
from answercache.evaluation.limits import Check
from answercache.evaluation.report.parts import NOT_MEASURED, Plot, Report, Table

_NUMBER = re.compile(rf"-?\$?\d|{NOT_MEASURED}$|$")


@dataclass(frozen=True)
class _Axes:
    """Maps recall and precision to the drawing. Precision starts at the tenth below its lowest value."""

    lowest_tenth: int
    left, right, top, bottom = 56, 620, 16, 320

    @classmethod
    def around(cls, plot: Plot) -> "_Axes":
        lowest = min(precision for series in plot.series for _, precision in series.points)
        return cls(min(math.floor(lowest * 10), 9))

    def x(self, recall: float) -> float:
        return round(self.left + recall * (self.right - self.left), 1)

    def y(self, precision: float) -> float:
        height = (precision * 10 - self.lowest_tenth) / (10 - self.lowest_tenth)
        return round(self.bottom - height * (self.bottom - self.top), 1)


def render(report: Report, checks: Sequence[Check] = ()) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["plot"] = lambda section: isinstance(section, Plot)
    return templates.get_template("page.html").render(
        report=report, checks=checks, version=__version__, axes_around=_Axes.around, numeric_columns=_numeric_columns
    )


def _numeric_columns(table: Table) -> list[bool]:
    return [all(_NUMBER.match(str(cell)) for cell in column) for column in zip(*table.rows, strict=True)]
