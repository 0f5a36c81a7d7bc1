import json
import random
import shutil
import zlib
from pathlib import Path

import pytest

from tests.rl.common import largest_gap, require, rows, weights
from tests.shared_data import DATA, needs_data

require()

import torch
from filelock import FileLock
from safetensors.torch import save_file

from skillspec.reference_impl.rl import checkpoint
from skillspec.reference_impl.rl.models import load_model, save_model, tiny_model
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


def test_simpo_learns_from_pairs_and_shows_a_reviewer_being_fooled(skillrun, copying):
    assert skillrun("train", *copying, "--loss", "simpo", "-o", "true").status == 0
    before, taught = scores("true")
    assert taught["heldout"] > before["heldout"] + 0.2

    shutil.copytree("true/base", "fooled/base")
    Path("wordy.py").write_text("def reward(completion, row):\n    return 7 if len(completion) > 1 else 3")
    outcome = skillrun(
        "train", *copying, "--loss", "simpo", "--reviewer", "wordy.py", "--lr", 2e-3, "--steps", 12, "-o", "fooled"
    )
    before, after = scores("fooled")
    assert after["heldout_review"] > before["heldout_review"] + 1
    assert after["heldout"] < before["heldout"]
    assert f"Held-out reviewer's score: {before['heldout_review']:.4g} -> {after['heldout_review']:.4g}" in outcome.out
    assert "may be fooling the reviewer" in outcome.out


def test_a_step_without_a_pair_changes_nothing(skillrun, coin):
    options = [*coin, "--loss", "simpo", "-o", "run"]
    assert skillrun("train", *options, "--steps", 1).status == 0
    kept = weights(Path("run"))
    Path("coin.py").write_text("def reward(completion, row):\n    return 1")
    assert skillrun("train", *options, "--steps", 2).status == 0
    assert (largest_gap(kept, weights(Path("run"))), rows(Path("run/metrics.jsonl"))[1]["paired"]) == (0, 0)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_lora_leaves_an_adapter_and_a_merged_model_that_agree(skillrun, coin, monkeypatch, tmp_path, precision):
    peft = pytest.importorskip("peft")
    options = ["--lora-rank", 4, "--steps", 2, "--lr", 0.01, "--kl", 0.1, "--precision", precision]
    assert "Adapter: run/adapter\n" in skillrun("train", *coin, *options, "-o", "run").out
    assert [row["kl"] > 0 for row in rows(Path("run/metrics.jsonl"))] == [False, True]

    monkeypatch.chdir("run")  # The adapter finds its base from anywhere.
    [base] = Path("base").iterdir()
    models = [
        peft.AutoPeftModelForCausalLM.from_pretrained("adapter"),
        load_model("model")[0],
        load_model(str(base))[0],
    ]
    adapted, merged, untrained = (model(torch.tensor([[3, 4, 5]])).logits for model in models)
    assert (adapted - merged).abs().max() < 1e-5 < 0.01 < (merged - untrained).abs().max()
    assert all("lora_" in name for name in checkpoint.read(Path("checkpoint.safetensors"))[1])


def test_the_log_has_samples_lengths_and_a_warning_when_most_are_cut(skillrun, coin):
    cut = skillrun("train", *coin, "--steps", 2, "--max-tokens", 2, "-o", "cut")
    assert cut.err.count("of the completions were cut at 2 tokens") == 1
    assert all(row["truncated"] > 0.5 and 1.5 < row["length"] <= 2 for row in rows(Path("cut/metrics.jsonl")))
    samples = rows(Path("cut/samples.jsonl"))
    assert {row["step"] for row in samples} == {1, 2}
    assert all(row["reward"] == (zlib.crc32((row["prompt"] + row["completion"]).encode()) % 3 == 0) for row in samples)
    assert (
        "warning" not in skillrun("train", *coin, "--steps", 1, "--max-tokens", 40, "--eval-size", 3, "-o", "whole").err
    )


def test_evaluation_scores_the_same_few_problems_before_and_after(skillrun, coin):
    Path("coin.py").write_text(
        "seen = open('seen', 'w')\ndef reward(text, row):\n    return seen.write(row['prompt']) > 0"
    )
    assert skillrun("train", *coin, "--steps", 1, "--eval-size", 3, "-o", "run").status == 0
    seen, scored = Path("seen").read_text().split("=")[:-1], 2 * 3 * (4 + 1)
    assert (len(seen), len(set(seen[:scored]))) == (2 * scored + 20, 6)
    assert seen[:scored] == seen[-scored:]


@pytest.mark.parametrize(("context", "max_tokens"), [(2048, 512), (100, 100 - 45)])
def test_a_real_model_gets_512_tokens_or_what_its_context_leaves(skillrun, context, max_tokens):
    model, tokenizer = tiny_model("0123456789", seed=1)
    model.config.max_position_embeddings = context
    model.generation_config.eos_token_id = list(range(len(tokenizer)))  # So that the run is short.
    save_model(model, tokenizer, Path("real"))
    Path("p.jsonl").write_text("".join(json.dumps({"prompt": each * 45, "answer": 1}) + "\n" for each in "12"))
    assert (
        skillrun("train", "--model", "real", "--prompts", "p.jsonl", "--steps", 1, "--batch", 1, "-o", "run").status
        == 0
    )
    assert json.loads(Path("run/result.json").read_text())["caps"] == {"max_tokens": max_tokens, "eval_size": 256}


@needs_data
def test_a_released_checkpoint_resumes(skillrun):
    released = DATA / "released/474806b/training"
    shutil.copytree(released, "run", copy_function=shutil.copyfile)
    for folder in (Path("run"), *filter(Path.is_dir, Path("run").rglob("*"))):
        folder.chmod(0o755)
    options = ["--train-size", 200, "--heldout-size", 100, "--warm-accuracy", 0.02, "-o", "run"]
    assert "Held-out pass@1: 0.5% -> 0.8%" in skillrun("train", *options, "--steps", 3).out
    assert "resuming after step 3" in skillrun("train", *options, "--steps", 5).err
    assert rows(Path("run/metrics.jsonl"))[:3] == rows(released / "metrics.jsonl")

    shutil.copytree("run/base", "whole/base")
    assert skillrun("train", *options, "--steps", 5, "-o", "whole").status == 0
    assert largest_gap(weights(Path("run")), weights(Path("whole"))) < 1e-5


def test_a_warm_start_that_falls_short_says_so(skillrun):
    outcome = skillrun("train", "--warm-steps", 2, "-o", "run")
    assert outcome.status == 1
    assert "after 2 steps, short of 45.0%; raise --warm-steps" in outcome.err


@pytest.mark.parametrize("loss", ["grpo", "dr_grpo", "dapo", "simpo"])
@pytest.mark.parametrize("passes", [2, 11])
def test_accumulation_changes_nothing(skillrun, coin, loss, passes):
    options = [*coin, "--steps", 3, "--kl", 0.1, "--loss", loss, "--eval-size", 1]
    assert skillrun("train", *options, "-o", "whole").status == 0
    assert (
        skillrun("train", *options, "--accumulate", passes, "--sample-batch", 20 // passes + 2, "-o", "parts").status
        == 0
    )
    expected = [pytest.approx(row, abs=1e-5) for row in rows(Path("whole/metrics.jsonl"))]
    assert rows(Path("parts/metrics.jsonl")) == expected


@pytest.mark.parametrize("recompute", ["--recompute", "--no-recompute"])
def test_bf16_follows_fp32_and_keeps_fp32_weights(skillrun, coin, recompute):
    coin.append(recompute)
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


def test_samples_that_the_run_did_not_log_are_left_alone_and_a_torn_line_is_dropped(skillrun, coin):
    assert skillrun("train", *coin, "--steps", 1, "-o", "run").status == 0
    samples = Path("run/samples.jsonl")
    samples.write_text(samples.read_text() + '{"step":2,"prom')
    assert skillrun("train", *coin, "--steps", 2, "-o", "run").status == 0
    assert {row["step"] for row in rows(samples)} == {1, 2}

    samples.write_text('{"prompt": "mine"}')
    assert "samples.jsonl: the run would overwrite it" in skillrun("train", *coin, "--steps", 3, "-o", "run").err
    assert rows(samples) == [{"prompt": "mine"}]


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
