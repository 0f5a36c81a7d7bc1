"""When a duty is due: before some step, at the end of the task, or after an edit of some files."""

from dataclasses import dataclass, replace
from typing import Final

from skillspec.compiler.prose.clauses import starts_with_order
from skillspec.compiler.prose.duties.cues import cue_named, read_cues
from skillspec.compiler.prose.duties.edited_files import read_files
from skillspec.compiler.prose.duties.lookups import says, says_only, starts
from skillspec.compiler.prose.scope import is_everyday
from skillspec.compiler.prose.vocabulary import Entry
from skillspec.compiler.prose.words import Match, Words, read_words

UNSEEN_CONDITION: Final = "holds only on a condition that a trace doesn't show"
LOOSE_ORDER: Final = "may put one step before the other, or only spare the agent a step"


@dataclass(frozen=True)
class Timing:
    rest: Words  # The clause without the words that say when.
    cues: tuple[Entry, ...] = ()  # The duty comes before each of these.
    prompts: tuple[Entry, ...] = ()  # It comes after these.
    follows_edit: bool = False
    paths: tuple[str, ...] = ()  # Only an edit of these files makes it due.
    is_creation: bool = False  # Only a new file makes it due.
    on_failure: bool = False  # Only a failed run makes it due.
    is_guess: bool = False
    doubt: str | None = None

    @property
    def is_stated(self) -> bool:
        return any((self.cues, self.prompts, self.follows_edit))

    def doubted(self, doubt: str) -> "Timing":
        """The first doubt stands."""
        return self if self.doubt else replace(self, doubt=doubt)

    def for_files(self, words: Words) -> "Timing":
        files = read_files(words)
        if files is None:
            return self.doubted(UNSEEN_CONDITION)
        return replace(self, paths=(*self.paths, *files.globs), is_guess=self.is_guess or files.is_guess)


def read_title(words: Words) -> Timing:
    """A heading or a label may name its timing, as "Definition of done" does."""
    title = words.find("timing.title")
    if title and says_only(title.before + title.after, "timing.title_filler"):
        return Timing(Words(), cues=(cue_named(title.entry["means"]),))
    return read_timing(words)


def read_timing(words: Words) -> Timing:
    words = _in_plain_order(_without_emphasis(words))
    timing = _read_refusal(words)
    if timing:
        return timing
    timing = Timing(words)
    for group, read in (("timing.moment", _moment), ("timing.before", _before), ("timing.after", _after)):
        # From the right, so that taking a phrase out moves none that is still to be read.
        for match in reversed(list(timing.rest.find_all(group))):
            timing = read(timing, replace(match, whole=timing.rest))
    return timing


def _without_emphasis(words: Words) -> Words:
    """In "before committing, especially when ...", the last part is no condition."""
    emphasis = words.find("timing.emphasis")
    if emphasis and emphasis.before.has("timing.before"):
        return emphasis.before
    return words


def _in_plain_order(words: Words) -> Words:
    """Turn "never skip X" into "run X", and "changes to Y need X" into "for changes to Y, run X"."""
    insisting = words.find("timing.insisting")
    if insisting:
        return insisting.before + read_words("you must") + insisting.after
    therefore = words.find("timing.therefore")
    if therefore and not says(therefore.before, "chores.condition", "chores.code", "timing.part_of_the_work"):
        return words[therefore.end - 1 :]
    skipping = words.trimmed().opening("timing.no_skipping")
    if skipping:
        return read_words("run") + skipping.after
    done = words.find("timing.was_run")
    if done and done.before.trimmed().opening("chores.code") and not done.after.trimmed():
        return read_words("run") + done.before + done.after
    ensured = words.find("timing.ensured_run")
    if ensured:
        return ensured.before + read_words("run") + Words(tuple(ensured.words.code())) + ensured.after
    demand = words.find("timing.demand")
    if demand and demand.before.opening("timing.new"):
        return _in_plain_order(read_words("adding") + words)
    if demand and demand.before.has("timing.edit") and not says(demand.before, "timing.after", "timing.negation"):
        changes = demand.before.without("timing.kinds_of_change")
        return read_words("for") + changes + read_words(f", {demand.entry['verb']}") + words[demand.end - 1 :]
    return words


def _moment(timing: Timing, match: Match) -> Timing:
    if "means" not in match.entry:
        cues, _ = read_cues(Words(tuple(match.words.code())))
        return replace(timing, rest=match.before + match.after, cues=(*cues, *timing.cues))
    timing = replace(timing, cues=(cue_named(match.entry["means"]), *timing.cues))
    if match.entry.get("is_whole"):
        return replace(timing, rest=match.before + match.after)
    return _with_object(timing, match.before, match.after)


def _before(timing: Timing, match: Match) -> Timing:
    cues, after = read_cues(match.after)
    is_in_a_compound = match.words.tokens[0].gap == "-"  # As in "look-before-edit".
    if is_in_a_compound:
        return timing
    if not cues:
        return _before_unknown_step(timing, match)
    return _with_object(replace(timing, cues=(*cues, *timing.cues)), match.before, after)


def _before_unknown_step(timing: Timing, match: Match) -> Timing:
    """However it is put, "before shipping your work" and "before you call it good" mean the end of the task."""
    phrase, after = _split_phrase(match.after)
    if phrase.code() or not phrase.has("timing.handing_over") or timing.rest.has("chores.read"):
        return timing
    if says(phrase, "timing.part_of_the_work", "timing.later_step"):
        return timing
    return replace(timing, rest=match.before + after, cues=(cue_named("finish"), *timing.cues), is_guess=True)


def _after(timing: Timing, match: Match) -> Timing:
    phrase, after = _split_phrase(match.after)
    # As in "after creating the PR".
    is_a_step = phrase.opening("timing.adding") and any("steps" in cue for cue in read_cues(phrase)[0])
    if phrase.has("timing.edit") and not is_a_step:
        is_creation = _is_creation(phrase)
        timing = replace(timing, rest=match.before + after, follows_edit=True, is_creation=is_creation)
        timing = timing.for_files(phrase)
        # In "`a` and, if you edit `x`, `b`", the condition may hold for only one of the commands.
        is_between_commands = match.before.code("command") and after.code("command")
        if is_between_commands or phrase.has("timing.loose_edit"):
            return replace(timing, is_guess=True)
        # "A new source file" may not mean a new test or a new fixture.
        return replace(timing, is_guess=True) if is_creation and not timing.paths else timing
    if not match.words.has("timing.only_after"):
        return timing
    cues, after = read_cues(match.after)
    # "After building, run `./app`" is only the next step of a recipe, unless the clause insists.
    kinds = ("steps", "check") if match.before.has("chores.required") else ("steps",)
    prompts = tuple(cue for cue in cues if not cue.keys().isdisjoint(kinds))
    if not prompts:
        return timing
    return _with_object(replace(timing, prompts=prompts, is_guess=True), match.before, after)


def _is_creation(phrase: Words) -> bool:
    """To add a field or a dependency is to edit a file, but a new rule or page most often has a file of its own."""
    if phrase.has("timing.creation"):
        return True
    verbs = [match.words for match in phrase.find_all("timing.edit")]
    if not all(verb.ending("timing.adding") for verb in verbs) or is_everyday(phrase):
        return False
    return not phrase.has("timing.contents") and not any("." in token.text for token in phrase.code())


def _with_object(timing: Timing, before: Words, after: Words) -> Timing:
    """What follows a cue says which work it is about, as in "before committing changes to `api/`"."""
    phrase, after = _split_phrase(after)
    timing, phrase = replace(timing, rest=before + after), phrase.without("chores.harmless")
    if any(cue.get("takes_files") for cue in timing.cues):
        phrase = read_words("edit") + phrase
    if read_files(phrase) is None and not _may_narrow(timing, phrase.without("timing.any_step")):
        return replace(timing, is_guess=True)
    return timing.for_files(phrase)


def _may_narrow(timing: Timing, phrase: Words) -> bool:
    """Unknown words after "before pushing" seldom choose among pushes, but after "before editing" they name files."""
    if phrase.code() or not all(cue.get("hands_in") or cue is cue_named("finish") for cue in timing.cues):
        return True
    if phrase[1:].has("chores.work"):
        return True  # As in "parser changes".
    return says(phrase, "timing.some_steps", "timing.some_edits", "timing.part_of_the_work", "chores.condition")


def _split_phrase(words: Words) -> tuple[Words, Words]:
    for at, token in enumerate(words):
        if words[at:].opening("timing.follower"):
            return words[:at], words[at:]
        if token.word == "," and not _continues_a_list(words[at + 1 :]):
            return words[:at], words[at:]
    return words, Words()


def _continues_a_list(words: Words) -> bool:
    if starts(words, "timing.after_comma", "timing.files"):
        return True
    return starts(words, "timing.list_item") and not starts_with_order(words)


def _read_refusal(words: Words) -> Timing | None:
    """Read "never commit without X", "push only after X" and "don't finish with failing tests"."""
    refusal = words.find("timing.refusal")
    if refusal is None:
        return None
    if not says_only(refusal.before, "grammar.alert", "grammar.addressee"):
        return _read_hinge(words, "timing.late_only")
    return _read_hinge(refusal.after, "timing.hinge" if refusal.words.has("timing.negation") else "timing.early_only")


def _read_hinge(action: Words, hinges: str) -> Timing | None:
    cues, after = read_cues(action)
    if action.opening("timing.leaving"):
        cues, after = (cue_named("finish"),), action[1:]
    hinge = after.find(hinges)
    if hinge is None or not cues:
        return None
    if hinge.entry.get("needs_failure") and not hinge.after.has("timing.failure"):
        return None
    rest = read_words("run") + hinge.after.without("timing.failure")
    timing = Timing(rest, cues, on_failure=hinge.entry.get("on_failure", False))
    if hinge.entry.get("is_loose"):
        timing = timing.doubted(LOOSE_ORDER)
    return timing.for_files(hinge.before.without("timing.any_step"))
