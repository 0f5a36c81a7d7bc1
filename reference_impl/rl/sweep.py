"""A run for each noise level, KL weight and seed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final

import msgspec

from skillspec.core.files import replace_file
from skillspec.reference_impl.rl import checkpoint
from skillspec.reference_impl.rl.comparisons import COMPARISONS_FILE, as_json
from skillspec.reference_impl.rl.plot import plot
from skillspec.reference_impl.rl.results import RESULT_FILE, Result, Row, read_result
from skillspec.reference_impl.rl.run import CHECKPOINT_FILE, Run
from skillspec.reference_impl.rl.settings import Settings
from skillspec.reference_impl.rl.sizing import caps_of_earlier
from skillspec.reference_impl.rl.tables import tables

_VARIED: Final = ("noise", "kl", "seed")


def sweep(template: Run, grid: Sequence[Settings]) -> list[Row]:
    """Finish what is missing. The rows are all the folder's, so that several commands can build up one sweep."""
    folder, results = template.folder, _finished(template)
    if results:  # Runs with other caps could not be compared with these.
        first = next(iter(results.values()))
        template = replace(template, caps=caps_of_earlier(first.caps, first.settings, template.task))
    template.cluster.wait()
    for number, settings in enumerate(grid, 1):
        name = _name(settings)
        say = partial(_labelled, template.say, f"[{number}/{len(grid)}] {name}")
        # The runs of a seed begin with the same model and score it with the same draws, so once is enough.
        before = {result.settings.seed: result.before for result in results.values()}.get(settings.seed)
        run = replace(template, settings=settings, folder=folder / "runs" / name, say=say, before=before)
        results[name] = result = run.finish()
        say(f"held-out pass@1 {result.before.heldout:.1%} -> {result.after.heldout:.1%}")
        if template.cluster.leads:
            replace_file(folder / "results.jsonl", msgspec.json.Encoder().encode_lines(_rows(results)))
    rows = _rows(results)
    if template.cluster.leads:
        replace_file(folder / COMPARISONS_FILE, as_json(rows))
        replace_file(folder / "table.md", tables(rows).encode())
        replace_file(folder / "plot.png", plot(rows))
    return rows


def earlier_settings(folder: Path) -> Settings | None:
    """Those of a run in the sweep's folder, finished or not."""
    for path in sorted(folder.glob(f"runs/*/{RESULT_FILE}")):
        return read_result(path).settings
    for path in sorted(folder.glob(f"runs/*/{CHECKPOINT_FILE}")):
        progress, _ = checkpoint.read(path)
        return progress.settings
    return None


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


def _rows(results: dict[str, Result]) -> list[Row]:
    return sorted((result.row() for result in results.values()), key=lambda row: [row[name] for name in _VARIED])


def _labelled(say: Callable[[str], None], label: str, text: str) -> None:
    say(f"{label}: {text}")
