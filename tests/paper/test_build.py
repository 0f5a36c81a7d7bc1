import os
import shutil
import sys

import pytest

from tests.paper.outcomes import checks, needs_latex, not_passed, places

RESULTS = "sections/results.tex"
NO_PDF = dict.fromkeys(["references", "references-defined", "clean-pdf"], "unknown")


@needs_latex
@pytest.mark.parametrize(
    ("text", "name", "others"),
    [
        (r"\nosuchmacro", "compiles", {"other-gates": "fail", **NO_PDF}),
        (r"\ref{nowhere}", "references-defined", {"other-gates": "fail"}),
        (r"\cite{nothing}", "references-defined", {"other-gates": "fail"}),
        (r"\noindent\rule{20cm}{1pt} :)\par", "clean-pdf", {}),
    ],
)
def test_a_planted_fault_fails_its_own_check(paper, text, name, others):
    paper.append(RESULTS, text)
    found = checks(paper)
    assert not_passed(found) == {name: "fail", **others}
    assert places(found[name]) == ["results.tex:13"]


@needs_latex
def test_a_broken_bibliography_fails_the_build(paper):
    paper.replace("refs.bib", "Bradley Efron},", "Bradley Efron}")
    assert places(checks(paper, "structure")["compiles"]) == ["refs.bib:15"]


@needs_latex
def test_include_a_bom_crlf_and_stale_files_build(paper):
    paper.replace("main.tex", r"\input{sections/results}", r"\include{sections/results}")
    paper.write("main.aux", r"\nosuchmacro")
    paper.write("main.bbl", r"\nosuchmacro")
    main = paper.folder / "main.tex"
    main.write_bytes(b"\xef\xbb\xbf" + main.read_bytes().replace(b"\n", b"\r\n"))
    assert not_passed(checks(paper, "structure", "figures")) == {}


@needs_latex
def test_the_shell_and_outside_files_are_off_whatever_the_environment_says(paper, tmp_path, monkeypatch):
    for name, value in {"shell_escape": "t", "openout_any": "a", "openout_any_pdflatex": "a"}.items():
        monkeypatch.setenv(name, value)
    paper.append(RESULTS, r"\errmessage{shell \the\pdfshellescape}")
    paper.append(RESULTS, rf"\immediate\openout5={tmp_path}/written.txt")
    messages = [fault.message for fault in checks(paper, "structure")["compiles"].faults]
    assert messages[0] == "shell 0."
    assert "I can't write on file" in messages[1]
    assert not (tmp_path / "written.txt").exists()


@needs_latex
def test_a_missing_package_is_unknown(paper):
    paper.replace("main.tex", r"\author{}", r"\usepackage{nosuchpackage}")
    check = checks(paper, "structure")["compiles"]
    assert (check.verdict, check.reason) == ("unknown", "`nosuchpackage.sty` is neither installed nor in the folder")


def test_without_latex_the_build_is_unknown(paper, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not_passed(checks(paper)) == {"compiles": "unknown", "other-gates": "unknown", **NO_PDF}


@pytest.fixture
def tool(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def install(name, script):
        (tmp_path / name).write_text(f"#!{shutil.which('sh')}\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


def test_biber_runs_when_latex_asks_for_it(paper, tool):
    tool("pdflatex", "touch main.bcf; echo 'Output written on main.pdf (1 page).' > main.log")
    tool("biber", 'echo "ERROR - called with $*" > main.blg; exit 2')
    assert [fault.message for fault in checks(paper, "structure")["compiles"].faults] == [
        "bibliography: called with --noconf ./main"
    ]


def test_a_timeout_ends_the_children_too(paper, tool, tmp_path):
    tool("pdflatex", f"(echo started; sleep 20; echo survived) > '{tmp_path}/pipe' & wait")
    os.mkfifo(tmp_path / "pipe")
    paper.append("paper.toml", "timeout = 1")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert "ran out of time" in checks(paper, "structure")["compiles"].reason
        os.set_blocking(pipe.fileno(), True)
        assert "survived" not in pipe.read()
