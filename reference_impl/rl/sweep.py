"""A run for each noise level, KL weight and seed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

import msgspec

from skillspec.core.files import replace_file
from skillspec.reference_impl.rl.plot import plot
from skillspec.reference_impl.rl.results import RESULT_FILE, Result, Row, read_result, table
from skillspec.reference_impl.rl.run import Run
from skillspec.reference_impl.rl.settings import Settings
from skillspec.reference_impl.rl.sizing import caps_of_earlier

_VARIED: Final = ("noise", "kl", "seed")


def sweep(template: Run, grid: Sequence[Settings]) -> list[Row]:
    """Finish what is missing. The rows are all the folder's, so that several commands can build up one sweep."""
    folder, earlier = template.folder, _finished(template)
    rows = {name: result.row() for name, result in earlier.items()}
    if earlier:  # Runs with other caps could not be compared with these.
        first = next(iter(earlier.values()))
        template = replace(template, caps=caps_of_earlier(first.caps, first.settings, template.task))
    template.cluster.wait()
    for number, settings in enumerate(grid, 1):
        say = partial(_labelled, template.say, f"[{number}/{len(grid)}] {_name(settings)}")
        run = replace(template, settings=settings, folder=folder / "runs" / _name(settings), say=say)
        rows[run.folder.name] = row = run.finish().row()
        say(f"held-out pass@1 {row['heldout_before']:.1%} -> {row['heldout_after']:.1%}")
        if template.cluster.leads:
            replace_file(folder / "results.jsonl", msgspec.json.Encoder().encode_lines(_in_order(rows)))
    if template.cluster.leads:
        replace_file(folder / "table.md", table(_in_order(rows)).encode())
        replace_file(folder / "plot.png", plot(_in_order(rows)))
    return _in_order(rows)


def _finished(template: Run) -> dict[str, Result]:
    results = {}
    for path in sorted(template.folder.glob(f"runs/*/{RESULT_FILE}")):
        result = read_result(path)
        template.settings.require_same(result.settings, str(path), apart_from=_VARIED)
        replace(template, settings=result.settings, folder=path.parent).finished()  # Raises if the prompts changed.
        results[path.parent.name] = result
    return results


def _name(settings: Settings) -> str:
    return f"noise{settings.noise}-kl{settings.kl}-seed{settings.seed}"


def _in_order(rows: dict[str, Row]) -> list[Row]:
    return sorted(rows.values(), key=lambda row: [row[name] for name in _VARIED])


def _labelled(say: Callable[[str], None], label: str, text: str) -> None:
    say(f"{label}: {text}")
