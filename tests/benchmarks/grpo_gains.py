"""What LoRA and SimPO gain on the tiny model, with otherwise default options.

    python -m tests.benchmarks.grpo_gains [--device cuda] [--output DIR] [CASE...]

Exits 1 unless each gains 5 points of held-out pass@1 on every seed. With --output it can be resumed.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from skillspec.reference_impl.cli import main as skillrun
from skillspec.reference_impl.rl.results import RESULT_FILE, read_result

CASES = {"lora": ["--lora-rank", "16"], "simpo": ["--loss", "simpo"]}
_SEEDS = (1, 2, 3)
_LEAST_GAIN = 5


def compare(device, cases, folder):
    """Print a table, and return whether every gain was large enough."""
    print("| Case | Seed | Held-out pass@1 before | After | Gain |\n" + "| --- " * 5 + "|")
    gains = []
    for seed in _SEEDS:
        for name in cases:
            output = folder / f"{name}-seed{seed}"
            for base in list(folder.glob(f"*-seed{seed}/base"))[:1]:  # The warm start depends on the seed alone.
                if not output.exists():
                    shutil.copytree(base, output / "base")
            with redirect_stdout(sys.stderr):
                if status := skillrun(["train", *CASES[name], f"--seed={seed}", f"--device={device}", f"-o{output}"]):
                    sys.exit(status)
            result = read_result(output / RESULT_FILE)
            before, after = result.before.heldout, result.after.heldout
            gains.append(100 * (after - before))
            print(f"| {name} | {seed} | {before:.1%} | {after:.1%} | {gains[-1]:+.1f} |", flush=True)
    return min(gains) >= _LEAST_GAIN


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--output", type=Path)
    args = parser.parse_args(argv)
    if unknown := [name for name in args.cases if name not in CASES]:
        parser.error(f"unknown case: {unknown[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(args.device, args.cases or CASES, args.output or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
