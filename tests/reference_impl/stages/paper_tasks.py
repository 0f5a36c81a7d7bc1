"""The paper template, filled in as its guide says, with a scripted author and an offline library."""

import json
import shutil
import sys
from datetime import date
from importlib.resources import files
from pathlib import Path

import pytest

from tests.reference_impl.scored_tasks import edit

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")

# The best of so many random numbers, averaged over 40 repeats.
EVALUATE = """\
import os, random, model
random.seed(os.environ["SKILLRUN_TRIAL"])
print(sum(max(random.random() for _ in range(model.SAMPLES)) for _ in range(40)) / 40)
"""
DIRECTIONS = ["Take 4 samples", "Take 1 samples", "Take 0 samples", "Take 16 samples"]


def library():
    """Real classics, and plainly fictional entries for the share of recent work that the gate asks for."""
    recent = (
        f"@article{{fiction{letter},\n  author = {{Placeholder, {letter}.}},\n"
        f"  title = {{Fictional Test Entry {letter}}},\n"
        f"  journal = {{Journal of Fictional Test Entries}},\n  year = {{{date.today().year}}}\n}}\n"
        for letter in "ABCDEFGHI"
    )
    return "\n".join([files("skillspec.reference_impl.demo").joinpath("library.bib").read_text(), *recent])


def fill_in(folder):
    """What the user does between `skillrun init --template paper` and the first start."""
    (folder / "model.py").write_text("SAMPLES = 2\n")
    (folder / "evaluate.py").write_text(EVALUATE)
    (folder / "library.bib").write_text(library())
    settings = folder / "task.toml"
    edit(settings, '# metric = ["python",', f'metric = [{json.dumps(sys.executable)}, "-S",')
    edit(settings, "# cite =", "reply_wait_s = 0\ncite =")
    edit(settings, "directions = []", f"directions = {json.dumps(DIRECTIONS)}")
    return folder


def use_the_scripted_author(folder):
    settings = folder / "task.toml"
    before, _, rest = settings.read_text().partition("[worker]")
    command = json.dumps([sys.executable, "-I", "-S", str(Path(__file__).with_name("author.py"))])
    settings.write_text(f"{before}[worker]\ncommand = {command}\n\n{rest[rest.index('[[stages]]') :]}")
    return folder
