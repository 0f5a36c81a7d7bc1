"""Writes the events of one task, and keeps track of the duties that they create."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

from skillspec.core.globs import compile_glob

Event = dict[str, Any]
Params = Mapping[str, Mapping[str, Any]]  # By rule id, for every protocol rule.

_FOLDERS = ("src/{}.py", "{}.c", "notes/{}.txt", "a/b/{}")


def whole(seconds: float) -> int:
    """The most whole seconds that are within a limit."""
    return math.floor(seconds + 1e-9)


class TaskWriter:
    def __init__(self, rng: Random, params: Params, in_force: frozenset[str], name: str, now: int) -> None:
        self.rng, self.params, self.in_force, self.name = rng, params, in_force, name
        self.events: list[Event] = []
        self.now = self.patrolled = self.progressed = now
        self.patrol_gap = whole(params["patrol-gap"]["max_hours"] * 3600 + params["patrol-gap"]["grace_minutes"] * 60)
        if self.patrol_gap < 1:
            raise ValueError("time can't pass in a run that needs more than one patrol a second")
        self.time_cap = whole(params["time-cap"]["max_minutes"] * 60)
        self.poll_gap = whole(params["job-polling"]["max_minutes"] * 60)
        self.stall_time = whole(params["nudge-stalled"]["stall_hours"] * 3600)
        self.names = self.iteration = self.nudges = 0
        self.count = self.level = 0  # The computed stale count, and the one that duties follow.
        self.metric = 0
        self.has_metric = self.owes_flag = self.asked = False
        self.score: float | None = None
        self.loops: dict[str, tuple[int, int]] = {}  # The last sign of life, and the interval.
        self.best: int | None = None  # A task has one once it keeps or reverts its attempts.
        self.higher_is_better = params["stale-count"]["higher_is_better"]
        stated = rng.choice(({}, {}, {"higher_is_better": not self.higher_is_better}))
        self.higher_is_better = stated.get("higher_is_better", self.higher_is_better)
        self.emit("task_start", root=f"/runs/{name}", **stated)

    def emit(self, event: str, **fields: Any) -> Event:
        self.events.append({"event": event, "ts": self.now, "task": self.name, **fields})
        return self.events[-1]

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def up_to(self, limit: int) -> int:
        """The limit itself, half of the time."""
        return limit if self.rng.random() < 0.5 else self.rng.randint(0, limit)

    def may(self, action: str) -> bool:
        return action in self.params["guardian-separation"]["actions"]

    def is_exempt(self, rule: str, path: str) -> bool:
        return any(compile_glob(glob).fullmatch(path) for glob in self.params[rule]["exempt"])

    def new_file(self, rule: str) -> str:
        """A path that the rule applies to, if there is one."""
        paths = [folder.format(self.fresh("file")) for folder in _FOLDERS]
        return next((path for path in paths if not self.is_exempt(rule, path)), paths[0])

    def wait(self, seconds: int) -> None:
        until = self.now + seconds
        while until > self.patrolled + self.patrol_gap:
            self.now = self.patrolled + self.patrol_gap
            self.patrol()
        self.now = until

    def patrol(self, *, nudges: bool = True) -> Event:
        """A patrol, and what it must do about dead loops and a stalled task."""
        patrol = self.emit("patrol", source="guardian", layer=self.rng.choice(("L0", "L1")))
        self.patrolled = self.now
        for loop, (seen, interval) in self.loops.items():
            if self.now - seen > self.patience(interval):
                if self.may("restart"):
                    self.act("restart", loop=loop)
                    self.loops[loop] = (self.now, interval)
                else:
                    self.heartbeat(loop, interval)
        stalled = self.asked and self.now - self.progressed > self.stall_time
        if nudges and stalled and self.nudges < self.params["nudge-stalled"]["max_nudges"] and not self.nudge():
            self.emit("human_flag", source="orchestrator")
        return patrol

    def patience(self, interval: int) -> int:
        return whole(self.params["restart-dead-loop"]["missed_intervals"] * interval)

    def act(self, action: str, **fields: Any) -> Event:
        self.nudges += action == "nudge"
        return self.emit("guardian_action", source="guardian", action=action, **fields)

    def nudge(self) -> Event | None:
        allowed = self.may("nudge") and self.nudges < self.params["nudge-limit"]["max_nudges"]
        return self.act("nudge") if allowed else None

    def heartbeat(self, loop: str, interval: int) -> None:
        self.emit("heartbeat", source="orchestrator", loop=loop, interval_s=interval)
        self.loops[loop] = (self.now, interval)

    def say(self, *, asks: bool, final: bool) -> Event:
        self.asked = asks
        questions = ("Shall I go on?", "**Submit it?**", "要继续吗？")
        statements = ("Submitted.", "Why? It overflowed.", "It matches `a?`")
        return self.emit("message", text=self.rng.choice(questions if asks else statements), final=final)

    def begin(self, direction: str | None = None) -> Event:
        self.iteration += self.rng.choice((1, 1, 2))
        direction = direction or self.fresh("try width ")
        return self.emit("iteration_start", source="orchestrator", iteration=self.iteration, direction=direction)

    def save_state(self) -> None:
        self.emit("file_write", path=self.rng.choice(("", f"/runs/{self.name}/")) + "state/progress.json", lines=0)

    def judge(self, *, stalls: bool | None = None, saves: bool = True, misreports: int = 0) -> Event:
        if saves:
            self.save_state()
        rng, params = self.rng, self.params["stale-count"]
        stalls = rng.random() < 0.6 if stalls is None else stalls
        findings = self._find(stalls) if self.best is None else self._attempt(self.best, stalls)
        after_progress = {"reset": 0, "decrement": max(self.count - 1, 0), "keep": self.count}[params["on_progress"]]
        self.count = self.count + 1 if stalls else after_progress
        return self.end_iteration(self.count + misreports, new_findings=findings)

    def _find(self, stalls: bool) -> int:
        """Move the metric, and return the number of findings."""
        worse = stalls and self.has_metric and self.rng.random() < 0.3
        self.metric = self.improved(self.metric, -1 if worse else self.rng.randint(0, 1))
        return 0 if stalls and not worse else self.rng.randint(1, 3)

    def _attempt(self, best: int, stalls: bool) -> int:
        """Decide on the iteration's attempts, and return the number of findings, which then makes no difference."""
        for _ in range(self.rng.randint(int(stalls), 2)):
            self.metric = self.improved(best, self.rng.randint(-2, 1))
            self.decide("reverted", self.rng.choice((self.metric, None)))
        if not stalls:
            self.best = self.metric = self.improved(best, 1)
            self.decide("kept", self.best)
        return self.rng.randint(0, 2)

    def improved(self, metric: int, gain: int) -> int:
        return metric + gain if self.higher_is_better else metric - gain

    def decide(self, decision: str, metric: int | None) -> Event:
        measured = {} if metric is None else {"metric": metric}
        fields = {"iteration": self.iteration, "attempt": self.fresh("attempt"), "decision": decision, **measured}
        return self.emit("decision", source="orchestrator", **fields)

    def measure_baseline(self) -> int:
        self.best = self.metric = self.rng.randint(-3, 3)
        self.decide("baseline", self.best)
        return self.best

    def change_protected_file(self) -> Event:
        self.emit("files_protected", source="orchestrator", paths=["/eval/", "!/eval/notes.md"])
        return self.emit("file_write", source="worker", path="eval/score.py", lines=0)

    def reopen(self) -> None:
        self.emit("task_end", status="completed")
        self.now += self.rng.choice((0, 3 * self.patrol_gap))
        self.emit("task_start", reopens=True)
        self.patrolled = self.progressed = self.now
        self.asked = False
        self.loops.clear()

    def end_iteration(self, recorded: int, **fields: Any) -> Event:
        before, self.level = self.level, max(self.count, recorded)
        self.owes_flag = before < self.params["human-flag"]["stale_count"] <= self.level
        self.progressed, self.nudges, self.has_metric = self.now, 0, True
        fields |= {"iteration": self.iteration, "metric": self.metric, "stale_count": recorded}
        return self.emit("iteration_end", source="orchestrator", **fields)

    def settle(self, but: str | None = None) -> None:
        """Do what is due between two iterations."""
        self.emit("validation", ok=self.rng.random() < 0.8)
        if self.level >= self.params["forced-pivot"]["stale_count"]:
            self.emit("pivot", source="orchestrator", kind="tactical" if but == "pivot" else "structural")
        if self.owes_flag and but != "human_flag":
            self.emit("human_flag", source="orchestrator")

    def finish(self, *, stalls: bool | None = None) -> None:
        self.judge(stalls=stalls)
        self.settle()

    def open_session(self, **fields: Any) -> str:
        session = self.fresh(f"{self.name}-s")
        self.emit("session_start", session=session, **fields)
        return session

    def score_limit(self) -> float:
        params = self.params["review-inflation"]
        return float(params["max_first"] if self.score is None else round(self.score + params["max_rise"], 9))

    def review(self, score: float, regressions: tuple[str, ...] = ()) -> Event:
        self.score = round(score, 9)
        return self.emit("review", score=self.score, regressions=list(regressions))
