import pytest

from tests.paper.outcomes import checks, not_passed, places

RESULTS = "sections/results.tex"


@pytest.mark.parametrize(
    ("value", "printed", "verdict"),
    [
        ("2.675", "2.68", "pass"),
        ("2.675", "2.67", "pass"),
        ("2.6751", "2.67", "fail"),
        ("2.68", "2.70", "fail"),
        ("0.629", r"\textbf{62.9}\,\%", "pass"),
        ("62.9", r"62.9\%", "fail"),
        ("-4.1", "$-$4.1", "pass"),
        ("-4.1", "4.1", "fail"),
        ("12345", "12{,}345", "pass"),
        ("0.00123", r"1.2\times10^{-3}", "pass"),
        ("0.00126", "1.2e-3", "fail"),
        ("NaN", "0", "fail"),
        ("true", "1", "fail"),
        ("3", "three", "fail"),
        ("3", r"\href", "fail"),
    ],
)
def test_a_bound_number_is_within_half_a_unit(paper, value, printed, verdict):
    paper.write("results.json", f'{{"a_b": [{value}]}}')
    paper.append(RESULTS, rf"\result{{a_b.0}}{{{printed}}}")
    assert checks(paper, "claims")["bound-numbers"].verdict == verdict


def test_a_key_must_have_one_value(paper):
    paper.write("results/a.json", '{"n": 1}')
    paper.write("results/b.json", '{"n": 2}')
    paper.append(RESULTS, "\\result{n}{1}\n\\result{b:n}{2}\n\\result{m}{2}")
    assert places(checks(paper, "claims")["bound-numbers"]) == ["results.tex:13", "results.tex:15"]


@pytest.mark.parametrize(
    "text",
    [
        r"In 2019--2024, GPT-4 and ResNet-50 won 3 of the 3D tasks of the 1990s; see Section~4.2 and Eq.~(12).",
        r"\citep[p.~112]{a2020} \ref{eq:12.5} \url{https://ctan.org/a%20/12.5} arXiv:1706.03762, v1.2.3",
        r"\vspace{-1.5em}\includegraphics[scale=0.75]{a-12.png}\begin{minipage}[t]{0.48\linewidth}\end{minipage}",
        r"$x^{12} + 0.5$ and \(\alpha = 0.05\) and \begin{align*} y &= 12.5 \end{align*}",
        r"\begin{tabular}{*{12}{c}}\multicolumn{12}{c}{a}\\[1.5ex]\cmidrule(lr){2-12}\end{tabular}",
        "% 12.5 TODO \\input{gone}\n\\verb|12.5 %| \\begin{verbatim}\n12.5 TBD \\input{gone}\n\\end{verbatim}",
        r"\iffalse 12.5 \ifx\a\b \else \fi TODO \fi",
        r"\renewcommand{\arraystretch}{1.25}\newcommand{\todo}[1]{TODO: #1}",
        "\\endinput\n12.5",
        r"\InputIfFileExists{optional}{}{}",
    ],
)
def test_what_is_no_claim(paper, text):
    paper.append(RESULTS, text)
    assert not_passed(checks(paper, "claims")) == {}


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (r"Up 5\% to 92.5, on 1,200 cases.", ["5", "92.5", "1,200"]),
        (r"$0.91 \pm 0.02$ at $p < 0.01$", ["0.91", "0.02", "0.01"]),
        (r"It is 2.5x, or 3$\times$, as fast for \$40 or \$50.", ["2.5", "3", "40", "50"]),
        (r"\begin{tabular}{cc} a & \textbf{7} \end{tabular}", ["7"]),
        (r"\newcommand{\best}{92.5} We reach \best.", ["92.5"]),
        (r"\verb|%| 12.5 \\% 13.5", ["12.5"]),
        (r"$0.91\pm0.02$, $\sim92.5$ and $\geq 41.5$", ["0.91", "0.02", "92.5", "41.5"]),
        ("It needs 12.5GB for 45min.", ["12.5", "45"]),
        (r"\iffalse 1.5 \else 2.5 \fi", ["2.5"]),
    ],
)
def test_unmarked_numbers(paper, text, numbers):
    paper.append(RESULTS, text)
    assert [fault.message.split()[0] for fault in checks(paper, "claims")["unmarked-numbers"].faults] == numbers


@pytest.mark.parametrize("name", ["align*", "tikzpicture", "algorithmic"])
def test_a_placeholder_counts_outside_the_prose_too(paper, name):
    paper.append(RESULTS, rf"\begin{{{name}}} 12.5 TODO \end{{{name}}}")
    assert not_passed(checks(paper, "claims")) == {"placeholders": "fail"}


@pytest.mark.parametrize("call", [r"\InputIfFileExists{sections/more}{}{}", r"\inputfrom{sections/}{more}"])
def test_other_ways_to_input_a_file(paper, call):
    paper.write("sections/more.tex", "It takes 12.5 seconds.")
    paper.append(RESULTS, call)
    assert places(checks(paper, "claims")["unmarked-numbers"]) == ["more.tex:1"]


def test_the_title_and_used_macros_of_the_preamble_are_claims(paper):
    paper.replace("main.tex", r"\author{}", r"\newcommand{\best}{\result{share.mean}{0.9}}")
    paper.replace("main.tex", "How often", r"Groundbreaking \best:")
    assert not_passed(checks(paper, "claims")) == {"bound-numbers": "fail", "banned-phrases": "fail"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_encodings_and_line_endings_keep_the_line(paper, encoding, ending):
    paper.append(RESULTS, "Café: 12.5")
    for path in [*paper.folder.rglob("*.tex"), paper.folder / "paper.toml"]:
        path.write_bytes(path.read_text(encoding="utf-8").replace("\n", ending).encode(encoding))
    assert places(checks(paper, "claims")["unmarked-numbers"]) == ["results.tex:13"]


@pytest.mark.parametrize("number", ["3e-4", "$3e-4$", "1E+05", "2096"])
def test_a_power_of_ten_is_no_name_and_a_far_year_no_year(paper, number):
    paper.append(RESULTS, f"We measured {number} in all.")
    assert checks(paper, "claims")["unmarked-numbers"].verdict == "fail"


@pytest.mark.parametrize(
    "text",
    [
        r"Llama 3.1 70B, Qwen2.5-72B, Mixtral 8x7B and Pythia 410M; the 7B and 1.5B ones; 70M, 160M and 410M models.",
        r"Claude 3.5 Sonnet, a 175-billion-parameter LM, GPT-2 (124M), ViT-B/16, Python 3.11, RTX 4090, A100-80GB.",
        r"\begin{tabular}{lc} 7B & 5-shot \\ \addlinespace[2pt] 16-bit & pass@1 \end{tabular}",
        r"\shade{black!50} \colorlet{a}{red!12.5!white} \fcolorbox{gray!30}{blue!15}{a} \rowcolor[gray]{.95}",
        "\\tikz[scale=0.75]{\\draw (0.5,12);} \\begin{tcolorbox}[boxrule=0.5,\n opacityback=0.25]\\end{tcolorbox}",
        r"\begin{wrapfigure}[14]{r}{2.5in}\vskip -0.15in \looseness=-1 \end{wrapfigure} \hypersetup{a={0 0 0.5}}",
        r"\renewcommand{\arraystretch}{1.25} \renewcommand{\arraystretch}{1.15} \begin{spacing}{1.15}\end{spacing}",
        r"Sections 3.1, 3.2 and~4.12, \S3.4, § 5.1, Tab.~12, Def. 2.1 and Eqs.~(11)--(13).",
        r"On March 15, 2024 and 28 Sept 2023, at ICML'24, in 2019/20.",
    ],
)
def test_names_layout_places_and_dates_are_no_results(paper, text):
    paper.append(RESULTS, text)
    assert checks(paper, "claims")["unmarked-numbers"].faults == ()


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (r"It saw 1.5B tokens and 12M images, for \$3.5B.", ["1.5", "12", "3.5"]),
        (r"Llama 3.1 8B has BLEU 28.4, Gemma 71.25 and Claude 62.5\%.", ["28.4", "71.25", "62.5"]),
        (r"In Table 2, 92.5 is best, and in Tables 2 and 3, 45\% is; 12.5 in all.", ["92.5", "45", "12.5"]),
        (r"\cellcolor{gray!20}81.5 \textcolor{red!50}{62.5} \item[a] 13.5", ["81.5", "62.5", "13.5"]),
        (r"\begin{tblr}{colspec={X[2]c}} a & 7 \end{tblr}", ["7"]),
    ],
)
def test_results_beside_them_are_still_found(paper, text, numbers):
    paper.append(RESULTS, text)
    assert [fault.message.split()[0] for fault in checks(paper, "claims")["unmarked-numbers"].faults] == numbers


@pytest.mark.parametrize(
    ("text", "is_placeholder"),
    [
        (r"\url{https://github.com/username/repo}", True),
        (r"\href{https://www.example.com/code}{our code}", True),
        (r"\footnote{See https://github.com/your\_name/gain.}", True),
        (r"\texttt{github.com/<user>/gain}", True),
        (r"\url{TODO}", True),
        (r"\url{}", True),
        (r"\url{https://arxiv.org/abs/XXXX.XXXXX}", True),
        (r"\url{https://your-project.github.io}", True),
        (r"Code is at [link].", True),
        (r"\url{https://github.com/pytorch/examples} \url{https://anonymous.4open.science/r/gain-1F2E}", False),
        (r"\href{mailto:ada@cam.ac.uk}{Ada} \url{https://docs.gitlab.com/user/project} \url{\repository}", False),
        ("% \\url{https://example.com}\n\\iffalse \\url{TODO} \\fi \\verb|https://example.com|", False),
    ],
)
def test_a_placeholder_link(paper, text, is_placeholder):
    paper.append(RESULTS, text)
    assert places(checks(paper, "claims")["placeholders"]) == ["results.tex:13"] * is_placeholder


def test_a_paper_that_binds_no_number_does_not_pass(paper):
    paper.write("main.tex", r"\documentclass{article}\begin{document}We reach \given{92.5}.\end{document}")
    assert not_passed(checks(paper, "claims")) == {"bound-numbers": "unknown"}
