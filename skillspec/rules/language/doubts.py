"""Why the trace doesn't show whether a step counts."""

from collections.abc import Sequence

from msgspec import structs

from skillspec.steps.conditions import Searches
from skillspec.steps.matching import Matcher
from skillspec.steps.step import Step, Unrecorded


def why_in_doubt(step: Step, matchers: Sequence[Matcher]) -> str:
    clauses = [clause for matcher in matchers for clause in matcher.clauses if clause.is_about(step)]
    for field in (field for clause in clauses for field in clause.every_field()):
        if field.name not in ("ok", "lines") and field.value_in(step) is Unrecorded:
            return f"its `{field.name}` isn't recorded"
        if any(isinstance(part, Searches) and part.regex.timeouts for part in field.parts):
            return "a regex of the rule takes too long on it"
    if not step.is_certain and step.action is None:
        return "it may lie outside the project, or the part of it that the rule covers"
    if not step.is_certain or (step.path and step.path.with_contents):
        return "what the call does with the path is hidden"
    if step.ran is None:
        return "it may not have run"
    if _depends_on_the_root(step, matchers):
        return "without task_start.root, the path in the rule may start at another folder"
    return "its status, size or a variable is hidden"


def _depends_on_the_root(step: Step, matchers: Sequence[Matcher]) -> bool:
    if step.path is None or not step.path.is_exact:
        return False
    at_any_root = structs.replace(step, path=structs.replace(step.path, project=None))
    return any(matcher.matches(step) is None and matcher.matches(at_any_root) for matcher in matchers)
