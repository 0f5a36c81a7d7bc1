"""Keep or revert: each attempt is stored and scored, and the task's folder always goes back to the best one."""

import hashlib
import json
import math
import os
from copy import copy
from pathlib import Path

from skillspec.core.wording import listed
from skillspec.reference_impl.jobs import running as jobs
from skillspec.reference_impl.keeping import stand_in, worktrees
from skillspec.reference_impl.keeping.authorship import is_the_users
from skillspec.reference_impl.keeping.bytecode import forget_bytecode
from skillspec.reference_impl.keeping.git import require_git
from skillspec.reference_impl.keeping.history import Change, History
from skillspec.reference_impl.keeping.named_files import literal, measured_paths, skill_files
from skillspec.reference_impl.keeping.versioned import IgnoreFile
from skillspec.reference_impl.orchestration import references, scoring
from skillspec.reference_impl.orchestration.stage_files import is_only_for_writing
from skillspec.reference_impl.processes import kill_leftovers
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.files import LEDGER_FILE, SPEC_FILE
from skillspec.reference_impl.state.fold import Iteration
from skillspec.reference_impl.state.ledger import IN_PLACE, Attempt
from skillspec.reference_impl.state.task import TASK_FILE
from skillspec.reference_impl.state.undone import move_aside


class Attempts:
    """The trace says which commit the folder should hold, and `settle` makes it so. A crash between them is safe."""

    def __init__(self, run: Run) -> None:
        self.run, self.ledger = run, run.state.ledger
        self.history = History(run.folder, run.pulse)

    def recover(self) -> None:
        """At a start: take in what the user changed since the last one, and undo what a crash left half done."""
        run = self.run
        if not run.settings.has_history and not self.ledger.open:
            stand_in.remove(run.folder)
            return
        require_git(run.task.file)
        self.history.open(measured_paths(run.task))
        self._leave_out_generated()
        for attempt in self.ledger.open.values():
            kill_leftovers(run.place_of(attempt))
        if not self.ledger.decisions and os.path.lexists(run.folder / LEDGER_FILE):
            move_aside(run.folder, run.folder / LEDGER_FILE, LEDGER_FILE)  # It is somebody's notes.
        if self._has_old_iteration_to_close():
            return
        self.adopt_the_users_changes()
        if not run.state.open or run.state.open.jobs is None:
            self.abandon_all("the orchestrator stopped while it was half written")
        if not self.ledger.open:
            self.settle()
        self._unpark()

    def park(self) -> None:
        """At an interrupt, put away a whole attempt that still waits for its score, so the folder holds the best."""
        attempt = self._in_place()
        if attempt is None or jobs.outliving(self.run):
            return
        commit = self._commit(attempt)
        self.history.park(attempt.id, commit)
        self.history.restore(self._head(), self.history.changes(self._head(), commit))

    def _unpark(self) -> None:
        attempt, history = self._in_place(), self.history
        commit = attempt and history.parked(attempt.id)
        if attempt is None or not commit:
            return
        history.restore(commit, history.changes(commit, history.store(self.run.folder)))
        history.end_parking(attempt.id)

    def _in_place(self) -> Attempt | None:
        return next((each for each in self.ledger.open.values() if each.place == IN_PLACE), None)

    def _leave_out_generated(self) -> None:
        if names := self.run.generated.names:
            self.history.ignores.files.append(IgnoreFile(tuple(map(literal, names))))

    def _has_old_iteration_to_close(self) -> bool:
        """Its work was done while every change was kept, so it is judged in that way."""
        iteration = self.run.state.open
        return iteration is not None and iteration.jobs is not None and not iteration.attempts

    def adopt_the_users_changes(self) -> None:
        run, history, head = self.run, self.history, self.ledger.head
        tree = history.store(run.folder)
        if head is None:
            run.emit("files_adopted", commit=history.commit(tree, None, "adopted", "The files at the start"))
            return
        changes = history.changes(head, tree)
        theirs = self._made_by_the_user(changes)
        baseline = self.ledger.baseline
        # The paper reports what the experiment stage measured, whatever the user does to the files afterwards.
        is_final = run.state.stages.has_final_results
        is_measured_alike = is_final or baseline is None or baseline["yardstick"] == self._yardstick()
        if not theirs and is_measured_alike:
            return
        jobs.cancel(run)
        self.abandon_all("the task's files or its metric were changed between starts")
        history.store(run.folder)
        tree = history.store_without(set(changes) - set(theirs))
        commit = history.commit(tree, head, "adopted", "The user's changes between two starts")
        is_harmless = is_measured_alike and all(is_only_for_writing(run.task, each.path) for each in theirs)
        keeps_scores = is_final or is_harmless or (baseline is None and not run.is_scored)
        detail = listed(each.path for each in theirs) or None
        run.emit("files_adopted", commit=commit, detail=detail, keeps_scores=keeps_scores or None)

    def _made_by_the_user(self, changes: list[Change]) -> list[Change]:
        run = self.run
        # A Slurm job goes on writing while no orchestrator runs.
        if jobs.outliving(run):
            return []
        ours = self.history.half_restored()
        return [each for each in changes if each.path not in ours and is_the_users(run.folder, each.path)]

    def _yardstick(self) -> str:
        """Scores can be compared only while this stays the same."""
        run = self.run
        writing = [name for name in run.protection.manifest.files if is_only_for_writing(run.task, name)]
        judges = run.protection.digest(without=(TASK_FILE, SPEC_FILE, *skill_files(run.task), *writing))
        parts = (run.settings.metric, run.settings.validate, run.limits.higher_is_better, judges)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def measure_baseline(self) -> None:
        run, began = self.run, self.run.clock.now()
        if self.ledger.head is None:
            self.adopt_the_users_changes()
        self.history.read_ignores(measured_paths(run.task))
        self._leave_out_generated()
        spent_before = copy(run.state.spend)
        score = scoring.score(run, None)
        spent = run.state.spend.since(spent_before)
        scoring.refuse_a_target_already_passed(run, score.metric)
        name = self.ledger.next_id
        tree = self.history.store(run.folder)
        commit = self.history.commit(tree, self.ledger.head, f"attempt-{name}", "Baseline")
        run.emit(
            "decision",
            iteration=len(run.state.log),
            attempt=name,
            decision="baseline",
            reason=score.fault or "your files as they are",
            metric=score.metric,
            held_out=score.held_out,
            tokens=spent.tokens or None,
            cost_usd=spent.usd,
            higher_is_better=run.limits.higher_is_better,
            commit=commit,
            seconds=round(max(run.clock.now() - began, 0), 3),
            yardstick=self._yardstick(),
            rewrites=score.rewrites or None,
        )
        self.settle()

    def start(self, iteration: Iteration, direction: str) -> Attempt:
        """A lone worker works in the task's folder. Each of several gets a worktree."""
        run = self.run
        name = self.ledger.next_id if iteration.is_scored else self.ledger.next_edit_id
        place = IN_PLACE
        if len(iteration.directions) > 1:
            place = f"{worktrees.WORKTREES}/{name}"
            worktrees.add_worktree(self.history, run.folder / place, self._head())
        run.emit("attempt_start", attempt=name, iteration=iteration.number, direction=direction, place=place)
        return self.ledger.open[name]

    def abandon(self, attempt: Attempt, reason: str) -> None:
        """Revert it without a score. The caller settles the folder."""
        self.run.undo_protected(attempt)
        self._decide(attempt, "reverted", reason, attempt.score.get("commit") or self._commit(attempt))

    def abandon_all(self, reason: str) -> None:
        for attempt in list(self.ledger.open.values()):
            self.abandon(attempt, reason)

    def judge(self, iteration: Iteration) -> None:
        """Score the open attempts one after another, so that they don't compete for the machine, and keep the best."""
        for attempt in list(self.ledger.open.values()):
            if any(job.owner == attempt.id and job.has_failed for job in iteration.jobs or ()):
                self.abandon(attempt, "one of its jobs failed")
            elif not attempt.score:
                self._score(attempt)
        winner = self._winner()
        # The winner comes last, so that a restart between two decisions still finds it.
        for attempt in [each for each in self.ledger.open.values() if each is not winner]:
            self._decide(attempt, "reverted", self._why_not(attempt, winner), attempt.score["commit"])
        if winner:
            self._keep(winner, iteration)
        self.settle()

    def judge_edit(self, iteration: Iteration) -> None:
        """Writing is no loss, so a whole attempt is kept, less its changes to files that its stage may not write."""
        run, history, head = self.run, self.history, self._head()
        for attempt in list(self.ledger.open.values()):
            if any(job.has_failed for job in iteration.jobs or ()):
                self.abandon(attempt, "one of its jobs failed")
                continue
            run.undo_protected(attempt)
            commit = self._commit(attempt)
            changes = history.changes(head, commit)
            barred = [each for each in changes if not (run.stage and run.stage.may_write(each.path))]
            kept = [each.path for each in changes if each not in barred]
            reason = f"it changed {listed(kept)}" if kept else "it changed no file of its stage"
            if barred:
                reason += f"; its stage may not write {listed(each.path for each in barred)}, so that is undone"
                commit = history.commit(history.store_without(barred), commit, f"attempt-{attempt.id}", reason)
            self._decide(attempt, "kept" if kept else "reverted", reason, commit)
        self.settle()

    def settle(self, *, is_expected: bool = False) -> None:
        """Make the task's folder hold the best files. No attempt may be open in it.

        What a gate or a trial leaves behind is expected, and is stored without a word.
        """
        run, history, head = self.run, self.history, self._head()
        tree = history.store(run.folder)
        if changes := history.changes(head, tree):
            if not history.holds(tree):
                branch = f"stray-{tree[:8]}"
                history.commit(tree, head, branch, "Changes that were part of no attempt")
                if not is_expected:
                    run.emit("changes_set_aside", branch=branch, detail=listed(each.path for each in changes))
            history.restore(head, changes)
        history.end_restore()
        history.name(head, "best")
        stand_in.renew(history, head)
        run.keep_a_spare()
        worktrees.remove_worktrees(history, self._worktrees_in_use())
        references.follow_a_revert(run)

    def _worktrees_in_use(self) -> list[Path]:
        """The best attempt's stays, for the ignored files that it made, such as a checkpoint."""
        names = [*self.ledger.open, *([self.ledger.best["attempt"]] if self.ledger.best else ())]
        return [self.run.folder / worktrees.WORKTREES / name for name in names]

    def _head(self) -> str:
        assert self.ledger.head, "a baseline comes before any attempt"
        return self.ledger.head

    def _commit(self, attempt: Attempt) -> str:
        if parked := self.history.parked(attempt.id):
            return parked
        place = self.run.place_of(attempt)
        tree = self.history.store(place) if place.is_dir() else f"{self._head()}^{{tree}}"
        message = f"Iteration {attempt.iteration}: {attempt.direction}"
        return self.history.commit(tree, self._head(), f"attempt-{attempt.id}", message)

    def _score(self, attempt: Attempt) -> None:
        forget_bytecode(self.run.place_of(attempt), attempt.written)
        score = scoring.score(self.run, attempt)
        fields = {"metric": score.metric, "valid": score.valid, "detail": score.fault, "held_out": score.held_out}
        self.run.emit("attempt_scored", attempt=attempt.id, commit=self._commit(attempt), **fields)

    def _winner(self) -> Attempt | None:
        """Of equal attempts, the first."""
        winner, to_beat = None, self.ledger.best_metric
        for attempt in self.ledger.open.values():
            if attempt.metric is None or not self._is_a_gain(attempt.metric):
                continue
            if to_beat is None or self.run.limits.gain(attempt.metric, to_beat) > 0:
                winner, to_beat = attempt, attempt.metric
        return winner

    def _is_a_gain(self, metric: float) -> bool:
        best, least = self.ledger.best_metric, self.run.settings.min_gain
        if best is None:
            return True
        gain = self.run.limits.gain(metric, best)
        return gain > 0 and (gain >= least or math.isclose(gain, least))

    def _why_not(self, attempt: Attempt, winner: Attempt | None) -> str:
        metric, best = attempt.metric, self.ledger.best_metric
        if metric is None:
            return str(attempt.score["detail"])
        if winner and self._is_a_gain(metric):
            return f"{metric:g} doesn't beat attempt {winner.id}, which scored {winner.metric:g}"
        if best is not None and self.run.limits.gain(metric, best) > 0:
            return f"the gain over {best:g} is less than min_gain"
        return f"{metric:g} doesn't beat {best:g}"

    def _keep(self, attempt: Attempt, iteration: Iteration) -> None:
        best = self.ledger.best_metric
        reason = f"{attempt.metric:g} is the first score" if best is None else f"{attempt.metric:g} beats {best:g}"
        if not any(each.get("attempt") == attempt.id for each in iteration.findings.values()):
            # A measured gain is a finding, though the worker named none.
            text = f"{attempt.direction}: {reason}"
            self.run.emit("finding", text=text, purpose="work", by="orchestrator", attempt=attempt.id)
        self._decide(attempt, "kept", reason, attempt.score["commit"])

    def _tell_what_stays(self, attempt: Attempt, commit: str) -> None:
        ignored = {path for path in attempt.written if self.history.ignores.covers(path)}
        if not ignored:
            return
        undone = {each.path for each in self.history.changes(self._head(), commit)}
        if staying := [path for path in sorted(ignored - undone) if not self.run.state.protected.covers(path)]:
            self.run.emit("ignored_files_changed", attempt=attempt.id, detail=listed(staying))

    def _decide(self, attempt: Attempt, decision: str, reason: str, commit: str) -> None:
        if attempt.restored:
            reason += f"; its change to {listed(sorted(attempt.restored))}, which is protected, was undone first"
        if decision == "reverted" and attempt.place == IN_PLACE:
            self._tell_what_stays(attempt, commit)
        self.run.emit(
            "decision" if self.run.is_scored else "edit_decided",
            iteration=attempt.iteration,
            attempt=attempt.id,
            direction=attempt.direction,
            decision=decision,
            reason=reason,
            metric=attempt.metric,
            held_out=attempt.score.get("held_out"),
            commit=commit,
            tokens=attempt.spend.tokens,
            cost_usd=attempt.spend.usd,
            seconds=round(max(self.run.clock.now() - attempt.started_at, 0), 3),
        )
