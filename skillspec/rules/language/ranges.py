"""A count that the trace may show only in part."""

import math

from msgspec import Struct

from skillspec.core.report import Finding
from skillspec.core.truth import Truth
from skillspec.steps.step import Step


class Range(Struct):
    """The true count lies from `low` to `high`. A sure step moves both ends, and a doubtful one only widens them."""

    low: int = 0
    high: float = 0

    # These steps are the evidence that a finding or a doubt points at.
    first_sure: Step | None = None
    first_possible: Step | None = None
    reset_by: Step | None = None
    doubted_by: Step | None = None

    # A cap is reported once, and its finding then grows with the count.
    is_reported: bool = False
    finding: Finding | None = None

    def add(self, step: Step, is_sure: bool) -> None:
        self.high += 1
        self.first_possible = self.first_possible or step
        if is_sure:
            self.low += 1
            self.first_sure = self.first_sure or step
        else:
            self.doubted_by = step

    def add_any_number(self, step: Step) -> None:
        self.high = math.inf
        self.doubted_by = step

    def reset(self, step: Step, is_sure: bool) -> None:
        if is_sure:
            self.clear()
            self.reset_by = step
        else:
            self.low, self.first_sure = 0, None
            self.doubted_by = step

    def clear(self) -> None:
        self.low = self.high = 0
        self.first_sure = self.first_possible = self.doubted_by = None
        self.is_reported, self.finding = False, None

    def is_within(self, at_least: int, at_most: float) -> Truth:
        if self.high < at_least or self.low > at_most:
            return False
        if at_least <= self.low and self.high <= at_most:
            return True
        return None
