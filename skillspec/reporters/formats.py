"""The reporter for each value of `--format`. A small check is mostly start-up time, so each is imported on use."""

from typing import Final, Protocol

from skillspec.core.report import Report


class Reporter(Protocol):
    """A reporter writes a whole report as one text. Only the one for terminals heeds `colour`."""

    def __call__(self, report: Report, colour: bool) -> str: ...


def _text(report: Report, colour: bool) -> str:
    from skillspec.reporters.text import render

    return render(report, colour=colour)


def verbose_text(report: Report, colour: bool) -> str:
    from skillspec.reporters.text import render

    return render(report, colour=colour, verbose=True)


def _json(report: Report, colour: bool) -> str:
    from skillspec.core.json_text import to_json

    return to_json(report)


def _junit(report: Report, colour: bool) -> str:
    from skillspec.reporters.junit import render

    return render(report)


def _sarif(report: Report, colour: bool) -> str:
    from skillspec.reporters.sarif import render

    return render(report)


def _github(report: Report, colour: bool) -> str:
    from skillspec.reporters.github import render

    return render(report)


def _html(report: Report, colour: bool) -> str:
    from skillspec.reporters.html.page import render

    return render(report)


REPORTERS: Final[dict[str, Reporter]] = {
    "text": _text,
    "json": _json,
    "junit": _junit,
    "sarif": _sarif,
    "github": _github,
    "html": _html,
}
