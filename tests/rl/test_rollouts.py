from dataclasses import replace

import pytest

from tests.rl.common import require

require()

import torch

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.models import Codec, tiny_model
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.rollouts import Rollouts
from skillspec.reference_impl.rl.settings import Settings
from skillspec.reference_impl.rl.tasks import bundled_task, one_by_one
from skillspec.reference_impl.rl.verifier import with_noise


@pytest.mark.parametrize(
    ("rates", "wrongly_passed", "wrongly_failed"),
    [
        ({}, 0, 0),
        ({"noise": 0.3}, 300, 300),
        ({"false_positive": 0.2}, 200, 0),
        ({"noise": 0.3, "false_negative": 0.0}, 300, 0),
        ({"false_positive": 0.1, "false_negative": 0.4}, 100, 400),
    ],
)
def test_verdicts_flip_at_their_rates(rates, wrongly_passed, wrongly_failed):
    truth, draws = torch.tensor([[0.0], [1.0]]).expand(2, 1000), (torch.arange(1000) + 0.5) / 1000
    assert (with_noise(truth, draws, Settings(**rates)) != truth).sum(dim=1).tolist() == [
        wrongly_passed,
        wrongly_failed,
    ]


def test_a_graded_reward_is_kept_and_cannot_be_flipped():
    graded = torch.tensor([0.5])
    assert with_noise(graded, graded, Settings()).tolist() == [0.5]
    with pytest.raises(InputError, match=r"must be 0 or 1, not 0\.5"):
        with_noise(graded, graded, Settings(noise=0.1))


def test_under_simpo_noise_reverses_a_graded_ranking_and_flips_a_verdict():
    scores, draws = (
        torch.tensor([[2.0, 7, 3], [2, 7, 3], [1, 0, 0]]),
        torch.tensor([[0.1, 1, 1], [0.9, 0, 0], [0, 0, 1]]),
    )
    assert with_noise(scores, draws, Settings(loss="simpo", noise=0.3)).tolist() == [[7, 2, 6], [2, 7, 3], [0, 1, 0]]


def test_a_pair_is_the_best_and_the_worst_of_a_group_that_does_not_tie(cluster):
    scores, texts = iter([3, 9, 1, 4, *[5, 5, 5, 5], *[-2, -2, -2, -1]]), []
    settings = Settings(train_size=3, heldout_size=1, batch=3, group=4, loss="simpo")
    rollouts = rollouts_of(cluster, settings, reviewer=one_by_one(lambda _, text: texts.append(text) or next(scores)))
    [pairs], figures, _ = rollouts.collect(0)
    assert rollouts.codec.decode(pairs.samples.completions()) == [texts[at] for at in (1, 2, 11, 8)]
    assert (figures["paired"], figures["reward"], figures["true_reward"]) == pytest.approx((2 / 3, 2.5, 0))


def rollouts_of(cluster, settings, **changes):
    task = replace(bundled_task(settings), **changes)
    model, tokenizer = tiny_model(task.alphabet, seed=1)
    return Rollouts(Policy(model, [1], cluster), Codec(model, tokenizer), task, settings)


def test_an_epoch_poses_each_training_problem_once(cluster):
    rollouts = rollouts_of(cluster, Settings(train_size=12, heldout_size=5, batch=4))
    posed = [prompt for step in range(6) for prompt in rollouts.collect(step)[0][0].samples.prompts]
    assert sorted(posed[:12]) == sorted(posed[12:]) == sorted(each.tokens for each in rollouts.train)
    assert posed[:12] != posed[12:]


def test_a_proposer_is_paid_for_new_valid_problems_of_middling_difficulty(cluster, monkeypatch):
    verdicts = iter([1, 0, 1, 0, *[1, 1, 1, 1], *[1, 0, 0, 0] * 4])
    settings = Settings(train_size=9, heldout_size=1, batch=6, group=4, self_play=True, loss="dr_grpo")
    rollouts = rollouts_of(cluster, settings, reward=one_by_one(lambda problem, text: next(verdicts)))
    texts = ["111+222=", "100+100=", "987+654=", "111+222=", "1+2=3+4=", rollouts.task.heldout[0].prompt]
    tokens = torch.tensor([[*rollouts.codec.encode(text), 1] for text in texts])
    proposals, sample = Samples([rollouts.codec.encode("?")], tokens, tokens >= 0), rollouts.policy.sample
    monkeypatch.setattr(rollouts.policy, "sample", lambda *args: proposals if len(args[0]) == 1 else sample(*args))

    (solving, proposing), figures, _ = rollouts.collect(0)

    assert solving.samples.prompts[:3] == [rollouts.codec.encode(text) for text in texts[:3]]
    assert all(each in [posed.tokens for posed in rollouts.train] for each in solving.samples.prompts[3:])
    assert (proposing.advantages + figures["proposer_reward"]).tolist() == pytest.approx(
        [1, 0, 0.75, 0, 0, 0], abs=1e-6
    )
    assert figures["valid_proposals"] == 0.5
