"""`haast detect`: the changes in a source's columns, printed as they are found."""

import json
from contextlib import closing, suppress
from dataclasses import asdict

from haast.drift.features import Change, FeatureDrift
from haast.streams.stream import Stream

_VALUES_SHOWN = 3


def run(stream: Stream, delta: float | None, as_json: bool) -> bool:
    """Return whether it reached the end of the stream, which Ctrl-C can prevent."""
    detector = FeatureDrift() if delta is None else FeatureDrift(delta=delta)
    n_rows, n_changes, kept, finished = 0, 0, [], False
    with suppress(KeyboardInterrupt), closing(stream.blocks()) as blocks:
        for block in blocks:
            changes = detector.changes_in(block)
            n_rows, n_changes = n_rows + len(block), n_changes + len(changes)
            if as_json:
                kept += [asdict(change) | {"row": change.row + 1} for change in changes]
            elif changes:
                print("\n".join(map(_in_words, changes)), flush=True)
        finished = True
    summary = f"{n_changes:,} change{'' if n_changes == 1 else 's'} in {n_rows:,} rows."
    print(json.dumps({"rows": n_rows, "changes": kept}) if as_json else summary)
    return finished


def _in_words(change: Change) -> str:
    start = f"By row {change.row + 1:,}, "
    verb = "rose" if change.after > change.before else "fell"
    if not change.values:
        digits = next(n for n in range(4, 18) if n == 17 or f"{change.before:.{n}g}" != f"{change.after:.{n}g}")
        means = f"from {change.before:.{digits}g} to {change.after:.{digits}g}"
        return f"{start}the mean of {change.feature!r} {verb} {means}."
    values = " or ".join(map(repr, change.values[:_VALUES_SHOWN])) + (" ..." if change.values[_VALUES_SHOWN:] else "")
    return f"{start}the share of {values} in {change.feature!r} {verb} from {change.before:.1%} to {change.after:.1%}."
