# SPDX-License-Identifier: GPL-2.0
"""Figures, the verdict of a check, and that of a run."""
from dataclasses import asdict, dataclass, field
from typing import Optional

from .privacy import anonymous

PASS, FAIL, SKIP, NOTHING = "pass", "fail", "skip", "nothing checked"


class Lacks(Exception):
    """The machine lacks what a check needs. The text is the reason."""


class Broken(Exception):
    """A command failed that should have worked, or gave nothing to judge."""


@dataclass
class Figure:
    """A measure and its bounds. Without bounds it is only noted."""

    name: str
    value: Optional[float]
    low: Optional[float] = None
    high: Optional[float] = None

    @property
    def holds(self):
        if self.value is None:
            return self.low is None and self.high is None
        return ((self.low is None or self.value >= self.low)
                and (self.high is None or self.value <= self.high))

    def __str__(self):
        value = "not measured" if self.value is None else f"{self.value:.4g}"
        bounds = [f"{words} {bound:.4g}" for words, bound in
                  (("at least", self.low), ("at most", self.high)) if bound is not None]
        return f"{self.name}: {value}; expected {' and '.join(bounds)}"


def ratio(part, whole):
    return part / whole if part is not None and whole else None


@dataclass
class Check:
    name: str
    verdict: str = SKIP
    reason: Optional[str] = None
    figures: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    commands: list = field(default_factory=list)

    def figure(self, name, value, low=None, high=None):
        self.figures.append(Figure(name, value, low, high))

    def near(self, name, value, reference, tolerance):
        self.figure(name, ratio(value, reference), 1 - tolerance, 1 + tolerance)

    def judge(self, measure):
        """Calls measure(self), which adds the figures."""
        try:
            measure(self)
        except Lacks as lack:
            self.verdict, self.reason = SKIP, anonymous(str(lack))
        except Broken as fault:
            self.verdict, self.reason = FAIL, anonymous(str(fault))
        else:
            self.verdict = PASS
        # What was seen to be wrong stays so, whatever is lacking for the rest.
        wrong = [str(figure) for figure in self.figures if not figure.holds]
        if wrong:
            self.verdict, self.reason = FAIL, "\n".join(filter(None, [*wrong, self.reason]))

    def as_json(self):
        figures = [{**asdict(figure), "holds": figure.holds} for figure in self.figures]
        return {**asdict(self), "figures": figures}


def overall(checks):
    """Counting tests the machine and the workload. By itself it says nothing of our perf."""
    if any(check.verdict == FAIL for check in checks):
        return FAIL
    ours = [check for check in checks if not check.name.startswith("count ")]
    return PASS if any(check.verdict == PASS for check in ours) else NOTHING
