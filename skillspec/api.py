"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from skillspec.checker import check_paths, check_trace, make_report
from skillspec.errors import InputError
from skillspec.plan import make_plan
from skillspec.readers.native import read_records
from skillspec.readers.traces import Trace
from skillspec.report import Report

StrPath = str | os.PathLike[str]


def check(
    trace: StrPath | Iterable[Mapping[str, Any]],
    *,
    skill: StrPath | Iterable[StrPath] | None = None,
    require: str | Iterable[str] = (),
) -> Report:
    """Check a trace, given as a path or as events, against a skill. The default is the bundled protocol.

    Raises InputError where `skillcheck` would exit with status 2.
    """
    skills = [skill] if isinstance(skill, str | os.PathLike) else skill or ()
    required = require.replace(",", " ").split() if isinstance(require, str) else list(require)
    plan = make_plan([Path(path) for path in skills], require=required)
    if not isinstance(trace, str | os.PathLike):
        return make_report(plan, [check_trace(Trace("<events>", "native", read_records(trace, "<events>")), plan)])
    report = check_paths([Path(trace)], plan)
    if not report.traces:
        raise InputError(report.errors[0].message)
    return report
