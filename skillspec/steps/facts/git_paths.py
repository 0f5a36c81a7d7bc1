"""A command's `path`: its operands; or the files that `git add` stages, and that `git commit` commits."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Final

from msgspec.structs import replace

from skillspec.core.events import EvidenceGap, FileWrite
from skillspec.core.paths import is_absolute, is_inside
from skillspec.shell.arguments import Arguments, git_call
from skillspec.shell.command import UNKNOWN, Command, shown
from skillspec.shell.operands import path_operands
from skillspec.steps.facts import Locate
from skillspec.steps.facts.git_output import is_shown_whole, names_in_stat, own_output, status_entries
from skillspec.steps.facts.location import Place
from skillspec.steps.step import Step, Unrecorded

_MOST_FILES: Final = 2000
_MOST_TREES: Final = 16
_BRING_CHANGES: Final = ("stash", "merge", "cherry-pick", "revert", "apply", "am", "rebase", "pull")
_STAGE_THEIR_WORK: Final = ("merge", "cherry-pick", "revert", "pull")
_TOUCH_THE_TREE: Final = (
    *_BRING_CHANGES,
    "add",
    "commit",
    "status",
    "diff",
    "rm",
    "mv",
    "reset",
    "restore",
    "checkout",
)
_NAMES_A_FILE: Final = r".*\.[\w-]+|[A-Z_]+|[A-Z]\w*file"  # Such as LICENSE or Makefile, but not Sources.
_FOLDERS_WITH_A_DOT: Final = (".github", ".claude", ".vscode", ".changeset", ".cursor", ".config", ".circleci")


class _Tree:
    """What the trace shows of one working tree. A path that ends in a slash is files of that folder that it hides."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.changed: set[str] = set()  # These differ from the index.
        self.untracked: set[str] = set()
        self.staged: set[str] = set()
        self.folders: set[str] = set()  # The latest git command wrote these with a closing slash.
        self.knows_every_change = False

    def pick(self, pathspecs: list[str], *, is_tracked_only: bool) -> set[str]:
        """The files that these paths would stage."""
        candidates = self.changed - self.untracked if is_tracked_only else self.changed
        picked = set()
        for pathspec in pathspecs:
            picked |= _under(candidates, pathspec)
            if UNKNOWN in pathspec:
                picked.add(f"{self.top}/")
            elif self._names_a_file(pathspec):
                picked.add(pathspec)
            elif not self.knows_every_change:
                picked.add(pathspec if "*" in pathspec else f"{pathspec}/")
        return picked

    def _names_a_file(self, path: str) -> bool:
        name = posixpath.basename(path)
        if path == self.top or "*" in path or name in _FOLDERS_WITH_A_DOT or path in self.folders:
            return False
        return re.fullmatch(_NAMES_A_FILE, name) is not None and _under(self.changed, path) <= {path}

    def stage(self, paths: set[str]) -> None:
        self.staged |= paths
        self.changed -= paths
        if len(self.staged) > _MOST_FILES:
            self.staged = {f"{self.top}/"}

    def unstage(self, pathspecs: list[str]) -> None:
        for pathspec in pathspecs:
            paths = _under(self.staged, pathspec)
            self.staged -= paths
            self.changed |= paths


class CommandPaths:
    def __init__(self, locate: Locate) -> None:
        self._locate = locate
        self._trees: dict[str, _Tree] = {}

    def see(self, step: Step, is_watched: bool) -> None:
        event, command = step.event, step.command
        if isinstance(event, FileWrite):
            self._note_write(step, event)
        elif isinstance(event, EvidenceGap) and "file_write" in (event.events or ("file_write",)):
            for tree in self._trees.values():
                tree.knows_every_change = False
        if command is None:
            return
        place: Place = step.value("place")
        files = None
        if command.program == "git":
            files = self._follow(step, command, place)
        if not is_watched:
            return
        if files is None:
            step.set("path", partial(_located_operands, self._locate, command, place))
        else:
            step.set("path", partial(_located_files, self._locate, sorted(files), place.root))

    def _tree(self, place: Place) -> _Tree:
        if place.root not in self._trees:
            if len(self._trees) >= _MOST_TREES:
                self._trees.popitem()
            self._trees[place.root] = _Tree(place.root)
        return self._trees[place.root]

    def _note_write(self, step: Step, write: FileWrite) -> None:
        tree, path = self._tree(step.value("place")), step.value("start").path_of(write.path)
        holders = (each for each in self._trees.values() if _under({path}, each.top))
        tree = max(holders, key=lambda each: len(each.top), default=tree)
        is_unsure = shown(UNKNOWN) in path or "*" in path or not step.is_certain
        if is_unsure or len(tree.changed) >= _MOST_FILES:
            tree.knows_every_change = False
        elif step.action == "remove" or write.deleted:
            # Whether git will see a removal depends on whether it tracked the file.
            tree.knows_every_change &= path in tree.untracked
            tree.changed -= _under(tree.changed, path)
        elif "/.git/" not in f"/{path}":
            tree.changed.add(path)
            if write.created:
                tree.untracked.add(path)
        if posixpath.basename(path) == ".gitignore":
            for pattern in (write.added or write.content or "").split()[:_MOST_FILES]:
                ignored = {each for each in tree.changed if fnmatchcase(posixpath.basename(each), pattern.strip("/"))}
                tree.changed -= ignored
                tree.knows_every_change &= not ignored

    def _follow(self, step: Step, command: Command, place: Place) -> set[str] | None:
        """Follow the index, and return the files of an `add` or a `commit`."""
        subcommand, arguments = git_call(command)
        if subcommand not in _TOUCH_THE_TREE:
            return None
        tree = self._tree(place)
        words = [word for word in path_operands(command) if not word.startswith((":!", ":^", ":("))]
        named = [_pathspec(word, place) for word in words]
        tree.folders = {path for word, path in zip(words, named, strict=True) if word.endswith("/")}
        if subcommand == "commit":
            return _commit(step, tree, arguments, named)
        if subcommand == "add":
            return _add(step, tree, arguments, named, place)
        if subcommand in _STAGE_THEIR_WORK and _stops_before_its_commit(step, arguments):
            tree.staged.add(f"{tree.top}/")
        if step.command_ok is False:
            return None
        match subcommand:
            case "status":
                _read_status(step, tree, arguments, place)
            case "diff" if set(arguments.operands) <= {"HEAD"}:
                _read_diff(step, tree, arguments)
            case "rm" | "mv" if not arguments.has("--cached"):
                tree.stage(set(named))
            case "rm" | "reset":
                _take_out(tree, arguments, named)
            case "restore" if arguments.has("--staged", "-S"):
                _take_out(tree, arguments, named)
            case "restore" | "checkout":
                tree.changed -= {path for each in named for path in _under(tree.changed, each)} - tree.untracked
            case _ if subcommand in _BRING_CHANGES:
                tree.knows_every_change = False
        return None


def _stops_before_its_commit(step: Step, arguments: Arguments) -> bool:
    return arguments.has("--no-commit", "--squash") or "CONFLICT (" in (step.value("output") or "")


def _pathspec(word: str, place: Place) -> str:
    if word.startswith(":/"):
        return posixpath.normpath(f"{place.root}/{word[2:]}")
    return place.path_of(word)


def _under(paths: set[str], pathspec: str) -> set[str]:
    if pathspec == ".":
        return {path for path in paths if not is_absolute(path)}
    if "*" in pathspec:
        return {path for path in paths if fnmatchcase(path, pathspec)}
    return {path for path in paths if is_inside(f"{path}/", pathspec)}


def _add(step: Step, tree: _Tree, arguments: Arguments, named: list[str], place: Place) -> set[str]:
    if arguments.has("-n", "--dry-run"):
        return set()
    if arguments.has("-p", "--patch", "-i", "--interactive", "--pathspec-from-file"):
        named = named or [UNKNOWN]
    files = tree.pick(named or [tree.top], is_tracked_only=arguments.has("-u", "--update"))
    for word in arguments.operands:
        excluded = re.fullmatch(r":(?:[!^]|\(exclude\))(.+)", word)
        if excluded:
            files -= _under(files, place.path_of(excluded[1]))
    if step.command_ok is not False:
        tree.stage(files)
    return files


def _take_out(tree: _Tree, arguments: Arguments, named: list[str]) -> None:
    moves_the_branch = not named and not set(arguments.operands) <= {"HEAD"}
    if arguments.has("--soft"):
        tree.staged.add(f"{tree.top}/")
        return
    tree.unstage(named or [tree.top])
    if arguments.has("--hard"):
        tree.changed &= tree.untracked
    elif moves_the_branch:
        tree.knows_every_change = False


def _read_diff(step: Step, tree: _Tree, arguments: Arguments) -> None:
    names = names_in_stat(own_output(step, "diff", "show", "log", "pull"))
    listed = {posixpath.normpath(f"{tree.top}/{name}") for name in names}
    if arguments.has("--cached", "--staged"):
        tree.staged |= listed
    else:
        tree.changed |= listed


def _lists_every_change(status: Step, arguments: Arguments, output: str, is_short: bool) -> bool:
    is_narrowed = arguments.operands or arguments.has("-n", "-z") or "no" in arguments.values("--untracked-files")
    if is_narrowed or not is_shown_whole(status):
        return False
    if is_short:
        return bool(output) or status.value("output") == ""
    return re.search(r"(?m)^(?:On branch|HEAD detached) ", output) is not None


def _read_status(step: Step, tree: _Tree, arguments: Arguments, place: Place) -> None:
    output = own_output(step, "status")
    is_short = arguments.has("-s", "--short", "--porcelain")
    known = set(tree.changed)
    if _lists_every_change(step, arguments, output, is_short):
        tree.changed, tree.staged, tree.untracked = set(), set(), set()
        tree.knows_every_change = True
    base = tree.top if arguments.has("--porcelain") else place.folder
    entries = status_entries(output, is_short=is_short)
    tree.knows_every_change &= len(entries) <= _MOST_FILES
    for code, name in entries[:_MOST_FILES]:
        path = posixpath.normpath(f"{base}/{name}")
        paths = {f"{path}/", *_under(known, path)} if name.endswith("/") else {path}
        if code == "??":
            tree.untracked |= paths
        if code[0] not in " ?":
            tree.staged |= paths
        if code[1] != " ":
            tree.changed |= paths


def _commit(step: Step, tree: _Tree, arguments: Arguments, named: list[str]) -> set[str]:
    takes_all = arguments.has("-a", "--all")
    files = tree.pick([tree.top] if takes_all else named, is_tracked_only=takes_all)
    if not named or arguments.has("-i", "--include"):
        files |= tree.staged
    if not files and not arguments.has("--allow-empty") and not tree.knows_every_change:
        files = {f"{tree.top}/"}  # It commits what was staged before the trace.
    taken = set(files)
    output = own_output(step, "commit", "merge", "pull", "show", "log", "cherry-pick")
    modes = re.findall(r"(?m)^ (?:create|delete) mode \d+ (.+)$", output)[:_MOST_FILES]
    printed = {posixpath.normpath(f"{tree.top}/{name}") for name in modes}
    counts = re.findall(r"(?m)^\[.* [0-9a-f]{7,40}\] .*\n(?: (?:Date|Author): .*\n)? (\d+) files? changed", output)
    if counts and is_shown_whole(step) and not arguments.has("--amend"):
        files = _reconciled(files, printed, int(counts[0]), tree)
    if step.command_ok is not False and not arguments.has("--dry-run"):
        tree.staged -= taken
        tree.changed -= taken
        tree.untracked -= taken
    return files | printed


def _reconciled(files: set[str], printed: set[str], count: int, tree: _Tree) -> set[str]:
    """The commit's own count shows whether it holds more files than the trace does."""
    known = {path for path in files if not path.endswith("/") and "*" not in path} | printed
    if len(known) > count:
        known -= tree.untracked - printed  # A new file that the commit doesn't list was ignored.
    if len(known) >= count:
        return known
    if files - known:
        return files  # A folder or a wildcard among them may hold the rest.
    return {*files, f"{tree.top}/"}


def _located_files(locate: Locate, files: list[str], top: str) -> list[Any]:
    paths: list[Any] = []
    for path in files:
        if path == f"{top}/":
            paths.append(Unrecorded)
        elif path.endswith("/"):
            paths += [replace(locate(path), with_contents=True), replace(locate(f"{path}*"), is_exact=False)]
        else:
            paths.append(replace(locate(path), is_exact="*" not in path))
    return paths


def _located_operands(locate: Locate, command: Command, place: Place) -> list[Any]:
    paths: list[Any] = []
    for word in path_operands(command):
        path = place.path_of(word)
        if path.startswith(UNKNOWN):
            paths.append(Unrecorded)
        else:
            is_exact = not re.search(f"[*?{UNKNOWN}]", path)
            may_be_folder = not posixpath.splitext(word.rstrip("."))[1]
            paths.append(replace(locate(path), is_exact=is_exact, with_contents=may_be_folder))
    return paths
