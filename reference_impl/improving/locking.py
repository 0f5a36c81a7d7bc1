"""What a candidate is judged by, fixed before the loop starts: the skill's rules, and the held-out tasks."""

import hashlib
import json
import os
from pathlib import Path
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from skillspec.compiler.compiling import compile_skill
from skillspec.compiler.locks import changes
from skillspec.compiler.markdown.skill import read_skill
from skillspec.compiler.quotes import find_quotes
from skillspec.compiler.skills import read_spec
from skillspec.core.errors import InputError
from skillspec.core.files import read_versioned, reading, replace_file
from skillspec.core.json_text import to_json
from skillspec.core.spec import Spec
from skillspec.reference_impl.improving.bench import BENCH_FILE, CHECK, TRAINING_FOLDER, Bench
from skillspec.reference_impl.keeping.named_files import protected_globs
from skillspec.reference_impl.keeping.versioned import CACHES
from skillspec.reference_impl.state.protected import glob_matcher
from skillspec.reference_impl.state.task import Task

RULES_LOCK: Final = "locked/rules.json"
HELD_OUT_LOCK: Final = "locked/held-out.json"


class HeldOutLock(Struct):
    """The orchestrator can't protect files outside the task's folder, but it can protect their digest."""

    version: int
    digest: str


def lock(bench: Bench, *, renews_rules: bool) -> Spec:
    """Rules that are locked stay so unless the user asks, since the skill may be a worker's half-made edit."""
    path = bench.home / RULES_LOCK
    spec = read_spec(path) if path.exists() and not renews_rules else _compile(bench.skill)
    _require_something_to_score(bench, spec)
    if lost := lost_rules(bench.skill, spec):
        raise InputError(f"{lost[0]}; mend it, or lock the rules as they now are with `--rules`", str(bench.skill))
    replace_file(path, to_json(spec).encode())
    replace_file(bench.home / HELD_OUT_LOCK, to_json(HeldOutLock(1, _held_out_digest(bench))).encode())
    return spec


def locked_spec(bench: Bench) -> Spec:
    """Raises InputError unless all is as it was locked."""
    if not all((bench.home / name).is_file() for name in (RULES_LOCK, HELD_OUT_LOCK)):
        raise InputError("nothing is locked yet; run `skillrun skill lock` on this folder", str(bench.home))
    pinned = read_versioned(bench.home / HELD_OUT_LOCK, HeldOutLock, "lock", 1)
    if pinned.digest != _held_out_digest(bench):
        cause = "the held-out tasks have changed; if you changed them, run `skillrun skill lock` on this folder"
        raise InputError(cause, str(bench.home))
    spec = read_spec(bench.home / RULES_LOCK)
    _require_something_to_score(bench, spec)
    return spec


def lost_rules(skill: Path, locked: Spec) -> list[str]:
    """How the skill falls short of its lock. It may add rules, which are not scored."""
    try:
        current = _compile(skill)
    except InputError as error:
        return [f"the skill doesn't compile: {error}"]
    ids = {rule.id for rule in locked.rules}
    rules = [rule for rule in current.rules if rule.id in ids]
    mappings = [each for each in current.events if each in locked.events]
    lost = list(changes(locked, replace(current, rules=rules, events=mappings)))
    # A rule in YAML still compiles when the sentence that tells the agent of it is gone.
    quoted = find_quotes(read_skill(skill), locked.rules)
    for rule in locked.rules:
        if rule.quote and rule.id not in quoted:
            lost.append(f'the words that {rule.id} quotes are gone: "{rule.quote}"')
    return lost


def require_protection(bench: Bench, task: Task) -> None:
    """Settings that would let a worker change its judge, or keep a loss, are refused."""
    if not task.settings.keeps_the_best or not task.limits.higher_is_better:
        raise InputError("a skill is improved with `revert` and `higher_is_better` both true", str(task.file))
    covers = glob_matcher(protected_globs(task, outputs=()))
    tasks = (path.relative_to(bench.home).as_posix() for path in _files_in(bench.home / TRAINING_FOLDER))
    own_files = (os.path.normpath(name) for name in bench.agent_files())
    for name in (BENCH_FILE, RULES_LOCK, HELD_OUT_LOCK, *own_files, *tasks):
        if not name.startswith("../") and not covers(name):
            raise InputError(f"a worker could change {name}; add it to `protect`", str(task.file))


def digest_of(*folders: Path) -> str:
    listing = []
    for folder in folders:
        for path in _files_in(folder):
            with reading(path), path.open("rb") as stream:
                content = hashlib.file_digest(stream, "sha256").hexdigest()
            listing.append((folder.name, path.relative_to(folder).as_posix(), content))
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and CACHES.isdisjoint(path.parts))


def _held_out_digest(bench: Bench) -> str:
    return digest_of(*(each.folder for each in bench.exercises if each.is_held_out))


def _compile(skill: Path) -> Spec:
    """The rules apply to the whole of a scratch folder, wherever in a repository the file happens to lie."""
    return replace(compile_skill(skill), covers=None)


def _require_something_to_score(bench: Bench, spec: Spec) -> None:
    unchecked = [each for each in bench.exercises if not each.has_check]
    if unchecked and not spec.rules:
        cause = f"the skill compiles to no rule and this task has no {CHECK}, so nothing could score it"
        raise InputError(cause, str(unchecked[0].folder))
