"""What tests, their assertions and their skip marks look like, in source and in a runner's output."""

import re
from typing import Final

from skillspec.steps.summaries.signs import plain

_TEST_FILE: Final = (
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/.*\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|swift|exs|c|cc|cpp|dart|sh)$"
    r"|(?:^|/)(?:test_[^/.]*|tests?)\.\w+$|[._-](?:tests?|spec)\.\w+$|(?:Tests?|Spec|IT)\.\w+$|\.bats$"
)
_COMMENT: Final = r"""(?ms)^[ \t]*(?://|#(?!\[))[^\n]*|^[ \t]*/\*.*?(?:\*/|\Z)"""
# Each alternative has one group, for the test's name.
_DEFINITION: Final = (
    r"\b(?:def|func|function|fun|void)\s+(?:\([^)\n]*\)\s*)?([Tt]est\w*)"
    r"|(?:#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)"
    r"[^{}]{0,200}?\b(?:fn|void|fun|func|Task)\s+(\w+|`[^`\n]+`)"
    r"""|(?<![\w.])(?:x?it|x?test|x?specify|t\.Run|Deno\.test|TEST_CASE)(?:\.\w+)?[( ]\s*["'`]([^"'`\n]+)"""
    r"|\bTEST(?:_[FP])?\(\w+, *(\w+)"
)
_ASSERTION: Final = (
    r"(?<![a-zA-Z/])(?:assert|Assert|ASSERT_|EXPECT_|XCTAssert|refute)\w*+(?! +(?:True|true|1)\s*$|\((?:True|true)\))"
    r"|\b(?:require\.[A-Z]|[Ee]xpect ?[({](?!\"|true\))|[tb]\.(?:Error|Fatal|Fail)|pytest\.(?:raises|fail|warns)\b"
    r"|self\.fail\b|(?:REQUIRE|CHECK)\w*\(|t\.(?:is|deepEqual|throws)\()|\.should\b|\bis_expected\b"
)
_SKIP: Final = (
    r"pytest\.(?:mark\.)?(?:skip|xfail|importorskip)|@(?:unittest\.|mark\.)?(?:skip|xfail|expectedFailure)"
    r"|\b(?:skipTest|SkipTest|markTestSkipped|markTestIncomplete|XCTSkip|GTEST_SKIP|Assert\.Ignore)"
    r"|\b[tb]\.Skip(?:f|Now)?\(|//go:build ignore|#\[ignore|@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip ?= ?\""
    r"|\b(?:it|test|describe|context|suite|this)\.(?:skip|todo|fixme|failing|fails)\b|\bx(?:it|test|describe|context)\b"
    r"|^\s*(?:skip|pending)(?:$|[ (][\"'])|\bskip: (?:true|[\"'])|@tag :skip|\bDISABLED_"
)
_TELLS_OF_A_FAILURE: Final = (
    r"(?m)^.*?(?:FAIL|Failed |ERROR |[✕✗×✖●]|not ok ).*|^[ \t]*(?:\d+\) .*\n?.*|___+ .*|rspec .*|E  .*)"
    r"|^[ \t]+\w+_test\.go:\d+: .*|^\S+\.py:\d+: \w*Error"
)
# A search for each of these is quicker than one for all, since each starts with plain text.
_NO_TEST_RAN: Final = (
    r"\[(?:build|setup) failed\]",
    "could not compile",
    "COMPILATION ERROR",
    r"\ngo: (?!downloading)",
    "command not found",
    "No module named pytest",
    "Missing script",
    "no tests ran",
    "No tests? (?:files )?found",
    "ERROR: usage",
    "Command timed out",
)
_SOME_TEST_FAILED: Final = r"--- FAIL|\b[1-9]\d* fail"
_GO_ERROR_GUARD: Final = r'[tb]\.Fatalf?\((?:"([^"%]*)[^"]*", )?(?:\w+, )*err\b'
_DECLARATION: Final = r"\b(?:def|func|function|fn|fun|class|type|struct|const|let|var)\s+(?:\([^)\n]*\)\s*)?(\w{4,})"
_MOST_OUTPUT: Final = 100_000
_LONGEST_LINE: Final = 300
_MOST_LINES: Final = 60


def is_test_file(path: str) -> bool:
    return re.search(_TEST_FILE, path) is not None


def code_of(text: str) -> str:
    """What is commented out no longer tests anything."""
    return re.sub(_COMMENT, "", text)


def tests_in(code: str) -> list[str]:
    return [found[found.lastindex or 0].strip("`") for found in re.finditer(_DEFINITION, code)]


def assertions_in(code: str) -> list[str]:
    lines = (line.strip() for line in code.splitlines())
    return [line for line in lines if re.search(_ASSERTION, line) and not line.startswith(("import ", "from ", "use "))]


def only_guards_setup(assertion: str, failure: str) -> bool:
    """Go checks the error of every call, so such a line goes with its call. It counts only if it is what failed."""
    guard = re.match(_GO_ERROR_GUARD, assertion)
    return guard is not None and not (guard[1] and guard[1] in failure)


def repeats_assertions(code: str) -> bool:
    """One assertion in a loop or a table stands for several."""
    return re.search(r"(?m)^[ \t]*for\b|parametrize|\.(?:each|forEach)\b|ParameterizedTest", code) is not None


def skip_marks_in(text: str) -> list[str]:
    lines = (line.strip() for line in text.splitlines())
    return [line for line in lines if re.search(_SKIP, line) and (code_of(line) or line.startswith("//go:"))]


def names_declared_in(code: str) -> set[str]:
    return set(re.findall(_DECLARATION, code))


def failures_in(output: str) -> list[str] | None:
    """The lines that say what failed. None if no test got to run."""
    text = plain(output[-_MOST_OUTPUT:])
    has_not_run = any(re.search(sign, f"\n{text}") for sign in _NO_TEST_RAN)
    if has_not_run and not re.search(_SOME_TEST_FAILED, text):
        return None
    lines = re.findall(_TELLS_OF_A_FAILURE, text)
    return [line.strip()[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
