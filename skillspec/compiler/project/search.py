"""Search a project for its instruction files and skills. A folder that has not changed is not listed again."""

import os
import time
from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from typing import Final

import msgspec

from skillspec.compiler.project import places
from skillspec.compiler.project.ignoring import IgnoreFile, is_ignored
from skillspec.core.cache import Cache, entry_name
from skillspec.core.files import NEVER_SEARCHED, relative_path

# What lies in these was written for another project, or for a test.
_NOT_OURS: Final = frozenset(
    {*NEVER_SEARCHED, "vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty", "3rdparty"}
    | {"bower_components", "Pods", ".yarn", ".venv", ".tox", ".nox", ".cache", "testdata", "fixtures", "__fixtures__"}
)
_SIGNS_OF_ANOTHER_TREE: Final = frozenset({".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
# A change that follows another more closely than this may leave the same time. Some disks count in whole seconds.
_SETTLED_NS: Final = 50_000_000
_SECOND_NS: Final = 1_000_000_000


class _Listing(msgspec.Struct, array_like=True, gc=False):
    stamp: int | None = None  # None if the folder must be listed again.
    ignore_stamps: list[int] = []
    has_ignore_file: bool = False
    files: list[str] = []
    folders: list[str] = []
    left_out: list[str] = []


class _Visit(msgspec.Struct, frozen=True):
    folder: str  # It is relative to the root, and ends in a slash unless it is the root.
    ignore_files: tuple[IgnoreFile, ...]
    links: tuple[str, ...] = ()  # Where the links that led here point.


def find_instruction_files(start: Path = Path(), *, is_named: bool = False) -> list[Path]:
    """Every instruction file, skillspec.yaml and SKILL.md of the project that `start` is in, the shallowest first.

    The paths are relative to the working directory. A file and a link to it are both listed. With `is_named`, a
    folder is searched even if nothing shows that it is a project.
    """
    root = places.project_root(start)
    is_project = is_named or places.repository_of(root) is not None
    name = entry_name("folders", str(root), os.path.abspath(start), is_project)
    with closing(Cache("specs")) as cache:
        known = _decode(cache.load(name))
        search = _Search(root, Path(os.path.abspath(start)), known, is_project)
        files = search.run()
        if search.listings != known:
            cache.save(name, msgspec.json.encode(search.listings))
    return [Path(relative_path(root / file)) for file in files]


def _decode(data: bytes | None) -> dict[str, _Listing]:
    with suppress(ValueError):
        return msgspec.json.decode(data or b"{}", type=dict[str, _Listing])
    return {}


class _Search:
    def __init__(self, root: Path, start: Path, known: dict[str, _Listing], is_project: bool) -> None:
        self.listings: dict[str, _Listing] = {}
        self._root = os.path.join(root, "")
        self._way_to_start = f"{start.relative_to(root).as_posix()}/"
        self._known = known
        self._started = time.time_ns()
        self._is_project = is_project
        self._is_home = str(root) == os.path.realpath(os.path.expanduser("~"))

    def run(self) -> list[str]:
        files: list[str] = []
        queue = deque([_Visit("", self._with_ignore_file((), "", ".git/info/exclude"))])
        while queue:
            visit = queue.popleft()
            listing, ignore_files = self._listing(visit)
            files += [visit.folder + name for name in listing.files]
            for name in listing.folders:
                folder = f"{visit.folder}{name}/"
                links = self._links_to(folder, visit)
                if links is not None:
                    queue.append(_Visit(folder, ignore_files, links))
        return files

    def _links_to(self, folder: str, above: _Visit) -> tuple[str, ...] | None:
        """None if the folder is a link that the search has already come through."""
        path = self._root + folder[:-1]
        if not _is_a_clients(folder) or not os.path.islink(path):
            return above.links
        target = os.path.realpath(path)
        leads_up = (os.path.realpath(self._root + above.folder) + os.sep).startswith(os.path.join(target, ""))
        return None if leads_up or target in above.links else (*above.links, target)

    def _listing(self, visit: _Visit) -> tuple[_Listing, tuple[IgnoreFile, ...]]:
        folder, ignore_files = visit.folder, visit.ignore_files
        stamp = self._stamp(folder)
        listing = self._known.get(folder)
        is_unchanged = listing is not None and listing.stamp == stamp
        if listing is None or not is_unchanged or listing.has_ignore_file:
            ignore_files = self._with_ignore_file(ignore_files, folder, ".gitignore")
        ignore_stamps = [each.stamp for each in ignore_files]
        if listing is None or not is_unchanged or listing.ignore_stamps != ignore_stamps:
            listing = self._list_again(folder, ignore_files, listing or _Listing())
            listing.stamp = stamp if self._is_settled(stamp) else None
            listing.has_ignore_file = ignore_files is not visit.ignore_files
        # JSON can't hold a name that is not valid Unicode.
        if listing is self._known.get(folder) or _is_printable(folder, listing):
            self.listings[folder] = listing
        return listing, ignore_files

    def _list_again(self, folder: str, ignore_files: tuple[IgnoreFile, ...], earlier: _Listing) -> _Listing:
        files, below = self._list(folder)
        stamps = [each.stamp for each in ignore_files]
        # Most changes are to files, and importing the reader of patterns would slow a call of the hook.
        is_searched = {}
        if earlier.ignore_stamps == stamps:
            is_searched = dict.fromkeys(earlier.left_out, False) | dict.fromkeys(earlier.folders, True)
        for name in set(below) - is_searched.keys():
            is_searched[name] = self._is_searched(f"{folder}{name}/", name, ignore_files)
        return _Listing(
            ignore_stamps=[stamp if self._is_settled(stamp) else 0 for stamp in stamps],
            files=files,
            folders=[name for name in below if is_searched[name]],
            left_out=[name for name in below if not is_searched[name]],
        )

    def _is_settled(self, stamp: int) -> bool:
        wait = _SETTLED_NS if stamp % _SECOND_NS else 2 * _SECOND_NS
        return stamp + wait < self._started

    def _stamp(self, name: str) -> int:
        try:
            status = os.stat(self._root + name)
        except OSError:
            return 0
        return max(status.st_mtime_ns, status.st_ctime_ns)

    def _with_ignore_file(self, above: tuple[IgnoreFile, ...], folder: str, name: str) -> tuple[IgnoreFile, ...]:
        stamp = self._stamp(folder + name)
        return (*above, IgnoreFile(self._root + folder + name, folder, stamp)) if stamp else above

    def _list(self, folder: str) -> tuple[list[str], list[str]]:
        try:
            entries = sorted(os.scandir(self._root + folder), key=lambda entry: entry.name)
        except OSError:
            return [], []
        names = [entry.name for entry in entries]
        is_a_clients = _is_a_clients(folder)
        parents = folder.split("/")[:-1]
        skills = [name for name in names if name.lower() == "skill.md" and ("skills" in parents or not folder)]
        if skills and folder:
            return skills[:1], []  # The rest of the folder belongs to the skill.
        is_on_the_way = self._way_to_start.startswith(folder)
        if not is_on_the_way and not _SIGNS_OF_ANOTHER_TREE.isdisjoint(names):
            return [], []

        files = [name for name in names if self._is_wanted(folder, name, names)] + skills[:1]
        # Outside a repository, only instructions show that the folder is a project, and not a place full of them.
        is_project = self._is_project or bool(folder) or bool(files) or not places.CLIENT_FOLDERS.isdisjoint(names)
        if not is_project or (self._is_home and not folder):
            return files, []
        folders = []
        for entry in entries:
            follows_links = is_a_clients or entry.name in places.CLIENT_FOLDERS
            is_folder = os.path.isdir(entry.path) if follows_links else entry.is_dir(follow_symlinks=False)
            if is_folder:
                folders.append(entry.name)
        return files, folders

    def _is_wanted(self, folder: str, name: str, beside: list[str]) -> bool:
        if name in places.RULE_FILE_NAMES:
            return "skill.md" not in map(str.lower, beside)
        if name in places.NAMES:
            return True
        if not name.lower().endswith((".md", ".mdc")):
            return False
        path = Path(self._root + folder + name)
        if not folder:
            return places.is_instruction_file(path)  # Further down, `docs/agents.md` is more likely a page.
        return f"{path.parent.name}/{name}" in places.IN_CLIENT_FOLDERS or places.rule_folder_of(path) is not None

    def _is_searched(self, folder: str, name: str, ignore_files: tuple[IgnoreFile, ...]) -> bool:
        if self._way_to_start.startswith(folder):
            return True
        if name in _NOT_OURS and not folder.endswith(f"skills/{name}/"):
            return False
        # Personal instructions are often kept out of git, and the client reads them all the same.
        return _is_a_clients(folder) or not is_ignored(folder, ignore_files)


def _is_printable(folder: str, listing: _Listing) -> bool:
    return "".join([folder, *listing.files, *listing.folders, *listing.left_out]).isprintable()


def _is_a_clients(folder: str) -> bool:
    return "." in folder and not places.CLIENT_FOLDERS.isdisjoint(folder.split("/"))
