"""`skillcheck test`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import click

from skillspec.checking.examples import Outcome, Untested, files_to_test, run_examples
from skillspec.cli import options
from skillspec.cli.output import complain, wants_colour, write
from skillspec.compiler.project.places import is_skill_file, project_root
from skillspec.core.errors import EMPTY_FILE, InputError
from skillspec.core.escape import printable
from skillspec.core.files import relative_path
from skillspec.core.json_text import to_json
from skillspec.core.report import REPORT_VERSION
from skillspec.core.settings import is_bundled_name, load_settings
from skillspec.core.wording import listed, plural
from skillspec.reporters.text import paint

_NO_EXAMPLE = (
    "no rule has an example, so nothing was tested; write a rule in skillspec.yaml with `examples` under `breaks` and "
    "`keeps`, or have your agent write some with `skillcheck draft`"
)


@click.command("test")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH, callback=options.expand_wildcards)
@options.output_format(["text", "json"], "How to print the results.")
@click.option("--allow-none", is_flag=True, help="Exit 0 if there is no example. This is for pre-commit.")
@click.option("--config", type=options.PATH, help="The settings file whose skills are tested if no path is given.")
def command(paths: tuple[Path, ...], format: str, allow_none: bool, config: Path | None) -> int:
    """Test the rules that you wrote against their own examples.

    A rule's `examples` are short made-up sessions. Each one under `breaks` must fail the rule, and each one under
    `keeps` must pass it.

    PATH is a skill, an instruction file, a skillspec.yaml, a lock, or a folder of them. Default: the skills in the
    settings, or else the project.

    Exit status: 0 every example is right, 1 one is wrong, 2 the input can't be used or has no example.
    """
    if not paths:
        named = [path for path in load_settings(config).get("skill", ()) if not is_bundled_name(path)]
        paths = options.matching_paths(named or [Path(relative_path(project_root()))])
    _refuse_rule_ids(paths)
    outcomes: dict[object, Outcome] = {}
    untested: dict[object, Untested] = {}
    errors: list[str] = []
    for file in files_to_test(paths, skip_others=allow_none):
        try:
            results = list(run_examples(file))
        except InputError as error:
            if error.cause != EMPTY_FILE or is_skill_file(file):
                errors.append(str(error))
            continue
        # Several instruction files may share one skillspec.yaml.
        for each in results:
            key = (os.path.abspath(each.file), each.line, each.rule)
            if isinstance(each, Outcome):
                outcomes.setdefault((*key, each.side, each.number), each)
            else:
                untested.setdefault(key, each)
    if not (outcomes or errors or allow_none):
        errors.append(_NO_EXAMPLE)

    examples, rules, errors = list(outcomes.values()), list(untested.values()), list(dict.fromkeys(errors))
    if format == "json":
        write(to_json({"version": REPORT_VERSION, "examples": examples, "untested": rules, "errors": errors}))
    elif examples or rules:
        write("".join(line + "\n" for line in _text(examples, rules, wants_colour(None))))
    for message in errors:
        complain(message)
    if errors:
        return 2
    return int(not all(outcome.ok for outcome in examples))


def _refuse_rule_ids(paths: tuple[Path, ...]) -> None:
    for path in paths:
        looks_like_an_id = re.fullmatch(r"\w+(-\w+)+", str(path))
        if looks_like_an_id and not os.path.lexists(path):
            raise InputError("no such file or folder; `test` takes paths, and with none it tests every rule", str(path))


def _text(outcomes: list[Outcome], untested: list[Untested], colour: bool) -> Iterator[str]:
    wrong = [outcome for outcome in outcomes if not outcome.ok]
    for outcome in wrong:
        heading, *details = map(printable, _wrong_verdict(outcome))
        yield from (paint(heading, "error", colour), *details, "")
    rules_by_file: dict[str, list[str]] = {}
    for each in untested:
        rules_by_file.setdefault(each.file, []).append(each.rule)
    for file, rules in rules_by_file.items():
        yield paint(printable(f"{file}: no example for {listed(rules, most=len(rules))}"), "dim", colour)
    summary = f"Ran {plural(len(outcomes), 'example')}: {len(outcomes) - len(wrong):,} right, {len(wrong):,} wrong"
    if untested:
        summary += f"; {plural(len(untested), 'rule')} with no example"
    yield paint(summary, "error" if wrong else "good", colour)


def _wrong_verdict(outcome: Outcome) -> Iterator[str]:
    expected = "fail" if outcome.side == "breaks" else "pass"
    example = f"example {outcome.number} of `{outcome.side}`"
    problem = f"{example} should {expected}, but its verdict is {outcome.verdict}"
    yield f"{outcome.file}:{outcome.line}: {outcome.rule}: {problem}"
    if outcome.reason:
        yield f"  {outcome.reason}"
    for finding in outcome.findings:
        yield f"  {finding.file}:{finding.line}: {finding.message}"
