"""A figure of a reference case: what is expected, what hitl_sim gives, and how far apart they may be."""

from typing import NamedTuple

BAR = 1e5
CASES = []


class Figure(NamedTuple):
    name: str
    expected: float
    ours: float
    tolerance: float = 0.005
    unit: str = ""  # of the tolerance, which is otherwise a share of the expected value

    @property
    def error(self):
        return abs(self.ours - self.expected) / (1 if self.unit else abs(self.expected))


def case(function):
    CASES.append(function)
    return function
