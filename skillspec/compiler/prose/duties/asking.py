"""Whether a clause asks the agent to do something, and when that is due if it doesn't say."""

from dataclasses import replace
from typing import Final

from skillspec.compiler.prose.clauses import read_parts
from skillspec.compiler.prose.duties.asides import says_it_must_pass, without_asides
from skillspec.compiler.prose.duties.commands import checks_in, commands_among
from skillspec.compiler.prose.duties.cues import cue_named
from skillspec.compiler.prose.duties.edited_files import files_in_words
from skillspec.compiler.prose.duties.lookups import says, says_only, starts, up_to
from skillspec.compiler.prose.duties.timing import Timing, read_timing
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.words import Words, read_words

_LONGEST_WORKFLOW: Final = 20  # In clauses.


def asks(instruction: Instruction, timing: Timing, is_in_a_list: bool) -> bool:
    """False if the rest of the clause describes the action, forbids it or allows it."""
    rest = timing.rest.trimmed()
    if instruction.parts.stance == "ban" and not instruction.words.has("grammar.stance"):
        return False  # It stands under "Never:".
    if not _has_a_fitting_verb(instruction, timing):
        return False
    if instruction.sentence.origin == "comment" and rest.has("chores.always_run"):
        return True
    parts = read_parts(rest[:1] + up_to(rest[1:], "chores.remark"))
    if parts.stance == "description":
        return _is_a_terse_order(instruction, without_asides(rest).without("chores.harmless"), is_in_a_list)
    if parts.stance not in ("duty", "order", "hedge"):
        return False
    if says_only(parts.subject, "chores.worker", "chores.filler"):
        return True
    return says(parts.subject, "chores.code", "chores.check") or rest.has("chores.pass_this")


def may_be_an_order(instruction: Instruction, timing: Timing) -> bool:
    """In "tidy the imports with `make fmt`", an unknown first word that has an object is taken for a verb."""
    said = without_asides(timing.rest.trimmed())
    if instruction.prose.is_skill or instruction.parts.stance != "description" or not timing.cues:
        return False
    if starts(said, "chores.subject") or says(said, "chores.described", "timing.negation"):
        return False
    if not said.has("chores.means") or said.tokens[0].word.endswith(("s", "ed", "ing")):
        return False
    return str(said[1:2]) in ("the", "your", "all", "up")


def of_its_subject(timing: Timing) -> Timing:
    """Read "all backend changes must pass X" as "pass X", for the files that the subject names."""
    parts = read_parts(timing.rest.trimmed())
    subject = parts.subject
    if parts.stance != "duty" or not subject.has("chores.work") or not says_it_must_pass(parts.body):
        return timing
    if says_only(subject, "chores.worker", "chores.filler") or says(subject, "chores.code", "chores.check"):
        return timing
    timing = replace(timing, rest=read_words("you must") + parts.body, is_guess=True)
    return timing.for_files(subject.without("chores.work", "chores.filler"))


def implied_timing(instruction: Instruction) -> Timing:
    """A check that is always to be run is due by the end, and one that must pass forbids ending on a failure."""
    words = instruction.words
    at_the_end = Timing(words, cues=(cue_named("finish"),), is_guess=True)
    if instruction.prose.is_skill:
        return Timing(words)
    if _forbids_skipping(words):
        return replace(at_the_end, rest=read_timing(words).rest)
    if instruction.commands:
        return at_the_end if _is_marked_as_required(instruction) else Timing(words)
    said = without_asides(words).trimmed()
    if said.has("chores.first") or (
        instruction.parts.stance == "duty" and says_only(said, "chores.study", "chores.filler")
    ):
        return Timing(words, cues=(cue_named("start work"),))
    passive = said.find("chores.must_be_checked")
    if passive and says_only(passive.before, "chores.work", "chores.filler", "timing.files"):
        order = read_words(f"run {passive.entry['check']}") + passive.after
        return replace(at_the_end, rest=order, paths=tuple(files_in_words(passive.before).globs))
    if said.has("chores.ensure_tests") or _vouches(words.trimmed()) or _is_a_step_of_the_workflow(instruction, said):
        return at_the_end
    if _is_a_check_always_run(said):
        return replace(at_the_end, paths=tuple(files_in_words(said).globs))
    if said.has("chores.must_pass"):
        return replace(at_the_end, on_failure=True)
    if _is_always_run(said) and not words.has("chores.contrast"):
        return at_the_end
    return Timing(words)


def _has_a_fitting_verb(instruction: Instruction, timing: Timing) -> bool:
    if timing.rest.has("chores.run"):
        return True
    # In a skill, a title or a warning sign too often reads like an order. After a command, so does an example.
    if instruction.prose.is_skill or timing.prompts:
        return timing.rest.has("chores.required")
    # "When editing, use `make dev`" says how to work.
    return bool(timing.cues) or not timing.rest.has("chores.use")


def _is_a_terse_order(instruction: Instruction, said: Words, is_in_a_list: bool) -> bool:
    """An item of a checklist, or a bare command, needs no verb."""
    if said.has("chores.described"):
        return False
    if instruction.commands:
        return not is_in_a_list or _introduces_checks(instruction)
    if instruction.sentence.origin in ("item", "row") and instruction.sentence.opens_block:
        return True
    if says_only(said, "chores.code", "chores.joint", "chores.required", "chores.filler"):
        return True
    return says_it_must_pass(said) and not is_in_a_list


def _introduces_checks(instruction: Instruction) -> bool:
    """Under a heading such as "Before committing", a later block may show how to mend a failure."""
    if instruction.sentence.origin in ("item", "heading") or instruction.words.has("chores.pointer"):
        return True
    heading = instruction.heading
    if heading is None or heading.blocks:
        return False
    return heading.index + 1 == instruction.index


def _is_marked_as_required(instruction: Instruction) -> bool:
    if instruction.sentence.origin != "comment":
        return False
    return all(map(instruction.words.has, ("chores.marked", "chores.check")))


def _forbids_skipping(words: Words) -> bool:
    """As in "don't forget to run `make fmt`". A ban on skipping the tests may be about marking them as skipped."""
    skipping = words.trimmed().opening("timing.no_skipping")
    if skipping is None or not says_only(skipping.after, "chores.code", "chores.joint"):
        return False
    return any(checks_in(token.text) for token in commands_among(skipping.after))


def _vouches(said: Words) -> bool:
    """As in "verify your changes with `make check`"."""
    order = said.opening("chores.vouching") or said.ending("chores.to_vouch")
    return order is not None and says_only(
        order.before + order.after, "chores.joint", "chores.code", "chores.run", "chores.filler"
    )


def _is_a_step_of_the_workflow(instruction: Instruction, said: Words) -> bool:
    """An item such as "Run the tests" is due if an item before it makes the change."""
    lead_in = instruction.lead_in
    if lead_in is None or instruction.sentence.origin != "item" or not said.opening("chores.run"):
        return False
    if not says_only(said, "chores.run", "chores.check", "chores.code", "chores.joint", "chores.filler"):
        return False
    if not all(checks_in(token.text) for token in said.code()):
        return False
    earlier = [item for item in lead_in.items[:_LONGEST_WORKFLOW] if item.index < instruction.index]
    return any(item.words.trimmed().opening("chores.making_the_change") for item in earlier)


def _is_a_check_always_run(said: Words) -> bool:
    """As in "always run the relevant tests"."""
    always = said.find("chores.always")
    if always is None or not says_only(always.before, "chores.word_label", "chores.filler"):
        return False
    if not always.after.without("timing.files").has("chores.check"):
        return False
    groups = ("chores.run", "chores.check", "chores.check_joint", "chores.own_code", "chores.filler", "timing.files")
    return says_only(always.after, *groups)


def _is_always_run(said: Words) -> bool:
    always, commands = said.find("chores.always_check"), commands_among(said)
    if always is None or not commands:
        return False
    if not all(checks_in(token.text) for token in commands):
        return False
    # With more words, "always run" says how or where the command is run, and not that it must be.
    if said.has("chores.always_run"):
        return says_only(always.after, "chores.joint", "chores.code")
    return said.tokens[-1].is_code
