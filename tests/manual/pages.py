"""The pages that a reader follows from top to bottom."""

from tests.installing import ROOT

DOCS = ROOT / "docs"
README = ROOT / "README.md"
FOR_LEARNING = [DOCS / "tutorial.md", *sorted(DOCS.glob("guides/*.md")), *sorted(DOCS.glob("concepts/*.md"))]
RUNNING_A_TASK = [DOCS / "autoresearch/running.md", DOCS / "autoresearch/keep-or-revert.md"]
FOLLOWED = [README, *FOR_LEARNING, *RUNNING_A_TASK]
