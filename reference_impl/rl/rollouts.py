"""One step's experience: problems, samples, the verifier's verdicts, and advantages."""

import random
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from skillspec.reference_impl.rl.loss import best_and_worst, group_advantages
from skillspec.reference_impl.rl.models import Codec
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.settings import TINY, Settings
from skillspec.reference_impl.rl.tasks import Attempt, Problem, Scorer, Task, plain_text
from skillspec.reference_impl.rl.trainer import Batch
from skillspec.reference_impl.rl.verifier import with_noise


class Posed(NamedTuple):
    problem: Problem
    tokens: list[int]


class Attempts(NamedTuple):
    """Tensors are [prompt, sample], on the CPU."""

    samples: Samples
    texts: list[str]
    truth: Tensor  # The reward, free of noise.
    reviews: Tensor  # The reviewer's scores; without a reviewer, the truth.
    lengths: Tensor
    truncated: Tensor
    timed_out: Tensor


class Experience(NamedTuple):
    batches: list[Batch]
    figures: dict[str, float]  # Over all the processes.
    examples: list[dict[str, Any]]  # For the log.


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
        self.scoring_s = 0.0  # The time spent waiting for rewards.

    def collect(self, step: int) -> Experience:
        self.policy.prepare_to_sample()
        settings, mine = self.settings, self.cluster.share(self.settings.batch)
        posed = [self._next(at) for at in range(step * settings.batch, (step + 1) * settings.batch)][mine]
        if settings.self_play:
            proposals, accepted = self._propose(step, mine)
            posed = [new or fallback for new, fallback in zip(accepted, posed, strict=True)]
        draws = self.draws(("sample", step), settings.batch, settings.group, self.task.max_tokens)[mine]
        tried = self.attempt(posed, draws, settings.temperature)
        rewards = with_noise(tried.reviews, self.draws(("noise", step), settings.batch, settings.group)[mine], settings)
        batches = self._lessons(tried.samples, rewards)
        measured = {
            "reward": rewards,
            "true_reward": tried.truth,
            "pass_rate": tried.truth >= 1,
            "length": tried.lengths,
            "truncated": tried.truncated,
            "timed_out": tried.timed_out,
        }
        figures = {name: each.float().mean(dim=1) for name, each in measured.items()}
        if settings.loss == "simpo":
            figures["paired"] = (rewards.amax(dim=1) > rewards.amin(dim=1)).float()
        if settings.self_play:
            valid = torch.tensor([each is not None for each in accepted]).float()
            # The proposer sees only the noisy verdicts, and is paid most for a problem that is solved half the time.
            solved = (rewards >= 1).float().mean(dim=1)
            pay = valid * 4 * solved * (1 - solved)
            batches += self._lessons_in_proposing(proposals, pay, mine)
            figures |= {"valid_proposals": valid, "proposer_reward": pay}
        everyone = self.cluster.gather(torch.stack(list(figures.values()), dim=1).tolist())
        means = dict(zip(figures, torch.tensor(everyone).mean(dim=0).tolist(), strict=True))
        return Experience(batches, means, _examples(posed[0].problem, tried, rewards[0]))

    def attempt(self, posed: Sequence[Posed], draws: Tensor, temperature: float, *, review: bool = True) -> Attempts:
        samples = self.policy.sample([each.tokens for each in posed], draws, temperature)
        completions, group = samples.completions(), samples.group
        texts = self.codec.decode(completions)
        attempts = [(posed[at // group].problem, text) for at, text in enumerate(texts)]
        truth, timed_out = self._score(self.task.reward, attempts, group)
        reviews = truth
        if review and self.task.reviewer:
            reviews, review_timed_out = self._score(self.task.reviewer, attempts, group)
            timed_out |= review_timed_out
        lengths = torch.tensor([len(each) for each in completions]).view(-1, group)
        truncated = torch.tensor([each[-1] not in self.codec.stop_tokens for each in completions]).view(-1, group)
        return Attempts(samples, texts, truth, reviews, lengths, truncated, timed_out)

    def _score(self, scorer: Scorer, attempts: Sequence[Attempt], group: int) -> tuple[Tensor, Tensor]:
        """The scores, and which timed out. A timeout must never pay, so it gets 0, or its group's lowest if lower."""
        started = time.monotonic()
        found = scorer(attempts)
        self.scoring_s += time.monotonic() - started
        timed_out = torch.tensor([each is None for each in found]).view(-1, group)
        scores = torch.tensor([each or 0.0 for each in found], dtype=torch.float32).view(-1, group)
        return torch.where(timed_out, scores.amin(dim=1, keepdim=True), scores), timed_out

    def _lessons(self, samples: Samples, rewards: Tensor) -> list[Batch]:
        if self.settings.loss != "simpo":
            return [Batch(samples, group_advantages(rewards, self.settings.loss))]
        decided, places = best_and_worst(rewards)
        if not len(decided):
            return []
        rows = (decided[:, None] * samples.group + places).flatten().to(self.policy.device)
        pairs = samples.select([samples.prompts[at] for at in decided.tolist()], rows)
        return [Batch(pairs, torch.tensor([1.0, -1.0]).repeat(len(decided)))]

    def _lessons_in_proposing(self, proposals: Samples, pay: Tensor, mine: slice) -> list[Batch]:
        """The proposals of all the processes are one group."""
        one_group = torch.tensor([self.cluster.gather(pay.tolist())])
        if self.settings.loss != "simpo":
            return [Batch(proposals, group_advantages(one_group, self.settings.loss)[mine])]
        # Its best and worst may be in different processes, so the first process takes the pair.
        everyone = Samples.of(proposals.prompts, self.cluster.gather(proposals.completions()), self.policy.device)
        return self._lessons(everyone, one_group) if self.cluster.leads else []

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


def _examples(problem: Problem, tried: Attempts, rewards: Tensor) -> list[dict[str, Any]]:
    """The best and the worst completion of the first prompt; only one, if they tie."""
    return [
        {
            "prompt": problem.prompt,
            "completion": tried.texts[at],
            "reward": float(rewards[at]),
            "true_reward": float(tried.truth[0, at]),
            "length": int(tried.lengths[0, at]),
            "truncated": bool(tried.truncated[0, at]),
        }
        for at in dict.fromkeys([int(rewards.argmax()), int(rewards.argmin())])
    ]
