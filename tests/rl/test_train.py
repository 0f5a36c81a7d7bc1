import json
import random
from pathlib import Path

import pytest

from tests.rl.common import largest_gap, require, rows, weights

require()

import torch
from filelock import FileLock
from safetensors.torch import save_file

from skillspec.reference_impl.rl import checkpoint
from skillspec.reference_impl.rl.models import save_model, tiny_model
from skillspec.reference_impl.rl.policy import Policy

CHECKPOINT = Path("run/checkpoint.safetensors")


def scores(folder):
    result = json.loads(Path(folder, "result.json").read_text())
    return result["before"], result["after"]


@pytest.fixture
def copying(tmp_path):
    """A task that a warm start learns in a moment: name a word's first letter."""
    words = {"".join(random.Random(seed).choices("abcd", k=5)) for seed in range(300)}
    lines = (json.dumps({"prompt": f"{word}>", "answer": word[0]}) + "\n" for word in sorted(words))
    (tmp_path / "words.jsonl").write_text("".join(lines))
    return ["--prompts", "words.jsonl", "--steps", "25", "--lr", "5e-4"]


def test_a_true_verifier_teaches_and_an_inverted_one_unteaches(skillrun, copying):
    outcome = skillrun("train", *copying, "-o", "true")
    assert skillrun("train", *copying, "--noise", 1, "-o", "inverted").status == 0
    (before, taught), (same, untaught) = scores("true"), scores("inverted")
    assert before == same
    assert untaught["heldout"] < before["heldout"] < taught["heldout"] - 0.2
    assert f"Held-out pass@1: {before['heldout']:.1%} -> {taught['heldout']:.1%}\n" in outcome.out


def test_a_warm_start_that_falls_short_says_so(skillrun):
    outcome = skillrun("train", "--warm-steps", 2, "-o", "run")
    assert outcome.status == 1
    assert "after 2 steps, short of 45.0%; raise --warm-steps" in outcome.err


@pytest.mark.parametrize("loss", ["grpo", "dr_grpo", "dapo"])
@pytest.mark.parametrize("passes", [2, 11])
def test_accumulation_changes_nothing(skillrun, coin, loss, passes):
    options = [*coin, "--steps", 3, "--kl", 0.1, "--loss", loss]
    assert skillrun("train", *options, "-o", "whole").status == 0
    assert skillrun("train", *options, "--accumulate", passes, "-o", "parts").status == 0
    expected = [pytest.approx(row, abs=1e-5) for row in rows(Path("whole/metrics.jsonl"))]
    assert rows(Path("parts/metrics.jsonl")) == expected


def test_bf16_follows_fp32_and_keeps_fp32_weights(skillrun, coin):
    for precision in ("fp32", "bf16"):
        assert (
            skillrun("train", *coin, "--steps", 2, "--kl", 0.1, "--precision", precision, "-o", precision).status == 0
        )
    assert {each.dtype for each in weights(Path("bf16")).values()} == {torch.float32}
    assert 0 < largest_gap(weights(Path("fp32")), weights(Path("bf16"))) < 1e-3
    assert all(row["grad_norm"] > 0 for row in rows(Path("bf16/metrics.jsonl")))


def test_a_model_in_a_folder_gets_chat_prompts_through_its_template(skillrun, monkeypatch):
    model, tokenizer = tiny_model("".join(map(chr, range(32, 127))), seed=1)
    tokenizer.chat_template = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[you]"
    save_model(model, tokenizer, Path("chat"))
    seen, sample = [], Policy.sample
    monkeypatch.setattr(
        Policy, "sample", lambda self, prompts, *rest: seen.extend(prompts) or sample(self, prompts, *rest)
    )
    small = ["--train-size", 2, "--heldout-size", 2, "--steps", 1, "--batch", 2, "--max-tokens", 3]
    assert skillrun("train", "--model", "chat", *small, "--self-play", "-o", "run").status == 0
    texts = set(map(tokenizer.decode, seen))
    assert "[user]Write a new sum of two three-digit numbers, such as 417+268.[you]" in texts
    assert sum(text.endswith("? Answer with the number only.[you]") for text in texts) == 4


def test_a_finished_run_is_kept_and_can_be_extended(skillrun, coin):
    first = skillrun("train", *coin, "--steps", 2, "-o", "run")
    assert skillrun("train", *coin, "--steps", 2, "-o", "run") == (0, first.out, "")
    assert "resuming after step 2" in skillrun("train", *coin, "--steps", 4, "-o", "run").err
    assert skillrun("train", *coin, "--steps", 4, "-o", "whole").status == 0
    assert largest_gap(weights(Path("run")), weights(Path("whole"))) == 0
    assert "the run is at step 4, past --steps 3" in skillrun("train", *coin, "--steps", 3, "-o", "run").err


def test_a_run_refuses_other_settings_and_other_prompts(skillrun, coin):
    assert skillrun("train", *coin, "--steps", 1, "-o", "run").status == 0
    outcome = skillrun("train", *coin, "--steps", 2, "--kl", 0.5, "-o", "run")
    assert (outcome.status, "it was made with --kl 0.0, not 0.5" in outcome.err) == (2, True)
    Path("prompts.jsonl").write_text('{"prompt": "1"}\n{"prompt": "2"}\n')
    assert "the prompts have changed" in skillrun("train", *coin, "--steps", 2, "-o", "run").err


def not_finite(logp):
    return logp * float("nan")


def too_large(logp):
    return torch.empty(1 << 60, dtype=torch.uint8, device=logp.device)


@pytest.mark.parametrize(("fault", "cause"), [(not_finite, "step 4: the loss is nan"), (too_large, "out of memory on")])
def test_a_failed_step_keeps_the_last_checkpoint(skillrun, coin, monkeypatch, fault, cause):
    options, calls, logprobs = [*coin, "--steps", 5, "--checkpoint-every", 2], [], Policy.logprobs

    def failing(*args):
        calls.append(args)
        return fault(logprobs(*args)) if len(calls) == 4 else logprobs(*args)

    monkeypatch.setattr(Policy, "logprobs", failing)
    outcome = skillrun("train", *options, "-o", "run")
    assert (outcome.status, cause in outcome.err) == (1, True)
    assert outcome.err.endswith(f"The last checkpoint is kept: {CHECKPOINT}\n")
    assert "resuming after step 2" in skillrun("train", *options, "-o", "run").err


def test_a_rate_that_explodes_is_an_error(skillrun, coin):
    outcome = skillrun("train", *coin, "--steps", 9, "--lr", "1e30", "--checkpoint-every", 1, "-o", "run")
    assert (outcome.status, "try a lower --lr" in outcome.err) == (1, True)
    assert all(each.isfinite().all() for each in checkpoint.read(CHECKPOINT)[1].values())


def test_a_full_disk_leaves_the_last_checkpoint_whole(skillrun, coin, monkeypatch):
    assert skillrun("train", *coin, "--steps", 1, "-o", "run").status == 0
    kept = CHECKPOINT.read_bytes()

    def half_written(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(checkpoint, "save_file", half_written)
    outcome = skillrun("train", *coin, "--steps", 2, "-o", "run")
    assert outcome.err.endswith(f"{CHECKPOINT}: can't be written: No space left on device\n")
    assert (CHECKPOINT.read_bytes(), list(Path("run").glob(".*.tmp"))) == (kept, [])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: CHECKPOINT.write_bytes(data[:-100]), "the checkpoint is damaged"),
        (lambda data: CHECKPOINT.write_bytes(data[:-1] + bytes([data[-1] ^ 1])), "its checksum is wrong"),
        (lambda data: torch.save({"a": torch.ones(1)}, CHECKPOINT), "the checkpoint is damaged"),
        (lambda data: save_file({"a": torch.ones(1)}, CHECKPOINT), "the file is not a checkpoint of skillrun"),
        (lambda data: save_file({}, CHECKPOINT, {"skillspec": '{"version": 2}'}), "has version 2; this skillspec"),
    ],
    ids=["cut", "flipped", "pickle", "foreign", "newer"],
)
def test_a_broken_checkpoint_is_refused(skillrun, coin, damage, cause):
    assert skillrun("train", *coin, "--steps", 1, "-o", "run").status == 0
    damage(CHECKPOINT.read_bytes())
    outcome = skillrun("train", *coin, "--steps", 2, "-o", "run")
    assert (outcome.status, cause in outcome.err) == (2, True)
    assert outcome.err.startswith(f"skillrun: error: {CHECKPOINT}: ")


def test_a_model_that_the_run_did_not_make_is_left_alone(skillrun, coin):
    Path("run/model").mkdir(parents=True)
    assert "run/model: the run would overwrite it" in skillrun("train", *coin, "-o", "run").err


def test_a_folder_has_one_writer(skillrun, coin):
    Path("run").mkdir()
    with FileLock("run/.lock"):
        assert (
            skillrun("train", *coin, "-o", "run").err == "skillrun: error: run: another run is writing to this folder\n"
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "tpu"], "--device tpu: choose auto, cpu, cuda, cuda:N or mps"),
        (["--device", "cuda:99"], "finds no such device"),
        (["--model", "."], ".: can't be loaded as a causal language model"),
        (["--output", "coin.py"], "coin.py: can't be used as the output folder"),
        (["--max-tokens", 3000], "tokens and --max-tokens 3000 exceed the context of 2048"),
    ],
)
def test_an_unusable_option_is_named(skillrun, coin, options, message):
    outcome = skillrun("train", *coin, "-o", "run", *options)
    assert (outcome.status, message in outcome.err) == (2, True)
