import pytest

from tests.paper.outcomes import checks, needs_latex, not_passed, places


def move(paper, *names):
    (paper.folder / "src/tex").mkdir(parents=True)
    for name in names:
        (paper.folder / name).rename(paper.folder / "src/tex" / name)


def beside_its_inputs(paper):
    move(paper, "main.tex", "sections", "refs.bib")


def inputs_from_the_top(paper):
    move(paper, "main.tex")


def inputs_through_parents(paper):
    paper.replace("main.tex", "{sections/", "{../../sections/")
    paper.replace("main.tex", "{refs}", "{../../refs}")
    move(paper, "main.tex")


@needs_latex
@pytest.mark.parametrize("layout", [beside_its_inputs, inputs_from_the_top, inputs_through_parents])
def test_a_main_file_in_a_subfolder_passes_every_gate(paper, layout):
    layout(paper)
    assert not_passed(checks(paper)) == {}


@needs_latex
def test_an_error_is_placed_in_a_file_above_the_main_one(paper):
    inputs_through_parents(paper)
    paper.append("sections/results.tex", r"\nosuchmacro")
    assert places(checks(paper, "structure")["compiles"]) == ["results.tex:13"]


@needs_latex
def test_no_path_leads_out_of_the_papers_folder(paper):
    (paper.folder.parent / "outside.tex").write_text("Text.")
    paper.replace("main.tex", r"\input{sections/results}", r"\input{../../../outside}")
    inputs_through_parents(paper)
    found = checks(paper, "structure", "claims")
    assert "pass" not in (found["compiles"].verdict, found["placeholders"].verdict)


@pytest.mark.parametrize("path", ["paper", "paper/src/tex/main.tex", "."])
def test_the_settings_are_found_from_the_folder_or_the_file(paper, cli, path):
    if path != ".":
        inputs_through_parents(paper)
    assert cli("paper", path, "--gate", "figures,claims")[0] == 0
