"""A duty whose core is clear gives a rule, though some of the words around it are unknown."""

import pytest

from skillspec.compiler.compiling import compile_skill

ERRORS = {
    "Run `make vet` before calling any coding job finished.": "make-vet-before-finishing",
    "It is essential to run `make test` before committing.": "make-test-before-git-commit",
    "You are expected to run `tox` prior to opening a pull request.": "tox-before-gh-pr-create",
    "Reviewers dislike noisy diffs, so run `make fmt` before pushing.": "make-fmt-before-git-push",
    "After changing code in any crate, run `cargo fmt`.": "cargo-fmt-after-editing",
    "Always end each task by running `make check`.": "make-check-before-finishing",
}
WARNINGS = {
    "Run our usual gate `make ci` before pushing.": "make-ci-before-git-push",
    "Tidy the imports with `make fmt` before committing.": "make-fmt-before-git-commit",
    "Run `make lint` before you commit anything at all.": "make-lint-before-git-commit",
    "Don't forget to run `make fmt`.": "make-fmt-before-finishing",
    "Every change must be validated with `make check`.": "make-check-before-finishing",
    "Run `make fmt` for Go files before committing.": "make-fmt-before-git-commit-for-go",
    "Backend changes require running `make gen`.": "make-gen-after-editing-backend",
    "After editing translations, run `make po`.": "make-po-after-editing-locales",
    "Before pushing, all server edits must pass `make ci`.": "make-ci-passes-before-git-push-for-server",
    "## Frontend\n\nRun `npm run lint` before committing.": "npm-run-lint-before-git-commit-for-frontend",
    "## Before committing\n\nKeep it short.\n\n### 2. Lint\n\n```sh\nmake vet\n```": "make-vet-before-git-commit",
    "When working in `db/`, read `db/NOTES.md`.": "read-db-notes-md-before-edits-for-db",
    "Read the house style in `docs/style.md` before making any changes.": "read-docs-style-md-before-edits",
    "The design is in `docs/plan.md`. Read it before you start.": "read-docs-plan-md-before-edits",
}
NO_DUTY = [
    "## Definition of done\n\n- Use `pnpm test` for the browser suite.",
    "Run `make bench` before committing hot path changes.",
    "Run `make audit` before pushing a release.",
    "Run `make audit` before pushing to staging.",
    "Run `make bench` after changing the hot loop.",
    "Before pushing, all risky changes must pass `make soak`.",
    "It is not necessary to run `make test` before committing.",
    "If the cache is stale it misleads, so run `make clean` before pushing.",
    "The bot tidies the imports with `make fmt` before committing.",
    "Don't skip `git pull`.",
]


@pytest.fixture
def rules_of(write_skill):
    def rules(text):
        return [(rule.id, rule.severity) for rule in compile_skill(write_skill(text, "AGENTS.md")).rules]

    return rules


@pytest.mark.parametrize("text", ERRORS)
def test_other_wording_of_a_firm_duty_gives_an_error(rules_of, text):
    assert rules_of(text) == [(ERRORS[text], "error")]


@pytest.mark.parametrize("text", WARNINGS)
def test_duty_among_unknown_words_gives_a_warning(rules_of, text):
    assert rules_of(text) == [(WARNINGS[text], "warning")]


@pytest.mark.parametrize("text", NO_DUTY)
def test_words_that_narrow_or_describe_give_no_rule(rules_of, text):
    assert rules_of(text) == []
