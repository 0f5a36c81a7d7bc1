import pytest

from skillspec.core.globs import compile_glob


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("**/*.py", "a.py", True),
        ("**/*.py", "/x/y/a.py", True),
        ("*.py", "x/a.py", True),
        ("*.py", "a.pyc", False),
        ("src/*.py", "src/x/a.py", False),
        ("src/**", "src/x/a.py", True),
        ("src/", "/home/p/src/a.py", True),
        ("src/**", "lib/src/a.py", False),
        ("out/", "web/out/a.js", True),
        ("./out/", "web/out/a.js", False),
        ("./out/", "out/a.js", True),
        ("./Makefile", "lib/Makefile", False),
        ("./*.md", "a.md", True),
        ("/etc/*", "/x/etc/a", False),
        ("~/.ssh/*", "/home/me/.ssh/id", True),
        ("*.{js,ts}", "a.ts", True),
        ("v[0-9].txt", "v1.txt", True),
        ("app/[id]/*", "app/[id]/page.js", True),
    ],
)
def test_globs(glob, path, matches):
    assert bool(compile_glob(glob).fullmatch(path)) is matches
