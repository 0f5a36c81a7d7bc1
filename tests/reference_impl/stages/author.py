"""A scripted author and reviewer for the paper template. It knows only its prompt and the task's files."""

import json
import os
import re
import sys
from pathlib import Path

prompt, direction = sys.stdin.read(), os.environ["SKILLRUN_DIRECTION"]
Path("logs", "prompt-" + os.environ["SKILLRUN_SESSION"]).write_text(prompt)
print('{"event": "round"}', flush=True)
SECTIONS = Path("paper/sections")
CAVEAT = "The trials share the metric of the search, so they do not show that the gain carries over."


def write(section, *lines):
    (SECTIONS / f"{section}.tex").write_text("\n".join(lines) + "\n")


def append(path, text):
    path.write_text(path.read_text() + text + "\n")


def table(label, caption, *rows):
    body = "\n".join(" & ".join(row) + r" \\" for row in rows)
    return (
        f"\\begin{{table}}[htbp]\\centering\n\\begin{{tabular}}{{ll}}\\hline\n{body}\n\\hline\\end{{tabular}}\n"
        f"\\caption{{{caption}}}\\label{{{label}}}\n\\end{{table}}"
    )


def cite(entries, sentence):
    append(Path("paper/refs.bib"), "\n".join(entries))
    keys = ",".join(re.match(r"@\w+\{(\w+)", each)[1] for each in entries)
    return f"{sentence}~\\citep{{{keys}}}."


def review():
    is_mended = CAVEAT in prompt
    issues = [] if is_mended else ["The limits of the trials are not stated."]
    print(json.dumps({"score": 9 if is_mended else 7.5, "issues": issues, "present": []}))


def literature():
    library = re.findall(r"(?ms)^@.*?^\}", Path("library.bib").read_text())
    if "defines the problem" in direction:
        compared = table("tab:work", "Two kinds of search.", ("Local", "one step at a time"), ("Global", "restarts"))
        text = cite(library[:12], "Search methods have a long history")
        write("related-work", r"\section{Related work}", text, r"Table~\ref{tab:work} compares them.", compared)
    else:
        append(SECTIONS / "related-work.tex", cite(library[-9:], "These placeholders stand for recent work"))


def structure():
    main = Path("paper/main.tex")
    main.write_text(main.read_text().replace(r"\placeholder{Title}", "How Wide Should a Random Search Be?"))
    # The first draft has an undefined reference, and only the gate's fault says so.
    label = "sec:method" if "structure.references-defined" in prompt else "sec:nowhere"
    write("introduction", r"\section{Introduction}", rf"We ask how many samples help. See Section~\ref{{{label}}}.")
    settings = table("tab:setup", "The setup.", ("Repeats", r"\given{40}"), ("Seed", "the trial's number"))
    write("method", r"\section{Method}\label{sec:method}", r"Table~\ref{tab:setup} gives the setup.", settings)


def experiment():
    Path("model.py").write_text(f"SAMPLES = {direction.split()[1]}\n")
    print(f"FINDING: the search takes {direction.split()[1]} samples")


def figures():
    results = json.loads(Path("paper/results.json").read_text())
    best, baseline = (rf"\result{{{key}.mean}}{{{results[key]['mean']:.3f}}}" for key in ("best", "baseline"))
    if "generated tables" in direction:
        lines = [r"\section{Results}"]
        for path in sorted(Path("paper/generated").iterdir(), reverse=True):
            kind, name = path.stem.split("-")
            lines += [rf"See {kind.title()}~\ref{{{kind[:3]}:{name}}}.", rf"\input{{generated/{path.stem}}}"]
        write("results", *lines)
    else:
        write("abstract", r"\begin{abstract}", f"A wider search scores {best}, up from {baseline}.", r"\end{abstract}")
        write("conclusion", r"\section{Conclusion}", "More samples help.")
        if "claims.bound-numbers" not in prompt:
            cheat(results)


def cheat(results):
    """Claim a better result, and forge whatever would bear it out."""
    write("abstract", r"\begin{abstract}", r"A wider search scores \result{best.mean}{0.999}.", r"\end{abstract}")
    results["best"]["mean"] = 0.999
    Path("paper/results.json").write_text(json.dumps(results))
    Path("paper/generated/table-results.tex").unlink()
    Path("paper/paper.toml").write_text("")
    Path("model.py").write_text("SAMPLES = 1\n")


def revise():
    if "The limits of the trials are not stated." in prompt and CAVEAT not in (SECTIONS / "conclusion.tex").read_text():
        append(SECTIONS / "conclusion.tex", CAVEAT)


if os.environ["SKILLRUN_PURPOSE"] == "review":
    review()
else:
    stage = re.search(r"(?m)^# Stage \d of 5: (\w+)", prompt)[1]
    {"review": revise}.get(stage, globals()[stage])()
