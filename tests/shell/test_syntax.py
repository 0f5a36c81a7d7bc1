import pytest

from skillspec.shell.parsing import parse


@pytest.mark.parametrize(
    ("line", "if_ok", "if_failed"),
    [
        ("pytest", True, False),
        ("cd x && pytest -q > log 2>&1", True, False),
        ("pytest && echo done", True, None),
        ("bash -c 'cd x; pytest'", True, False),
        ("pytest | tail", None, None),
        ("cd x && pytest 2>&1 | tail", None, None),
        ("pytest && ls 2>&1 | tail", True, None),
        ("set -o pipefail; pytest | tail", True, None),
        ("pytest || true", None, None),
        ("true || pytest", None, False),
        ("pytest; echo done", None, None),
        ("set -e\npytest\necho done", True, None),
        ("pytest &", None, None),
        ("! pytest", None, None),
        ("echo $(pytest)", None, None),
    ],
)
def test_what_the_status_of_a_line_says_of_a_command(line, if_ok, if_failed):
    (command,) = (each for each in parse(line).commands if each.program == "pytest")
    assert (command.ok(True), command.ok(False), command.ok(None)) == (if_ok, if_failed, None)


@pytest.mark.parametrize(
    ("line", "required"), [("a && b && c", {0, 1}), ("a; b && c", {1}), ("a || b && c", set()), ("a | b && c", {1})]
)
def test_what_must_succeed_for_a_command_to_run(line, required):
    assert parse(line).commands[-1].requires == required


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("echo a 'b c'", "a b c\n"),
        ("echo -e 'a\\nb'", "a\nb\n"),
        ('echo "{\\"a\\": \\"x $HOME\\"}"', '{"a": "x \ufff0"}\n'),
        ("printf '%s\\n' a b", "a\nb\n"),
        ("cat <<'EOF'\n$a\n  b\nEOF", "$a\n  b\n"),
        ("cat <<EOF\na $(date) \\$b\nEOF", "a \ufff0 $b\n"),
        ("echo a | tee f", "a\n"),
        ("seq 3", None),
    ],
)
def test_what_a_command_prints(line, text):
    assert parse(line).commands[-1].printed() == text


@pytest.mark.parametrize(
    "line", ["echo 'open", "(" * 5000 + "a" + ")" * 5000, "a " * 600_000], ids=["open", "deep", "long"]
)
def test_a_line_that_cannot_be_parsed_says_so(line):
    assert not parse(line).exact


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("bash run.sh -c ci.yaml", ["run.sh"]),
        ("sh -e run.sh -rc x", ["run.sh"]),
        ("flock lock pytest -c ci.ini", ["pytest"]),
        ("flock -w 5 lock -c 'pytest -q'", ["flock", "pytest"]),
        ("bash -Eeo pipefail -c pytest", ["bash", "pytest"]),
        ("bash -c -o errexit pytest", ["bash", "pytest"]),
        ("bash --rcfile rc +e -ic pytest", ["bash", "pytest"]),
        ("bash $FLAGS -c pytest", ["bash", "pytest"]),
        ("bash -o errexit <<EOF\npytest\nEOF", ["bash", "pytest"]),
        ("bash run.sh <<EOF\npytest\nEOF", ["run.sh"]),
    ],
)
def test_the_options_of_a_shell_end_at_its_first_operand(line, programs):
    assert [command.program for command in parse(line).commands] == programs


def test_a_shell_that_is_given_arguments_may_still_read_its_input():
    assert parse("bash -s -- x <<EOF\npytest\nEOF").commands[-1].program == "pytest"


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a; cd b", "a/b"),
        ("cd a; (cd b)", "a"),
        ("cd a; cd -", ""),
        ("cd a; cd b; cd -; cd -", "a/b"),
        ("pushd a; pushd b; cd c; popd", "a"),
        ("cd a; cd ~/b", "~/b"),
        ("cd -", "\ufff0"),
        ("popd", "\ufff0"),
    ],
)
def test_the_folder_that_a_command_runs_in(line, folder):
    assert parse(f"{line}; ls").commands[-1].folder == folder
