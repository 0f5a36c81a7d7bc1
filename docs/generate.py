"""The manual's generated pages. `python docs/generate.py` rewrites them, and a test keeps them current."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from skillspec.plan import make_plan
from skillspec.rules import ALWAYS_ON, GROUPS, manual

DOCS = Path(__file__).parent


def rules_page() -> Iterator[str]:
    plan = make_plan()
    checks = {check.key: check for check in [*plan.checks, *plan.always_on]}
    yield "# Rules\n\n<!-- Generated from the rules' docstrings by docs/generate.py. -->\n"
    yield "This is our reading of Deli Chen's AutoResearch protocol and its companion skill for papers. Each entry"
    yield "says when the rule fails. [Verdicts](verdicts.md) has what all rules share."
    for group, monitors in {**GROUPS, "Always on": tuple(ALWAYS_ON.values())}.items():
        yield f"\n## {group}"
        for monitor in monitors:
            yield f"\n### {monitor.id}{' (warning)' if monitor.severity == 'warning' else ''}\n"
            yield textwrap.fill(" ".join(manual.paragraphs(monitor)), 120, break_on_hyphens=False)
            if monitor.needs:
                yield "\n- Needs: " + ", ".join(f"`{name}`" for name in monitor.needs)
            if values := manual.parameters(checks[monitor.id]):
                yield "- Parameters: " + ", ".join(f"`{name}: {value}`" for name, value in values.items())


def pages() -> dict[str, str]:
    return {"rules.md": "\n".join(rules_page()) + "\n"}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
