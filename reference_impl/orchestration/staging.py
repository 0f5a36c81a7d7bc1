"""The way through a task's stages. A stage does its work, and then mends its gate's faults until the gate passes."""

from skillspec.core.wording import listed, plural
from skillspec.reference_impl.orchestration import endings, gating, trials
from skillspec.reference_impl.orchestration.attempts import Attempts
from skillspec.reference_impl.orchestration.supervision import Supervisor
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.directions import untried
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.stages import Stage


class Staging:
    def __init__(self, supervisor: Supervisor, attempts: Attempts) -> None:
        self.supervisor, self.attempts, self.run = supervisor, attempts, supervisor.run
        self.progress = self.run.state.stages
        self._has_called_the_panel = False  # Each start gives a panel that failed another chance.

    def step(self) -> bool:
        """Take one step between iterations. False if an iteration is what comes next."""
        run, stage = self.run, self.run.stage
        if stage is None:
            endings.finish(run, "completed", endings.all_stages_passed(run))
        elif stage.kind == "review" and self._has_reviewed():
            pass
        elif stage.kind == "experiment" and self._are_trials_due(stage):
            trials.run_one(run, self.attempts)
        elif self._is_gate_due(stage):
            gating.run_gate(run, stage)
            self.attempts.settle(is_expected=True)
        elif self._may_advance(stage):
            run.emit("stage_advance", stage=stage.name, kind=stage.kind, commit=run.state.ledger.head)
            gating.publish(run)
        elif limit := endings.limit_reached(run):
            endings.run_out(run, f"{limit}, in the stage `{stage.name}`")
        elif _is_out_of_iterations(run, stage):
            used = plural(self.progress.iterations[stage.name], "iteration")
            endings.run_out(run, f"the stage `{stage.name}` still fails {self._failed_checks()} after {used}")
        else:
            return False
        return True

    def about_the_iteration(self) -> Record:
        """The fields that a stage adds to an `iteration_start`."""
        stage = self.run.stage
        if stage is None:
            return {}
        is_mending = stage.kind == "work" and not _planned(self.run, stage)
        return {"stage": stage.name, "scored": stage.kind == "experiment", "mending": is_mending}

    def directions(self) -> list[str] | None:
        """None while the experiment stage searches, which it does as a task without stages would."""
        run, stage = self.run, self.run.stage
        if stage is None or (stage.kind == "experiment" and not self._has_done_its_work(stage)):
            return None
        if planned := _planned(run, stage)[:1]:
            return planned
        # The protocol allows no direction twice, and the same checks may fail again.
        turn = f"({stage.name}, pass {self.progress.iterations.get(stage.name, 0) + 1})"
        if stage.kind == "review" and self.progress.reviews:
            return [f"Revise the paper after review {len(self.progress.reviews)} {turn}"]
        return [f"Mend {self._failed_checks()} {turn}"]

    def _has_reviewed(self) -> bool:
        from skillspec.reference_impl.orchestration import reviewing

        run = self.run
        draft = reviewing.unreviewed_draft(run)
        if draft is None or run.budget_used_up():
            return False
        failure = run.state.failures.get("review")
        if failure and failure.unanswered and self._has_called_the_panel:
            endings.finish(run, "failed", f"{failure.detail}; nobody replied")
        else:
            self._has_called_the_panel = True
            reviewing.review(self.supervisor, self.attempts, draft)
        return True

    def _are_trials_due(self, stage: Stage) -> bool:
        """The baseline's trials come first, while the folder still holds its files."""
        ledger = self.run.state.ledger
        is_their_turn = ledger.best is ledger.baseline or self._has_done_its_work(stage)
        return is_their_turn and trials.is_due(self.run) and not self.run.budget_used_up()

    def _is_gate_due(self, stage: Stage) -> bool:
        if stage.kind == "experiment" and not self._has_done_its_work(stage):
            return False
        return not self.progress.is_gate_current

    def _may_advance(self, stage: Stage) -> bool:
        gate = self.progress.gate
        return bool(gate and gate["ok"] and self.progress.is_gate_current and self._has_done_its_work(stage))

    def _has_done_its_work(self, stage: Stage) -> bool:
        run = self.run
        if stage.kind == "review":
            return self._has_done_reviewing(stage)
        if _is_out_of_iterations(run, stage):
            return True
        if stage.kind == "experiment":
            return self.progress.has_no_direction or endings.target_is_met(run)
        return not _planned(run, stage)

    def _has_done_reviewing(self, stage: Stage) -> bool:
        from skillspec.reference_impl.orchestration import reviewing

        if reviewing.unreviewed_draft(self.run):
            return False
        return _is_out_of_iterations(self.run, stage) or reviewing.has_converged(self.run, stage)

    def _failed_checks(self) -> str:
        failed = self.progress.gate["failed"] if self.progress.gate else []
        return "its gate" if failed in ([], ["command"]) else listed(failed, most=8)


def _planned(run: Run, stage: Stage) -> list[str]:
    return untried([*run.state.given_directions, *stage.directions], run.state.tried_directions)


def _is_out_of_iterations(run: Run, stage: Stage) -> bool:
    return run.state.stages.iterations.get(stage.name, 0) >= stage.max_iterations
