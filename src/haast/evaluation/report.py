"""What an evaluation found."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from haast.core.fields import Floats
from haast.core.schema import MAX_DISTINCT_VALUES
from haast.evaluation import text
from haast.evaluation.contestants import Baselines, Contestant
from haast.evaluation.metrics import Costs, scores
from haast.evaluation.tally import END, SIZE, SO_FAR, WINDOW


class Result:
    """One model's showing."""

    def __init__(self, model: str, points: Floats, baseline_points: Sequence[Floats], costs: Costs) -> None:
        self.model = model
        """The model's spec."""
        self.seconds = costs.seconds
        self._points = [points, *baseline_points]
        self._costs = costs

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Over the whole stream, as fractions. An undefined one is NaN."""
        last = [points[-1:, SO_FAR] if len(points) else np.zeros((1, points.shape[2])) for points in self._points]
        found = {name: float(values[0]) for name, values in scores(*last).items()}
        return found | {"model_bytes": self._costs.bytes, "ram_hours": self._costs.ram_hours}

    def curve(self, windowed: bool = True) -> dict[str, Any]:
        """The metrics at the end of each window, as arrays: over that window alone, or over all the rows so far."""
        summaries = [points[:, WINDOW if windowed else SO_FAR] for points in self._points]
        end, size = summaries[0][:, END], summaries[0][:, SIZE]
        seconds, ram_hours, model_bytes = self._costs.at(end)
        seconds_before, ram_hours_before, _ = self._costs.at(end - size)
        costs = {"model_bytes": model_bytes, "ram_hours": ram_hours - ram_hours_before}
        return {"rows": end.astype(np.int64), "seconds": seconds - seconds_before} | scores(*summaries) | costs

    def to_dict(self) -> dict[str, Any]:
        metrics = {name: None if math.isnan(value) else value for name, value in self.metrics.items()}
        return {"model": self.model, "seconds": self.seconds, "metrics": metrics}

    def __repr__(self) -> str:
        return f"<Result of {self.model}: accuracy {self.metrics['accuracy']:.2%}>"


class Report:
    """The models, the baselines and a verdict. Print it, or take its figures."""

    def __init__(
        self, contestants: Sequence[Contestant], baselines: Baselines, show_baselines: bool, interrupted: bool
    ) -> None:
        points = [tally.finish() for tally in (baselines.kernel.majority_tally, baselines.kernel.no_change_tally)]
        self.rows = baselines.costs[0].rows
        self.interrupted = interrupted
        self.results = [Result(repr(c.model), c.tally.finish(), points, c.costs) for c in contestants]
        named = zip(("MajorityClass()", "NoChange()"), points, baselines.costs, strict=True)
        self.baselines = [Result(name, own, points, costs) for name, own, costs in named] if show_baselines else []
        self.notes = _notes(contestants)
        """What else a reader should know: models that ran interpreted, and columns that outgrew their limit."""

    @property
    def verdict(self) -> str:
        """How each model stands against the baselines, in words."""
        return "\n".join(text.verdicts(self.results, self.baselines))

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON's types. An undefined metric is None."""
        return {
            "rows": self.rows,
            "results": [result.to_dict() for result in self.results],
            "baselines": [result.to_dict() for result in self.baselines],
        }

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each model and baseline."""
        rows = [
            {"model": r.model, "baseline": r in self.baselines, "seconds": r.seconds} | r.metrics for r in self._all
        ]
        return _pandas().DataFrame(rows)

    def curves(self, windowed: bool = True) -> Any:
        """A pandas DataFrame of every `Result.curve`, with a row for each model and window."""
        pd = _pandas()
        return pd.concat([pd.DataFrame({"model": r.model} | r.curve(windowed)) for r in self._all], ignore_index=True)

    @property
    def _all(self) -> list[Result]:
        return self.results + self.baselines

    def __repr__(self) -> str:
        heading = f"{'Interrupted after ' if self.interrupted else ''}{self.rows:,} rows, each tested and then learned."
        remarks = "\n".join([*text.verdicts(self.results, self.baselines), *self.notes])
        return "\n\n".join(filter(None, [heading, text.table(self.results, self.baselines), remarks]))


def _notes(contestants: Sequence[Contestant]) -> list[str]:
    notes = []
    for contestant in contestants:
        if not contestant.engine.is_compiled:
            notes.append(f"{contestant.model!r} ran interpreted; mark its class @haast.compiled for full speed.")
        if np.count_nonzero(contestant.tally.actual[SO_FAR]) > 1 and not contestant.tally.predicted[SO_FAR].any():
            notes.append(f"{contestant.model!r} never gave a prediction. A learner must write its votes into `out`.")
        schema = contestant.engine.schema
        for name in (schema.categorical[nominal] for nominal in sorted(schema.closed)):
            notes.append(f"{name!r} had over {MAX_DISTINCT_VALUES:,} distinct values; later ones counted as missing.")
    return list(dict.fromkeys(notes))


def _pandas() -> Any:
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("A DataFrame needs pandas: pip install pandas") from None
    return pd
