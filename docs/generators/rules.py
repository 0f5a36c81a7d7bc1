"""The bundled rules, from their monitors' docstrings."""

from collections.abc import Iterator
from pathlib import Path

from generators.markdown import code_list, filled
from skillspec.checking.plan import make_plan
from skillspec.engine.monitor import Check
from skillspec.rules import ALWAYS_ON, GROUPS, built_in, manual

OUR_ADDITIONS = (
    "These rules are skillspec's own, and not Deli Chen's. A report leaves one out if the trace gives it nothing to "
    "check, unless `--require` names it or no other rule is in force. `--require all` doesn't include them."
)


def protocol() -> Iterator[str]:
    plan = make_plan()
    checks = {check.key: check for check in [*plan.checks, *plan.always_on]}
    for group, ids in {**GROUPS, "Always on": ALWAYS_ON}.items():
        monitors = [checks[rule_id].monitor for rule_id in ids]
        yield f"\n## {group}"
        if all(monitor.is_optional for monitor in monitors):
            yield "\n" + filled(OUR_ADDITIONS)
        for monitor in monitors:
            yield f"\n### {monitor.id}{' (warning)' if monitor.severity == 'warning' else ''}\n"
            yield filled(" ".join(manual.paragraphs(monitor)))
            if monitor.needs:
                yield f"\n- Needs: {code_list(monitor.needs)}"
            yield from _parameters(checks[monitor.id])


def conduct() -> Iterator[str]:
    for check in make_plan([Path("conduct")]).checks:
        yield f"\n## {check.key}\n"
        yield "\n\n".join(map(filled, manual.paragraphs(built_in(check.key))))
        for line in _parameters(check):
            yield "\n" + line


def _parameters(check: Check) -> Iterator[str]:
    values = manual.parameters(check)
    if values:
        yield "- Parameters: " + code_list(f"{name}: {value}" for name, value in values.items())
