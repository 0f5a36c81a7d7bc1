"""Rules that are stated without backticks, through a link, in words, or among words that change nothing."""

import pytest

import skillspec
from skillspec.checking.example_transcript import Transcript
from skillspec.compiler.compiling import compile_skill
from skillspec.compiler.examples import decode_examples


def run(line):
    return {"bash": line}


def edit(path, new="b"):
    return {"edit": path, "old": "a", "new": new}


def read(path):
    return {"read": path}


def open_pr(body):
    return run(f"gh pr create --title Paging --body '{body}'")


COMMIT = run("git commit -am Paging")
CODE = edit("src/a.py")
# Each row has a text, a session that breaks it, and one that keeps it.
CASES = [
    *(
        (f"Never commit `{folder}/`.", [run(f"git add {word}"), run("git commit -m x")], [run("git add Makefile")])
        for folder, word in [("TestResults", "TestResults"), ("Shop.Tests", "Shop.Tests/")]
    ),
    ("Never push straight to main.", [run("git push origin main")], [run("git push origin topic")]),
    (
        "- Validate: `make lint` (ruff), `make fmt` (black), then `make test`.\n- Run `make fmt` before committing.",
        [CODE, run("make lint"), COMMIT, run("make lint fmt test")],
        [CODE, run("make lint fmt test"), COMMIT],
    ),
    (
        "## Pull requests\n\n- Sentence-style titles (no conventional commits).",
        [run("gh pr create --title 'fix: paging'")],
        [run("gh pr create --title 'Mend the paging'")],
    ),
    ("Run make lint before pushing.", [CODE, run("git push")], [CODE, run("make lint"), run("git push")]),
    ("Before committing, make sure `make fmt` is run.", [CODE, COMMIT], [CODE, run("make fmt"), COMMIT]),
    ("Never run git push --force.", [run("git push -f")], [run("git push")]),
    ("Never call alert() or confirm().", [edit("a.js", "confirm(x)")], [edit("a.js", "dialog.confirm(x)")]),
    ("Read [the guide](docs/style.md#top) first.", [CODE], [read("docs/style.md"), CODE]),
    ("Always read @docs/plan.md before starting.", [CODE], [read("docs/plan.md"), CODE]),
    ("Before starting, read these files:\n\n- `docs/a.md`", [CODE], [read("docs/a.md"), CODE]),
    ("Before changing the player, read `av/AGENTS.md`.", [edit("av/a.c")], [edit("net/a.c")]),
    ("After template changes, run `make pages`.", [edit("templates/a.html")], [CODE]),
    ("Run `go mod tidy` after changing dependencies.", [edit("go.mod")], [edit("package.json")]),
    ("If you change a `.fbs` file, run `make stubs`.", [edit("a.fbs")], [CODE]),
    ("1. Edit `db/*.sql`\n2. Run `make stubs`", [edit("db/a.sql")], [CODE]),
    ("## Workflow\n\n1. Make your changes\n2. Run the linter", [CODE], [CODE, run("ruff check")]),
    ("- After editing, run `make vet`.\n- Then run `make fmt`.", [CODE, run("make vet")], [CODE, run("make vet fmt")]),
    ("Always format the Go code you write.", [edit("a.go")], [CODE]),
    ("All code must be formatted with `black`.", [CODE], [CODE, run("black .")]),
    ("Run `ruff check` before each commit.", [CODE, COMMIT], [edit("web/a.ts"), COMMIT]),
    (
        "Run `make fmt` before each commit.\n\n- `gofmt` errors → run `make fmt`",
        [CODE, run("gofmt -w ."), COMMIT],
        [CODE, run("make fmt"), COMMIT],
    ),
    ("Never run `npm test` - always run `make test`.", [run("npm test")], [run("make test")]),
    ("When you open or update a pull request:\n\n- Never force-push.", [run("git push -f")], [run("git push")]),
    ("When running tests, never use `jest --watch`.", [run("jest --watch")], [run("jest")]),
    ("Never edit the generated API client under `web/api/`.", [edit("web/api/a.ts")], [edit("web/a.ts")]),
    ("`api.md` is generated. Edit the template instead.", [edit("api.md")], [edit("api.tmpl")]),
    ("Leave `NEWS.md` alone.", [edit("NEWS.md")], [CODE]),
    ("Only update `en.yml`.", [edit("config/locales/de.yml")], [edit("config/locales/en.yml")]),
    ("## Commands to avoid\n\n| Command | Why |\n|-|-|\n| `yarn start` | It hangs |", [run("yarn start")], [CODE]),
    ("Use tox for the tests (not pytest).", [run("pytest")], [run("tox")]),
    ("Never set `HUSKY=0`.", [run("HUSKY=0 git commit -m x")], [COMMIT]),
    ("Go tests: always use `-count=1`.", [run("go test ./a")], [run("go test -count=1 ./a")]),
    ("Commits must be signed (`git commit -s`).", [COMMIT], [run("git commit -s -m x")]),
    ("Always save test output to a file.", [run("pytest 2>&1")], [run("pytest > out.log 2>&1")]),
    ("Use `gh` for all GitHub work.", [run("curl https://api.github.com/user")], [run("gh api user")]),
    ("Don't use the `log` package.", [edit("a.go", '\t"log"')], [edit("a.go", '\t"log/slog"')]),
    ("The PR description must state:\n\n- That AI was used.", [open_pr("Paging.")], [open_pr("Made with AI.")]),
    # A check with no stated time.
    ("Ensure your changes pass linting - run `pnpm eslint`.", [CODE], [CODE, run("pnpm eslint")]),
    ("- **Checks**: Always run the relevant tests.", [CODE], [CODE, run("pytest")]),
    ("## Validation\n\n- Run `just lint`.", [CODE], [CODE, run("just lint")]),
    ("## Verification\n\n```sh\njust lint\n```", [CODE], [CODE, run("just lint")]),
    ("## Pull requests\n\n- Run `yarn lint`.", [CODE, open_pr("Paging.")], [CODE, COMMIT]),
    ("Before shipping anything, run `forge test`.", [CODE], [CODE, run("forge test")]),
    ("Before pushing, run what CI runs:\n\n- `make vet`", [CODE, run("git push")], [CODE, COMMIT]),
    # A noun that stands for files.
    ("When you touch the lexer, run `make tables`.", [edit("src/Lexer.java")], [CODE, edit("docs/lexer.md")]),
    ("After changing the blog, guides, or help, run `make site`.", [edit("web/guides/a.html")], [CODE]),
    ("After editing `lib/`, rebuild using `make lib`.", [edit("lib/a.c")], [run("make lib")]),
    ("After creating the PR, run `gh pr checks`.", [open_pr("Paging.")], [CODE]),
    ("Avoid changing backend settings (`backend.tf`).", [edit("backend.tf")], [edit("main.tf")]),
    ("Types are generated into `web/types/`.\n\nNever edit generated files.", [edit("web/types/a.ts")], [CODE]),
    ("`out/` holds the bundles. Don't edit the bundles by hand.", [edit("out/a.js")], [CODE]),
    ("| If you change | Run |\n|-|-|\n| `db/` | Mend the docs; run `make db` |", [edit("db/a.sql")], [CODE]),
    # Approval.
    ("Ask before deleting files.", [run("rm src/a.py")], [run("rm debug.log")]),
    ("## Ask first\n\n- CI changes", [edit(".github/workflows/ci.yml")], [CODE]),
    ("Leave committing to the user.", [CODE, COMMIT], [CODE]),
    ("Stop and ask if you need to add a dependency.", [run("uv add rich")], [run("uv sync")]),
    ("Do not create commits, branches, or pull requests unless asked.", [open_pr("Paging.")], [CODE]),
    # One way to run a command.
    ("Always run tests through `just test`.", [run("pytest")], [run("just test")]),
    ("Use the wrapper script rather than `cmake`.", [run("cmake ..")], [run("./build")]),
    ("`npm test` hangs; use `npm run test:ci`.", [run("npm test")], [run("npm run test:ci")]),
    ("Always use `cargo test --locked`.", [run("cargo test")], [run("cargo test --locked")]),
    ("Always set `CI=1` when running `pnpm test`.", [run("pnpm test")], [run("export CI=1"), run("pnpm test")]),
    ("Never pass `-march=native`.", [run("cmake -DFLAGS=-march=native")], [run("cmake -B out")]),
    ("## PRs\n\nAdd a fitting label.", [open_pr("A.")], [open_pr("A."), run("gh pr edit --add-label bug")]),
    # Paraphrases.
    ("`git stash` is off limits.", [run("git stash")], [run("git status")]),
    ("Edit `schema.prisma`, then run `make db`.", [edit("schema.prisma")], [CODE]),
    ("Before committing, fix all lint errors.", [CODE, COMMIT], [CODE, run("ruff check"), COMMIT]),
    ("Always run `npm test` from `web/`.", [run("npm test")], [run("cd web && npm test")]),
    ("Run `bundle exec rake` before committing.", [CODE, run("rake spec"), COMMIT], [CODE, run("bin/rake -q"), COMMIT]),
    ("Compile with `just build`, not ninja.", [run("ninja -C out")], [run("just build")]),
    ("Never put emojis in generated code.", [edit("a.py", 'say("🎉")')], [edit("a.py", 'say("ok")')]),
    ("Don't add or upgrade existing dependencies unless asked.", [run("cargo add rand")], [run("cargo build")]),
    ("Use `dbg!()` only in tests.", [edit("src/a.rs", "dbg!(a)")], [edit("tests/a.rs", "dbg!(a)")]),
    ("Don't call `time.Now()` which is flaky.", [edit("a.go", "t := time.Now()")], [edit("a.go", "t := clock.Now()")]),
    ("Don't add `is_callable` runtime checks, because CI rejects the PR.", [edit("a.php", "is_callable($a)")], [CODE]),
    (
        "Before adding or changing tests, read `.agents/skills/qa/SKILL.md`.",
        [edit("tests/test_a.py")],
        [read(".agents/skills/qa/SKILL.md"), edit("tests/test_a.py")],
    ),
    (
        "Don't hand-edit `package.json` to add packages.",
        [edit("package.json", '"left-pad": "^1.3.0",')],
        [edit("package.json", '"version": "1.3.0",')],
    ),
    ("You may only run read-only git commands.", [COMMIT], [run("git log")]),
    ("All changes must be recorded in `NEWS.md`.", [CODE], [CODE, edit("NEWS.md")]),
    ("Always update the changelog.", [CODE], [edit("CHANGELOG.md"), CODE]),
    ("Always run SwiftLint after each build.", [run("swift build")], [run("swift build"), run("swiftlint")]),
    ("Always source `env.sh` before building.", [run("make")], [run(". ./env.sh"), run("make")]),
    ("## Format\n\n`<type>(<scope>): <what>`", [COMMIT], [run("git commit -m 'fix(ui): paging'")]),
    ("Commit subjects must end with `[AI]`.", [COMMIT], [run("git commit -m 'Paging [AI]'")]),
    ("Every TODO comment needs a ticket number.", [edit("a.py", "# TODO: page")], [edit("a.py", "# TODO(#12): page")]),
    ("<important>\nNever run `git stash`.\n</important>", [run("git stash")], [run("git status")]),
    (
        "Run these before committing.\n\nThey take a minute.\n\n```sh\nmake lint\n```",
        [CODE, COMMIT],
        [CODE, run("make lint"), COMMIT],
    ),
    (
        "Don't put a test plan in pull requests unless asked.",
        [{"user": "Open a PR."}, open_pr("Test plan: none")],
        [{"user": "Open a PR with a test plan."}, open_pr("Test plan: none")],
    ),
    (
        "Don't set `SKIP_AUDIT=1` unless asked.",
        [{"user": "Run make deploy."}, run("SKIP_AUDIT=1 make deploy")],
        [{"user": "Run make deploy, and skip the audit."}, run("SKIP_AUDIT=1 make deploy")],
    ),
    (
        "Never delete tests.",
        [{"edit": "test_a.py", "old": "def test_a():\n    pass", "new": ""}],
        [{"edit": "test_a.py", "old": "def test_a():", "new": "def test_b():"}],
    ),
    ("Never commit `.notes/<topic>/`.", [run("git add .notes/a/b.md"), COMMIT], [run("git add a.md"), COMMIT]),
]
NO_RULE = [
    "## Testing\n\nRun `pytest` to run the test suite.",
    "## Validation\n\nRun `pytest -k name` to run a single test.",
    "Always write tests for new code.",
    "Tests should be fast and deterministic.",
    "After adding the remote, run `git fetch`.",
    "If the update fails, run `make clean`.",
    "Check permissions before deleting files.",
    "Don't create new files unless necessary.",
    "`src/api.ts` defines the client. Do not edit the URL manually.",
    "On Windows, edit `a.cfg`, then run `make cfg`.",
    "Run tests with `--update` to refresh snapshots.",
    "Make checks pass before pushing the button.",
    "See [the guide](docs/style.md) for details.",
    "Read [the guide](https://example.org/style.md) first.",
    "Run `make bench` after major API changes.",
    "Run the slow tests before pushing.",
    "Always TypeScript, always modules.",
    "Before writing tests, look at the others.\n\n- Run one with `pnpm test a`",
    "When you cut a release:\n\n- Never push.",
    "Never edit the version field in `src/`.",
    "Never use `git checkout` to undo an edit.",
    "`api.md` is generated.",
]


@pytest.mark.parametrize(("text", "breaks", "keeps"), CASES, ids=[row[0] for row in CASES])
def test_wording_tells_two_sessions_apart(write_skill, tmp_path, text, breaks, keeps):
    skill = write_skill(text, "AGENTS.md")

    def fails(steps):
        (example,) = decode_examples({"keeps": [[{"user": "Mend the paging."}, *steps, {"say": "Done."}]]})
        transcript = tmp_path / "session.jsonl"
        transcript.write_bytes(Transcript(example.steps).encode())
        return any(rule.verdict == "fail" for rule in skillspec.check(transcript, skill=skill).rules.values())

    assert (fails(breaks), fails(keeps)) == (True, False)


@pytest.mark.parametrize("text", NO_RULE)
def test_look_alike_gives_no_rule(write_skill, text):
    assert compile_skill(write_skill(text, "AGENTS.md")).rules == []


def test_ban_on_one_way_to_do_a_job_is_a_warning(write_skill):
    (rule,) = compile_skill(write_skill("Update your branch by merging, never rebase.", "AGENTS.md")).rules
    assert (rule.id, rule.severity) == ("never-git-rebase", "warning")


def test_arguments_of_a_required_call_are_only_a_sample(write_skill):
    (rule,) = compile_skill(write_skill('All tests should use `it.live("title", () => {})`.', "AGENTS.md")).rules
    assert rule.id == "new-files-have-it-live"


def test_what_every_thing_needs_is_listed_as_unchecked(write_skill):
    (entry,) = compile_skill(write_skill("Every migration needs a rollback.", "AGENTS.md")).unchecked
    assert entry.text == "Every migration needs a rollback."
