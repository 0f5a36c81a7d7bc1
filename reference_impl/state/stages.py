"""A task's `[[stages]]`, and what the trace says of the way through them."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta, Struct

from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.protected import glob_matcher

_Text = Annotated[str, Meta(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]
PaperGate = Literal["literature", "experiment", "structure", "figures", "claims", "final"]


class Stage(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^\w[\w -]{0,39}\Z")]
    kind: Literal["work", "experiment", "review"] = "work"
    instructions: _Text | None = None  # A file.
    directions: list[_Text] = []
    writes: list[_Text] | None = None  # The globs that its workers may change. By default, any unprotected file.
    gate: Annotated[list[_Text], Meta(min_length=1)] | None = None  # A command.
    paper_gates: list[PaperGate] = []
    max_iterations: Annotated[int, Meta(ge=1)] = 10

    def may_write(self, path: str) -> bool:
        return self.writes is None or glob_matcher(self.writes)(path)


@dataclass
class Measurement:
    """One attempt's files, measured again and again to test a hypothesis."""

    registration: Record
    started: str | None = None
    metrics: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # Of the trials that gave no number.

    def is_complete(self, trials: int) -> bool:
        """A metric that keeps failing is not run until it happens to work."""
        return len(self.metrics) >= trials or len(self.faults) >= trials


class StageProgress:
    def __init__(self) -> None:
        self.passed: list[str] = []
        self.iterations: dict[str, int] = {}  # Those that each stage has ended.
        self.gate: Record | None = None  # The latest of the current stage.
        self.is_gate_current = False
        self.has_no_direction = False
        self.has_final_results = False  # The experiment stage has passed.
        self.measurements: dict[str, Measurement] = {}  # By attempt.
        self.review_events: list[Record] = []  # The review loop folds these for itself.

    @property
    def faults(self) -> list[str]:
        return self.gate.get("faults", []) if self.gate else []

    @property
    def reviews(self) -> list[Record]:
        return [each for each in self.review_events if each["event"] == "review"]

    def current(self, stages: list[Stage]) -> Stage | None:
        return next((each for each in stages if each.name not in self.passed), None)

    def apply(self, record: Record) -> None:
        match record["event"]:
            case "task_start" | "recovered":
                # The user may have changed a file or a setting.
                self.is_gate_current = self.has_no_direction = False
            case "iteration_start" | "decision":
                self.is_gate_current = False
            case "iteration_end" if "stage" in record:
                self.iterations[record["stage"]] = self.iterations.get(record["stage"], 0) + 1
            case "directions_exhausted":
                self.has_no_direction = True
            case "gate" if "stage" in record:
                self.gate, self.is_gate_current = record, True
            case "stage_advance" if "stage" in record:
                self.passed.append(record["stage"])
                self.has_final_results |= record["kind"] == "experiment"
                self.gate, self.is_gate_current, self.has_no_direction = None, False, False
            case "hypothesis":
                self.measurements[record["attempt"]] = Measurement(record)
            case "trial_start":
                measurement = self.measurements[record["attempt"]]
                measurement.started = measurement.started or record["ts"]
            case "trial":
                self._add_trial(record)
            case "persona_review" | "review":
                self.review_events.append(record)
                self.is_gate_current = False

    def _add_trial(self, record: Record) -> None:
        measurement = self.measurements[record["attempt"]]
        if "metric" in record:
            measurement.metrics.append(record["metric"])
        else:
            measurement.faults.append(record["detail"])
        self.is_gate_current = False
