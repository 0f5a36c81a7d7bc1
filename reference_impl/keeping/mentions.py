"""The files that a script imports or mentions, found by reading it, and which of them look like part of the judge."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Final

_SCRIPTS: Final = frozenset({".py", ".sh", ".bash", ".r", ".jl", ".js", ".mjs", ".ts", ".rb", ".pl", ".mk", ""})
_MOST_READ_BYTES: Final = 1 << 20
_WORD: Final = re.compile(r"[\w./-]+")
_FILE_NAME: Final = re.compile(r".*\w\.[A-Za-z]\w*")

_JUDGING_CODE: Final = re.compile(
    r"\b(metrics?|eval|evals|evaluate|evaluation|evaluator|score|scorer|scoring|grade|grader|grading|judge"
    r"|prepare|bench|benchmark|harness)\b"
)
_JUDGING_DATA: Final = re.compile(r"\b(tests?|val|valid|validation|heldout|holdout|gold|labels?|truth|expected)\b")
_OUTPUT: Final = re.compile(
    r"\b(pred\w*|submissions?|results?|out|outputs?|logs?|cache|scores?|metrics?|loss|acc\w*)\b"
)


def is_script(name: str) -> bool:
    return Path(name).suffix.lower() in _SCRIPTS


def looks_like_a_judge(name: str) -> bool:
    """A script imports the work and its own helpers alike, so only a file's name tells them apart."""
    path = Path(name)
    if is_script(name):
        return bool(_JUDGING_CODE.search(_in_words(path.stem)))
    words = _in_words(name).replace("held out", "heldout").replace("hold out", "holdout")
    return bool(_JUDGING_DATA.search(words)) and not _OUTPUT.search(words)


def mentioned_by(folder: Path, script: str) -> list[str]:
    """Paths from the task's folder, which need not exist. A path that the script computes is not found."""
    path = folder / script
    if not is_script(script) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    if path.stat().st_size > _MOST_READ_BYTES:
        return []
    source, home = path.read_bytes(), os.path.dirname(script)
    if path.suffix != ".py":
        return _paths(folder, home, _WORD.findall(re.sub(r"(?m)^\s*#.*", "", source.decode(errors="replace"))))
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    modules = [file for node in nodes for file in _imported(node, home) if os.path.isfile(folder / file)]
    return [*modules, *_paths(folder, home, [word for text in texts for word in _WORD.findall(text)])]


def _in_words(name: str) -> str:
    return re.sub("[^a-z]+", " ", name.lower())


def _paths(folder: Path, home: str, words: list[str]) -> list[str]:
    """A file's name may be joined to any folder that the script mentions, as in `Path("data") / "test.csv"`."""
    words = list(dict.fromkeys(words))
    roots = list(dict.fromkeys(("", home)))
    nearby = [os.path.join(root, word) for root in roots for word in words if word.strip("./")]
    folders = [*roots, *(each for each in nearby if os.path.isdir(folder / each))]
    return [os.path.join(each, word) for word in filter(_FILE_NAME.fullmatch, words) for each in folders]


def _imported(node: ast.AST, home: str) -> Iterator[str]:
    roots = [home, "", "src"]
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        package = node.module or ""
        modules = [package, *(f"{package}.{alias.name}" for alias in node.names)]
        if node.level:
            roots = [os.path.join(home, *[".."] * (node.level - 1))]
    else:
        return
    for root in roots:
        for module in filter(None, modules):
            stem = os.path.join(root, *module.split("."))
            yield from (f"{stem}.py", f"{stem}/__init__.py")
