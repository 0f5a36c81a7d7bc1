"""The peak memory of `skillrun train`, beside its estimate.

    python -m tests.benchmarks.grpo_memory [--device cuda] [--model NAME] [CASE...] [-- OPTIONS OF THE RUN]

No completion may end early, so each run is the worst case that the estimate describes. The peak is the resident size on
a CPU. On a GPU it is what torch reserved, plus what CUDA holds outside that. Exits 1 if an estimate is over 25% off.
"""

import argparse
import json
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CASES = {
    "full": [],
    "lora": ["--lora-rank", "16", "--kl", "0.04"],
    "recompute": ["--recompute"],
    "shard": ["--shard", "--kl", "0.04"],
}
# Adam's moments exist from the second step.
_RUN = ["--steps", "2", "--max-tokens", "512", "--train-size", "1", "--heldout-size", "1", "--eval-samples", "1"]
_BATCH = {"cpu": ["--batch", "2", "--group", "4"], "cuda": ["--batch", "16", "--group", "8"]}
_TOLERANCE = 0.25
_MEASURED = "--measured"


def write_endless(name, folder):
    """A copy of the model whose only stop token is one that it never samples, because it has no logit for it."""
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model.generation_config.eos_token_id = model.config.eos_token_id = model.config.get_text_config().vocab_size
    tokenizer.eos_token = None
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def peak_resident_size():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def train_and_print_peak(options):
    """This runs in a process of its own, whose peak is then the run's."""
    from skillspec.reference_impl.cli import main

    status = main(["train", *options])
    import torch

    if torch.cuda.is_initialized():
        free, total = torch.cuda.mem_get_info()
        peak = torch.cuda.max_memory_reserved() + (total - free - torch.cuda.memory_reserved())
    else:
        peak = peak_resident_size()
    print(f"peak: {peak}", flush=True)
    return status


def measure(options, processes):
    """The estimate and the largest process's peak, in GB."""
    launcher = []
    if processes > 1:
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
        launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={processes}", *address]
    command = [sys.executable, *launcher, "-m", "tests.benchmarks.grpo_memory", "--", _MEASURED, *options]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(command, env=os.environ | loopback, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    peak = max(map(int, re.findall(r"peak: (\d+)", done.stdout))) / 1e9
    return float(re.search(r"memory: about ([0-9.]+) GB", done.stderr)[1]), peak


def compare(device, cases, model=SMOL, more=()):
    """Print a table, and return whether every estimate was close."""
    print("| Case | Estimate | Peak | Estimate against peak |\n" + "| --- " * 4 + "|")
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        write_endless(model, Path(folder, "endless"))
        for name in cases:
            output = Path(folder, name)
            where = ["--model", f"{folder}/endless", "--device", device, "--output", str(output)]
            estimate, peak = measure([*where, *_RUN, *_BATCH[device], *CASES[name], *more], 1 + (name == "shard"))
            assert all(json.loads(row)["truncated"] == 1 for row in (output / "metrics.jsonl").read_text().splitlines())
            errors.append(estimate / peak - 1)
            print(f"| {name} | {estimate:.1f} GB | {peak:.2f} GB | {errors[-1]:+.0%} |", flush=True)
    return max(map(abs, errors)) <= _TOLERANCE


def main(argv):
    if _MEASURED in argv:
        return train_and_print_peak(argv[argv.index(_MEASURED) + 1 :])
    split = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: full")
    parser.add_argument("--device", choices=list(_BATCH), default="cpu")
    parser.add_argument("--model", default=SMOL)
    args = parser.parse_args(argv[:split])
    if unknown := [name for name in args.cases if name not in CASES]:
        parser.error(f"unknown case: {unknown[0]}")
    return 0 if compare(args.device, args.cases or ["full"], args.model, argv[split + 1 :]) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
