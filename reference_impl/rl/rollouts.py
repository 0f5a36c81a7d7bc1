"""One step's experience: problems, samples, the verifier's verdicts, and advantages."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from skillspec.reference_impl.rl.loss import group_advantages
from skillspec.reference_impl.rl.models import Codec
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.settings import TINY, Settings
from skillspec.reference_impl.rl.tasks import Problem, Task, plain_text
from skillspec.reference_impl.rl.trainer import Batch
from skillspec.reference_impl.rl.verifier import with_noise


class Posed(NamedTuple):
    problem: Problem
    tokens: list[int]


class Rollouts:
    """Each process draws the whole step's random numbers and uses its share, so their number changes nothing."""

    def __init__(self, policy: Policy, codec: Codec, task: Task, settings: Settings) -> None:
        self.policy, self.codec, self.task, self.settings = policy, codec, task, settings
        self.cluster = policy.cluster
        self.train = [self._pose(each) for each in task.train]
        self.heldout = [self._pose(each) for each in task.heldout]
        self._reserved = {plain_text(each.prompt) for each in task.heldout}
        self._epoch, self._order = -1, self.train
        # The tiny model writes a whole prompt when it proposes, and that may be longer than any answer.
        longest = max(len(each.tokens) for each in self.train)
        self._proposal_tokens = max(task.max_tokens, longest + 1) if settings.model == TINY else task.max_tokens

    def collect(self, step: int) -> tuple[list[Batch], dict[str, float]]:
        settings, mine = self.settings, self.cluster.share(self.settings.batch)
        posed = [self._next(at) for at in range(step * settings.batch, (step + 1) * settings.batch)][mine]
        if settings.self_play:
            proposals, accepted = self._propose(step, mine)
            posed = [new or fallback for new, fallback in zip(accepted, posed, strict=True)]
        draws = self.draws(("sample", step), settings.batch, settings.group, self.task.max_tokens)[mine]
        samples, truth = self.attempt(posed, draws, settings.temperature)
        rewards = with_noise(truth, self.draws(("noise", step), settings.batch, settings.group)[mine], settings)
        batches = [Batch(samples, group_advantages(rewards, settings.loss))]
        figures = {"reward": rewards.mean(dim=1), "pass_rate": (truth >= 1).float().mean(dim=1)}
        if settings.self_play:
            valid = torch.tensor([each is not None for each in accepted]).float()
            # The proposer sees only the noisy verdicts, and is paid most for a problem that is solved half the time.
            solved = (rewards >= 1).float().mean(dim=1)
            pay = valid * 4 * solved * (1 - solved)
            one_group = torch.tensor([self.cluster.gather(pay.tolist())])
            batches.append(Batch(proposals, group_advantages(one_group, settings.loss)[mine]))
            figures |= {"valid_proposals": valid, "proposer_reward": pay}
        everyone = self.cluster.gather(torch.stack(list(figures.values()), dim=1).tolist())
        return batches, dict(zip(figures, torch.tensor(everyone).mean(dim=0).tolist(), strict=True))

    def attempt(self, posed: Sequence[Posed], draws: Tensor, temperature: float) -> tuple[Samples, Tensor]:
        """Samples, and their noise-free rewards as [prompt, sample]."""
        samples = self.policy.sample([each.tokens for each in posed], draws, temperature)
        texts, group = self.codec.decode(samples.completions()), samples.group
        rewards = [self.task.reward(posed[at // group].problem, text) for at, text in enumerate(texts)]
        return samples, torch.tensor(rewards, dtype=torch.float32).view(-1, group)

    def draws(self, purpose: tuple[object, ...], *shape: int) -> Tensor:
        return torch.rand(shape, generator=torch.Generator().manual_seed(self.settings.stream(*purpose)))

    def _next(self, index: int) -> Posed:
        epoch, place = divmod(index, len(self.train))
        if epoch != self._epoch:
            rng = random.Random(self.settings.stream("order", epoch))
            self._epoch, self._order = epoch, rng.sample(self.train, len(self.train))
        return self._order[place]

    def _propose(self, step: int, mine: slice) -> tuple[Samples, list[Posed | None]]:
        request = self.codec.encode_problem(Problem(self.task.proposal_prompt or "", None), self._proposal_tokens)
        draws = self.draws(("propose", step), 1, self.settings.batch, self._proposal_tokens)[:, mine]
        proposals = self.policy.sample([request], draws, self.settings.temperature)
        problems = self.cluster.gather(self.codec.decode(proposals.completions()))
        accepted: list[Posed | None] = []
        seen = set()  # A repeat earns nothing, or the proposer would settle on one problem.
        for problem in map(self.task.parse_proposal, problems):
            text = plain_text(problem.prompt) if problem else None
            fresh = text not in seen and text not in self._reserved
            accepted.append(self._pose(problem) if problem and fresh else None)
            seen.add(text)
        return proposals, accepted[mine]

    def _pose(self, problem: Problem) -> Posed:
        return Posed(problem, self.codec.encode_problem(problem, self.task.max_tokens))
