"""`skillcheck rules`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

import click

from skillspec.checking.defaults import choose_plan, why_no_rule
from skillspec.checking.enforcement import EXPLANATIONS, hook_action
from skillspec.checking.plan import Plan, checks_named
from skillspec.cli import options
from skillspec.cli.output import complain, write
from skillspec.compiler.skills import Skill
from skillspec.core.escape import printable
from skillspec.core.json_text import to_json
from skillspec.core.report import REPORT_VERSION
from skillspec.core.wording import listed, plural, shorten
from skillspec.drafting.rule_words import describe_rule
from skillspec.engine.monitor import Check
from skillspec.reporters.unknown_text import wrapped
from skillspec.rules import manual

_HOW_TO_RECORD: Final = (
    "The rule needs the events below, which skillcheck reads from a client's transcript where it can. If you write the "
    'trace yourself, give each a line, {"event": NAME, "ts": TIME, ...}, and list its name under `records` in the '
    "`trace_start` event. A field with ? is optional."
)


@click.command("rules")
@click.argument("rule_id", metavar="[ID]", required=False)
@options.skill
@options.select
@options.ignore
@options.strict
# The name keeps the setting `format`, which is for reports, from applying here.
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json"]),
    default="text",
    help="How to print the rules. Default: text.",
)
@options.config
def command(
    rule_id: str | None, skill: tuple[Path, ...], select: list[str], ignore: list[str], strict: bool, format_name: str
) -> int:
    """List the rules that apply here, or explain one of them.

    The list gives each rule's id, its severity, what `skillcheck hook` does about it, and what it checks. With ID, it
    shows that rule in full, with the sentence that it came from.
    """
    plan = choose_plan(skill, strict=strict) if rule_id else choose_plan(skill, select, ignore, strict=strict)
    errors = plan.defaults.project.errors if plan.defaults else []
    for error in errors:
        complain(str(error))
    # The errors come first, because one of them may be why the rule is missing.
    checks = checks_named(rule_id, plan.all_checks)[:1] if rule_id else plan.all_checks
    if format_name == "json":
        write(to_json({"version": REPORT_VERSION, "rules": [_entry(check, plan) for check in checks]}))
        return 2 if errors else 0
    lines = _explain(checks[0], plan) if rule_id else _table(plan)
    write("".join(printable(line.rstrip()) + "\n" for line in lines))
    return 2 if errors else 0


def _entry(check: Check, plan: Plan) -> dict[str, object]:
    return {
        "id": check.key,
        "kind": check.rule.kind,
        "severity": check.rule.severity,
        "hook": hook_action(check, plan),
        "description": _description(check),
        "source": check.source,
        "help": _help(check),
    }


def _description(check: Check) -> str:
    return manual.summary(check.monitor) if check.rule.kind == "protocol" else describe_rule(check.rule)


def _help(check: Check) -> str | None:
    return check.rule.help or check.monitor.help or None


def _table(plan: Plan) -> Iterator[str]:
    width = max((len(check.key) for check in plan.all_checks), default=0)
    shown: list[Check] = []
    if plan.defaults and not any(check.reach for check in plan.checks):
        yield from (f"The project has no rule of its own for every session: {why_no_rule(plan)}", "")
    for title, checks in _groups(plan):
        yield from (title, f"  {'Id':{width}}  Severity  The hook     What it checks")
        yield from (_row(check, plan, width) for check in checks)
        yield ""
        shown += checks
    actions = {hook_action(check, plan) for check in shown}
    yield from (f"{action}: {meaning}" for action, meaning in EXPLANATIONS.items() if action in actions)
    yield ""
    if hidden := len(plan.all_checks) - len(shown):
        yield f"Runs of AutoResearch have {plural(hidden, 'more rule')}: `skillcheck rules --skill autoresearch`."
    yield "`skillcheck rules ID` explains one rule."


def _groups(plan: Plan) -> Iterator[tuple[str, list[Check]]]:
    if plan.defaults is None:
        yield f"Rules of {listed(skill.spec.name for skill in plan.skills)}", plan.all_checks
        return
    owners, named = plan.defaults.owners, plan.defaults.named
    has_own_rules = any(not owners[check.key].is_bundled for check in plan.checks)
    for skill in plan.skills:
        checks = [check for check in plan.checks if owners[check.key] is skill]
        # The protocol's many rules would bury the project's, and apply to few of its sessions.
        if skill.is_protocol and skill.is_bundled and has_own_rules:
            checks = [check for check in checks if check.key in named]
        if checks:
            yield f"Rules of {skill.spec.name}{_when(skill)}", checks
    yield "Rules for every trace", plan.always_on


def _when(skill: Skill) -> str:
    if skill.is_bundled and not skill.is_protocol:
        return ", which are built in and apply to every transcript"
    if skill.is_protocol:
        return ", for task directories, native traces, and agents that load it or write its state files"
    if skill.reach is None:
        return ", once it is loaded"
    if skill.reach.is_narrow:
        return f", for {listed(skill.reach.globs) or skill.reach.folder + '/'}"
    return ""


def _row(check: Check, plan: Plan, width: int) -> str:
    if check.rule.kind != "protocol":
        text = describe_rule(check.rule, is_brief=True)
    elif check.source and check.source.text:
        text = check.source.text
    else:
        text = f"Fails when: {_description(check)}"
    return f"  {check.key:{width}}  {check.rule.severity:8}  {hook_action(check, plan):11}  {shorten(text, 240)}"


def _explain(check: Check, plan: Plan) -> Iterator[str]:
    yield f"{check.key} ({check.rule.severity})"
    if check.source:
        place = f"{check.source.file}:{check.source.line}"
        yield from ("", f'{place}: "{check.source.text}"' if check.source.text else f"It is written at {place}.")
    if check.rule.kind == "protocol":
        first, *rest = manual.paragraphs(check.monitor)
        paragraphs = [f"Fails when: {first}", *rest]
    else:
        paragraphs = [describe_rule(check.rule)]
    for paragraph in (*paragraphs, EXPLANATIONS[hook_action(check, plan)]):
        yield from ("", *wrapped(paragraph))
    if _help(check):
        yield from ("", f"help: {_help(check)}")
    values = manual.parameters(check) if check.rule.kind == "protocol" else {}
    if values:
        yield from ("", "Parameters:")
        for name, value in values.items():
            yield f"  {name} = {value}{'  (the default)' if name in (check.rule.defaults or ()) else ''}"
    if needs := check.monitor.needs_for(check.params):
        yield from ("", *wrapped(_HOW_TO_RECORD))
        yield from (f"  {manual.record_shape(name)}" for name in needs)
