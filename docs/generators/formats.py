"""The trace formats, from their readers' docstrings and from what each reader records."""

from collections import defaultdict
from collections.abc import Iterator

from generators.markdown import code_list, filled, paragraphs, table
from skillspec.checking.plan import make_plan
from skillspec.core.events import TraceStart
from skillspec.engine.run import Run
from skillspec.readers.formats import FORMATS, Format
from skillspec.steps.derive.stage import Deriver

CLIENT_FORMATS = sorted((each for each in FORMATS if each.name != "native"), key=lambda each: each.name)
LIMITS = "Limits: "
# These formats record the events of these rules, but with no times or no lengths.
LACKS_THE_FIELDS = {
    "codex-exec-json": ("time-cap", "file-lines", "large-files", "citation-check", "citations-settled"),
    "swe-agent": ("time-cap",),
    "messages": ("time-cap",),
    "cursor": ("time-cap",),
    "amp-stream-json": ("time-cap",),
}


def formats() -> Iterator[str]:
    """A reader's entry is the first sentence of its docstring, and the paragraph that starts with `Limits:`."""
    by_reader: dict[str, list[Format]] = defaultdict(list)
    for each in CLIENT_FORMATS:
        by_reader[each.reader_module].append(each)
    for module, group in by_reader.items():
        summary, *rest = paragraphs(group[0].reader().__doc__)
        limits = [paragraph.removeprefix(LIMITS) for paragraph in rest if paragraph.startswith(LIMITS)]
        if not limits:
            raise SystemExit(f"the docstring of the reader {module} needs a paragraph that starts with `{LIMITS}`")
        yield f"\n### {code_list(each.name for each in group)}\n"
        yield summary.partition(". ")[0].removesuffix(".") + ".\n"
        yield filled(limits[0])


def decided_rules() -> Iterator[str]:
    """The protocol's rules that a trace of each format can pass, with the bundled derived events and no others."""
    plan = make_plan()
    formats_by_rules: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for each in CLIENT_FORMATS:
        header = TraceStart(version=1, records=list(each.reader().RECORDS))
        run = Run(plan.checks, [])
        run.feed(Deriver().run([header]))
        passed = [rule for rule, result in run.finish()[0].items() if result.verdict == "pass"]
        decided = tuple(rule for rule in passed if rule not in LACKS_THE_FIELDS.get(each.name, ()))
        formats_by_rules[decided].append(each.name)
    most_first = sorted(formats_by_rules, key=len, reverse=True)
    rows = [(code_list(formats_by_rules[rules]), ", ".join(rules)) for rules in most_first]
    yield from table(["Formats", "Rules that can pass"], [("`native`", "all whose events it records"), *rows])
