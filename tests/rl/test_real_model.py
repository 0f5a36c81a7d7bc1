import json
import os
from pathlib import Path

import pytest

from tests.rl.common import require, rows

require()

MODEL = os.environ.get("SKILLSPEC_RL_MODEL")


@pytest.mark.skipif(
    not MODEL, reason="set SKILLSPEC_RL_MODEL to a chat model, such as HuggingFaceTB/SmolLM2-135M-Instruct"
)
@pytest.mark.parametrize(
    "mode",
    [["--lr", 2e-5], ["--lr", 1e-3, "--lora-rank", 16, "--precision", "bf16"], ["--lr", 2e-5, "--loss", "simpo"]],
    ids=["grpo", "lora-in-bf16", "simpo"],
)
def test_a_chat_model_learns_to_be_brief(skillrun, mode):
    things = ("a colour", "a fruit", "a city", "an animal", "a metal")
    lines = (json.dumps({"prompt": [{"role": "user", "content": f"Name {each}."}]}) + "\n" for each in things)
    Path("prompts.jsonl").write_text("".join(lines))
    Path("brief.py").write_text("def reward(completion, row):\n    return -len(completion)\n")
    own = ["--model", MODEL, "--prompts", "prompts.jsonl", "--reward", "brief.py", "--max-tokens", 8]
    outcome = skillrun("train", *own, "--steps", 4, "--batch", 2, *mode, "--kl", 0.01, "-o", "run")
    assert (outcome.status, "architecture" in outcome.err) == (0, False)
    result = json.loads(Path("run/result.json").read_text())
    assert result["after"]["train_reward"] > result["before"]["train_reward"]
    assert rows(Path("run/metrics.jsonl"))[-1]["kl"] > 0
