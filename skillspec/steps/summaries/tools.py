"""What test runners, linters and compilers print, and the task runners around them."""

import re
from functools import lru_cache
from typing import Final, Literal

from msgspec import Struct

from skillspec.shell.command import Command, operands_of, program_name

Kind = Literal["test", "lint", "build", "runner"]


class Tool(Struct, frozen=True, cache_hash=True):
    """Each pattern is a regex for the start of a line."""

    commands: str  # Commas separate them.
    kind: Kind
    passed: str = ""  # This is the summary of a run that passed.
    failed: str = ""  # This is the summary of a run that failed. Of several summaries, the last is the tool's own.
    trouble: str = ""  # It shows a failure, unless a summary that passed follows. A test may have printed it.
    fatal: str = ""  # It shows a failure, whatever follows.
    closing: str = ""  # It stands in for `passed` where a filter has dropped that.
    started: str = ""  # A summary is still to come.
    samples: tuple[str, ...] = ()  # A filter that drops one of these lines may hide a failure.
    has_parts: bool = False  # It prints a summary for each package.
    is_quiet: bool = False  # It may print nothing when it passes, and always prints something when it fails.
    uses_stderr: bool = False


_SOME: Final = r"[1-9]\d*"
_SECONDS: Final = r" in \d[\d.]* ?s(?:econds)?\b"
_PYTEST_FINE: Final = r"\d+ (?:passed|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed)"
_PYTEST_COUNT: Final = r"\d+ [a-z ]{1,20}"
_GO_ERROR: Final = (
    r"(?:vet: )?\S+\.go:\d+:\d+: (?!.* \(\w+\)$)"  # golangci-lint ends such a line with the linter's name.
    r"|go: (?!downloading|finding|found|warning|added|upgraded|creating|to add)"
    r"|no Go files in |stat \S+: |pattern \S+: |package \S+ is not in "
)
_RUST_ERROR: Final = r"error(?:\[E\d+\])?: "

TOOLS: Final = (
    Tool(
        "pytest, py.test",
        "test",
        passed=rf"(?:=+ )?(?!\d+ (?:deselected|warnings?)(?:, \d+ warnings?)? in)(?:{_PYTEST_FINE}(?:, )?)+{_SECONDS}",
        failed=rf"(?:=+ )?(?:(?:{_PYTEST_COUNT}, )*{_SOME} (?:failed|errors?)(?:, {_PYTEST_COUNT})*|no tests ran)"
        + _SECONDS,
        trouble=r"(?:FAILED|ERROR) \S+\.py\b|\S+\.py::\S+ (?:FAILED|ERROR)\b|=+ (?:FAILURES|ERRORS) =|INTERNALERROR>"
        r"|ERROR: (?:usage|file or directory not found|not found)|\S+: No module named pytest"
        r"|ImportError while loading conftest|(?:\S+\.py )?[.sxX]*F[.sxXFE]* +\[ *\d+%\]",
        fatal=r"FAIL Required test coverage|!+ (?:KeyboardInterrupt|Interrupted: )",
        started=r"=+ test session starts",
        samples=("1 failed, 1 passed in 0.10s",),
    ),
    Tool(
        "unittest, manage.py test",
        "test",
        passed=r"(?<=\ds\n\n)OK\b|OK \((?:skipped|expected failures)=|(?<=\A\n)OK$",
        failed=r"FAILED \((?:failures|errors|unexpected successes)=|NO TESTS RAN",
        trouble=r"(?:FAIL|ERROR): \w+ \([\w.]+\)",
        samples=("FAILED (failures=1)",),
        uses_stderr=True,
    ),
    Tool(
        "go test",
        "test",
        passed=r"ok\s+\S+\s+(?:\d[\d.]*s|\(cached\))",
        fatal=r"FAIL\s+\S+\s+(?:\d[\d.]*s|\[\w+ failed\])",
        trouble=rf"FAIL$| *--- FAIL: |panic: |{_GO_ERROR}",
        closing=r"PASS$",
        started=r"=== RUN ",
        samples=("FAIL", "FAIL\tpackage\t0.1s"),
        has_parts=True,
    ),
    Tool(
        "gotestsum",
        "test",
        passed=rf"DONE \d+ tests?(?:, \d+ skipped)?{_SECONDS}",
        failed=r"DONE \d+ tests?(?:, \d+ skipped)?, \d+ (?:failure|error)",
        samples=("DONE 2 tests, 1 failure in 0.1s",),
    ),
    Tool("go build, go install", "build", trouble=_GO_ERROR, is_quiet=True, uses_stderr=True),
    Tool("go vet", "lint", trouble=_GO_ERROR, is_quiet=True, uses_stderr=True),
    Tool(
        "golangci-lint run",
        "lint",
        passed=r"0 issues\.$",
        failed=rf"{_SOME} issues:$",
        trouble=rf"\S+\.go:\d+(?::\d+)?: .* \(\w+\)$|\* \w+: {_SOME}$",
        fatal=r"level=error |Error: can't load config",
        is_quiet=True,
    ),
    Tool(
        "cargo test, cargo t",
        "test",
        passed=r"test result: ok\. \d+ passed",
        fatal=r"test result: FAILED\. \d+ passed|error: (?:(?:doc)?test failed|could not compile|\d+ targets? failed)",
        trouble=rf"test \S+ \.\.\. FAILED|{_RUST_ERROR}",
        started=r"running \d+ tests?$",
        samples=("test result: FAILED. 1 passed; 1 failed; 0 ignored",),
        has_parts=True,
    ),
    Tool(
        "cargo nextest",
        "test",
        passed=r" *Summary \[[^\]]+\] \d+ tests? run: \d+ passed(?: \([^)]+\))?(?:, \d+ skipped)?$",
        failed=rf" *Summary \[[^\]]+\] .* {_SOME} (?:failed|timed out|exec failed)",
        trouble=rf" +FAIL \[ *\d|{_RUST_ERROR}",
        samples=("     Summary [   0.1s] 2 tests run: 1 passed, 1 failed, 0 skipped",),
        uses_stderr=True,
    ),
    Tool(
        "cargo build, cargo b, cargo check, cargo c, cargo clippy",
        "build",
        passed=r" *Finished .*target\(s\) in ",
        failed=r"error: could not compile",
        trouble=_RUST_ERROR,
        is_quiet=True,
        uses_stderr=True,
    ),
    Tool(
        "jest, react-scripts test",
        "test",
        passed=r"Test Suites: +(?:\d+ skipped, )?\d+ passed",
        failed=rf"Test Suites: +{_SOME} failed",
        trouble=rf"Tests: +{_SOME} failed| ?FAIL +\S+\.[cm]?[jt]sx?\b|No tests found, exiting with code 1",
        fatal=r"Jest: .*coverage threshold",
        uses_stderr=True,
    ),
    Tool(
        "vitest",
        "test",
        passed=r" *Test Files +\d+ passed",
        failed=rf" *Test Files +{_SOME} failed",
        trouble=rf" *Tests +{_SOME} failed| FAIL +\S+\.[cm]?[jt]sx?\b| *Errors +{_SOME} error"
        r"|No test files found.* 1$",
        fatal=r"ERROR: Coverage for ",
    ),
    Tool(
        "mocha",
        "test",
        passed=r" *\d+ passing \(\d+\w+\)(?!\n(?: *\d+ pending\n)? *\d+ failing)",
        failed=rf" *{_SOME} failing$",
        samples=("  1 failing",),
    ),
    Tool("node --test", "test", passed=r"[#ℹ] fail 0\n[#ℹ] cancelled 0$", failed=rf"[#ℹ] (?:fail|cancelled) {_SOME}$"),
    Tool(
        "rspec",
        "test",
        passed=r"\d+ examples?, 0 failures(?:, \d+ pending)?$",
        failed=rf"\d+ examples?, (?:{_SOME} failures?|.* occurred outside of examples)",
        trouble=r"rspec '?\./\S+ # ",
        fatal=r"SimpleCov failed with exit ",
    ),
    Tool(
        "tox",
        "test",
        passed=r" *congratulations :\)",
        failed=r" *evaluation failed :\(",
        trouble=r" *[\w.-]+: FAIL code \d",
    ),
    Tool(
        "mvn, mvnw",
        "build",
        passed=r"(?:\[INFO\] )?BUILD SUCCESS$",
        failed=r"(?:\[\w+\] )?BUILD FAILURE$",
        trouble=r"\[ERROR\] (?:Failed to execute goal|COMPILATION ERROR|Tests run: |.*\[Help 1\])",
        is_quiet=True,
    ),
    Tool(
        "gradle, gradlew",
        "build",
        passed=r"BUILD SUCCESSFUL in ",
        failed=r"BUILD FAILED in ",
        trouble=r"FAILURE: Build (?:failed|completed with)|> Task \S+ FAILED",
        is_quiet=True,
        uses_stderr=True,
    ),
    Tool(
        "dotnet test",
        "test",
        passed=r" *Passed! +- Failed: +0,|Test Run Successful\.|Test summary: total: \d+, failed: 0,"
        r"|Test run summary: Passed!",
        fatal=rf" *Failed! +- Failed: |Test Run (?:Failed|Aborted)\.|Test summary: total: \d+, failed: {_SOME}"
        r"|Test run summary: (?:Failed!|Zero tests ran)|\S.*: error [A-Z]+\d+: ",
        samples=("Failed!  - Failed:     1, Passed:     1",),
        has_parts=True,
    ),
    Tool(
        "dotnet build",
        "build",
        passed=r"Build succeeded\b| +0 Error\(s\)",
        failed=rf"Build (?:FAILED|failed with)| +{_SOME} Error\(s\)",
        trouble=r"\S.*: error [A-Z]+\d+: ",
    ),
    Tool(
        "tsc, vue-tsc",
        "build",
        failed=rf"Found {_SOME} errors? in \S+(?: files?\.|:\d+| same file.*)$",
        trouble=r"(?:\S.*(?:\):| -) )?error TS\d+: ",
        is_quiet=True,
    ),
    Tool(
        "mypy",
        "lint",
        passed=r"Success: no issues found in \d+ source",
        failed=rf"Found {_SOME} errors? in \d+ files? \(",
        trouble=r"\S+\.pyi?:\d+(?::\d+)?: error: ",
    ),
    Tool(
        "ruff check",
        "lint",
        passed=r"All checks passed!|Found \d+ errors? \(\d+ fixed, 0 remaining\)",
        failed=rf"Found {_SOME} errors?(?:\.| \(\d+ fixed, {_SOME} remaining\)\.)$",
        trouble=r"\S+\.pyi?:\d+:\d+: [A-Z]+\d+ |\[\*\] \d+ fixable with|ruff failed",
        is_quiet=True,
    ),
    Tool(
        "ruff format",
        "lint",
        passed=r"\d+ files? (?:already formatted|reformatted|left unchanged)",
        failed=r"\d+ files? would be reformatted",
        fatal=r"Would reformat: |error: Failed to parse",
    ),
    Tool(
        "eslint",
        "lint",
        passed=r"✖ \d+ problems? \(0 errors",
        failed=rf"✖ \d+ problems? \({_SOME} error",
        trouble=r" +\d+:\d+ +error  ",
        fatal=r"ESLint found too many warnings|Oops! Something went wrong",
        samples=("ESLint found too many warnings (maximum: 0).",),
        is_quiet=True,
    ),
    # A runner passes on the output of the tools that its task runs, and adds a line of its own when one fails.
    Tool(
        "make, gmake",
        "runner",
        fatal=r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))",
        samples=("make: *** [Makefile:2: all] Error 1",),
        uses_stderr=True,
    ),
    Tool(
        "mise",
        "runner",
        fatal=r"(?:mise )?ERROR task failed|mise ERROR ",
        samples=("[task] ERROR task failed",),
        uses_stderr=True,
    ),
    Tool(
        "just, task, rake",
        "runner",
        fatal=r"error: (?:[Rr]ecipe `.*` failed|[Jj]ustfile does not contain)|task: Failed to run task|rake aborted!",
        samples=("error: Recipe `all` failed on line 2 with exit code 1",),
        uses_stderr=True,
    ),
    Tool(
        "npm, pnpm, yarn, bun, turbo, nx, poe, hatch, pdm",
        "runner",
        fatal=r"npm (?:ERR!|error) |\s*\[?(?:ELIFECYCLE|ERR_PNPM_\w+)[\s\]]|error Command failed with "
        r'|error: script ".*" exited with code| *ERROR +run failed',
        samples=("npm error code 1",),
        uses_stderr=True,
    ),
)

_BY_COMMAND: Final = {name: tool for tool in TOOLS for name in tool.commands.split(", ")}
_PROGRAMS: Final = frozenset(name.split()[0] for name in _BY_COMMAND)
_OPTIONS_WITH_VALUES: Final = "-C -f -j --filter -F --prefix --dir --cwd -w --workspace --manifest-path"
# A task's name says which kinds of tool it runs.
_TASKS: Final[dict[str, tuple[Kind, ...]]] = {
    r"\b(?:tests?|t|specs?|e2e|unit|integration|cov|coverage|jest|vitest|mocha|pytest)\b": ("test",),
    r"\b(?:lint|eslint|vet|clippy|typecheck|types?|tsc|mypy|ruff)\b": ("lint", "build"),
    r"\b(?:build|compile)\b": ("build",),
    r"^$|\b(?:all|check|ci|verify|validate|qa)\b": ("test", "lint", "build"),
    r"\b(?:fmt|format|clean|install|add|i)\b": (),
}
# Another task may run a linter only to report what it finds.
_OF_OTHER_TASKS: Final[tuple[Kind, ...]] = ("test", "build")


@lru_cache(maxsize=64)  # The summaries and each conduct rule ask in turn.
def tool_of(command: Command) -> Tool | None:
    if command.is_followed:
        return None
    for form in reversed(command.forms_anywhere):
        program = program_name(form[0])
        if program not in _PROGRAMS:
            continue
        operands = [word for word in operands_of(form[1:], _OPTIONS_WITH_VALUES) if not word.startswith("+")]
        for name in (" ".join((program, *operands[:1])), " ".join((program, *form[1:2])), program):
            tool = _BY_COMMAND.get(name)
            # In `pnpm exec prettier`, pnpm only launches a program that the table lacks.
            if tool and (tool.kind != "runner" or form is command.forms_anywhere[-1]):
                return None if command.only_asks() else tool
    return None


@lru_cache(maxsize=64)
def kinds_of_task(command: Command) -> tuple[Kind, ...]:
    """The kinds of tool that a runner's command may run."""
    words = command.forms_anywhere[-1][1:]
    own_words = words[: words.index("--")] if "--" in words else words
    task = " ".join(operands_of(own_words, _OPTIONS_WITH_VALUES)).replace("_", " ")
    named = [kinds for pattern, kinds in _TASKS.items() if re.search(pattern, task)]
    return tuple(kind for kinds in named for kind in kinds) if named else _OF_OTHER_TASKS
