"""Ways of working that many projects ask for in their own words, such as "save the output of tests to a file"."""

from collections.abc import Iterator

from skillspec.compiler.prose.duties.commands import checks_named
from skillspec.compiler.prose.duties.own_commands import ways_to_run
from skillspec.compiler.prose.frame import Draft
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.scope import is_everyday
from skillspec.compiler.prose.vocabulary import table


def read_habits(instruction: Instruction) -> Iterator[Draft]:
    habit = instruction.words.find("customs.habit") if _is_firm(instruction) else None
    if habit and not habit.before.has("messages.denial"):
        yield Draft(dict(habit.entry["rule"]), is_guess=True, name=habit.entry["name"], help=habit.entry["help"])


def read_leaving_main(instruction: Instruction) -> Iterator[Draft]:
    """In "if you are on main, create a branch", the trace shows the condition."""
    parts = instruction.parts
    if parts.stance not in ("duty", "order") or not parts.condition.opening("customs.on_main"):
        return
    if parts.body.opening("customs.branching") and not parts.exception:
        written = {"forbid": {"command": "git commit", "branch": ["main", "master"]}}
        name = "never git commit on main"
        yield Draft(written, is_guess=True, name=name, covers_condition=True, covers_context=True)


def read_saved_output(instruction: Instruction) -> Iterator[Draft]:
    parts = instruction.parts
    saving = parts.body.find("customs.saving_output") if parts.stance == "duty" else None
    if saving is None or not _is_firm(instruction):
        return
    named = checks_named(parts.condition + saving.words) & {"tests", "build"}
    is_general = is_everyday(parts.condition.without("chores.run", "chores.check")) and not parts.exception
    for check in table("chores.check"):
        if check["name"] not in named:
            continue
        # A build's usual targets include the tests, which this sentence is not about.
        ways = ways_to_run(check | {"targets": check["targets"][:1]}, instruction.prose)
        unsaved = [way | {"not": {"command": {"regex": table("customs.saved_output")}}} for way in ways]
        name = f"save the output of {check['name']}"
        yield Draft(
            {"forbid": unsaved}, name=name, is_guess=True, help="redirect it to a file", covers_condition=is_general
        )


def _is_firm(instruction: Instruction) -> bool:
    if instruction.prose.is_skill or instruction.sentence.origin not in ("paragraph", "item"):
        return False
    return instruction.parts.stance in ("duty", "order")
