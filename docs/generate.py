"""The manual's generated pages. `python docs/generate.py` rewrites them, and a test keeps them current."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from skillspec.checking.plan import make_plan
from skillspec.core.events import TraceStart
from skillspec.engine.run import Run
from skillspec.readers.formats import FORMATS
from skillspec.rules import ALWAYS_ON, GROUPS, manual
from skillspec.steps.derive.stage import Deriver

DOCS = Path(__file__).parent
# These formats record the events of these rules, but with no times or no lengths.
LACKS_THE_FIELDS = {
    "codex-exec-json": ("time-cap", "file-lines", "large-files", "citation-check", "citations-settled"),
    "swe-agent": ("time-cap",),
    "messages": ("time-cap",),
    "cursor": ("time-cap",),
    "amp-stream-json": ("time-cap",),
}
OUR_ADDITIONS = (
    "These rules are skillspec's own, and not Deli Chen's. A report leaves one out if the trace gives it nothing to "
    "check, unless `--require` names it or no other rule is in force. `--require all` doesn't include them."
)


def rules_page() -> Iterator[str]:
    plan = make_plan()
    checks = {check.key: check for check in [*plan.checks, *plan.always_on]}
    yield "# Rules\n\n<!-- Generated from the rules' docstrings by docs/generate.py. -->\n"
    yield "```sh\nskillcheck rules --skill autoresearch            # all of them"
    yield "skillcheck rules --skill autoresearch time-cap   # one rule, with its sentence in the skill\n```\n"
    yield "This is our reading of Deli Chen's AutoResearch protocol and its companion skill for papers. Each entry"
    yield "says when the rule fails. [Some choices](../reference/traces.md#how-events-are-judged) hold for all of them."
    for group, monitors in {**GROUPS, "Always on": tuple(ALWAYS_ON.values())}.items():
        yield f"\n## {group}"
        if all(monitor.is_optional for monitor in monitors):
            yield "\n" + textwrap.fill(OUR_ADDITIONS, 120, break_on_hyphens=False)
        for monitor in monitors:
            yield f"\n### {monitor.id}{' (warning)' if monitor.severity == 'warning' else ''}\n"
            yield textwrap.fill(" ".join(manual.paragraphs(monitor)), 120, break_on_hyphens=False)
            if monitor.needs:
                yield "\n- Needs: " + ", ".join(f"`{name}`" for name in monitor.needs)
            if values := manual.parameters(checks[monitor.id]):
                yield "- Parameters: " + ", ".join(f"`{name}: {value}`" for name, value in values.items())


def formats_table() -> Iterator[str]:
    """The rules that a trace of each format can pass, with the bundled derived events and no others."""
    plan = make_plan()
    rows: dict[tuple[str, ...], list[str]] = {}
    for each in FORMATS[1:]:
        header = TraceStart(version=1, records=list(each.reader().RECORDS))
        run = Run(plan.checks, [])
        run.feed(Deriver().run([header]))
        passed = [rule for rule, result in run.finish()[0].items() if result.verdict == "pass"]
        decided = tuple(rule for rule in passed if rule not in LACKS_THE_FIELDS.get(each.name, ()))
        rows.setdefault(decided, []).append(f"`{each.name}`")
    yield "| Formats | Rules that they can decide |"
    yield "| --- | --- |"
    yield "| `native` | all, as far as it records their events |"
    for rules, names in rows.items():
        yield f"| {', '.join(names)} | {', '.join(rules)} |"


def with_table(name: str, table: Iterator[str]) -> str:
    before, marker, rest = (DOCS / name).read_text(encoding="utf-8").partition("<!-- Generated table. -->\n\n")
    return before + marker + "\n".join(table) + "\n\n" + rest.partition("\n\n")[2]


def pages() -> dict[str, str]:
    return {
        "autoresearch/rules.md": "\n".join(rules_page()) + "\n",
        "reference/traces.md": with_table("reference/traces.md", formats_table()),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
