"""The panel of `skillrun review` as a reward: each persona reads a completion as a paper, and the median counts."""

import statistics
import uuid
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.wording import shorten
from skillspec.reference_impl.review.host import ReviewHost
from skillspec.reference_impl.review.panel import PERSONAS, Draft, read_reply, review_prompt
from skillspec.reference_impl.review.rounds import describe_failure
from skillspec.reference_impl.rl.tasks import Problem, plain_text
from skillspec.reference_impl.state.task import load_task
from skillspec.reference_impl.workers.session import Assignment, Budget, run_session

_ATTEMPTS: Final = 3


class MockReviewer:
    parts = len(PERSONAS)  # Each gets the time of one reward.

    def __init__(self, folder: str) -> None:
        self.folder, self.task = folder, load_task(Path(folder))

    def reward(self, problem: Problem, completion: str) -> float:
        """From 1 to 10. No score is made up for a persona that gives none, and most of them must give one."""
        text = f"=== What was asked for ===\n{plain_text(problem.prompt)}\n=== What was written ===\n{completion}"
        scores, faults = [], []
        for persona in PERSONAS:
            try:
                scores.append(self._hear(persona, Draft(text, "")))
            except ValueError as error:
                faults.append(f"the {persona}: {error}")
            if 2 * len(faults) > len(PERSONAS):
                cause = f"{len(faults)} reviewers gave no usable reply in {_ATTEMPTS} sessions each; {faults[-1]}"
                raise InputError(cause, self.folder)
        return statistics.median(scores)

    def proposal_prompt(self) -> None:
        return None

    def _hear(self, persona: str, draft: Draft) -> float:
        task, fault = self.task, None
        budget = Budget(task.limits.max_rounds, task.limits.session_s, task.settings.max_tokens)
        host = ReviewHost(task.limits, lambda event, /, **fields: None, may_write=False)
        for _ in range(_ATTEMPTS):
            prompt = review_prompt(persona, draft, {}, fault)
            session = f"{persona}-{uuid.uuid4().hex[:8]}"
            assignment = Assignment(task.folder, task.name, session, prompt, "review", None, persona)
            outcome = run_session(task.worker, assignment, budget, host)
            try:
                if outcome.exit_code:
                    raise ValueError(describe_failure(outcome))
                return read_reply(outcome.text, {}).score
            except ValueError as error:
                fault = shorten(str(error), 300)
        raise ValueError(fault)
