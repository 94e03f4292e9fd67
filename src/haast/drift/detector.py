"""What every drift detector shares: the kernel's interface, and the model that users hold."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from haast.core import native as calls
from haast.core.errors import DataError
from haast.core.fields import Axes, Floats, Ints
from haast.core.kernel import compiled, interface
from haast.core.model import Model
from haast.core.objects import as_float, type_of
from haast.core.schema import Schema
from haast.core.state import nbytes
from haast.core.table_cells import Coded
from haast.core.table_columns import feature_of

STABLE, WARNING, RISE, FALL = range(4)
LARGEST_VALUE = 1e150  # Its square must be finite.
_NEEDS_PYTHON = -2
_VALUES_PER_CALL = 1 << 16

Values = Annotated[Floats, Axes("value", readonly=True)]


@interface
class DetectorKernel:
    def reset(self) -> None:
        raise NotImplementedError

    def update(self, value: float) -> int:
        """Take a finite value, and return STABLE, WARNING, RISE or FALL."""
        raise NotImplementedError

    def estimate(self) -> float:
        """The mean of the values that it takes to be current, or 0 if there are none."""
        raise NotImplementedError

    def quiet_for(self) -> int:
        """How many values are sure to pass before the next that could be other than STABLE."""
        return 0

    def run(self, values: Values, signals: Annotated[Ints, Axes("value")]) -> None:
        for i in range(len(values)):
            signals[i] = self.update(values[i]) if abs(values[i]) < math.inf else STABLE


@compiled
class FloatReader:
    """Feeds a detector from Python floats in place. Any other value goes back to Python to be checked."""

    detector: DetectorKernel
    float_type: int
    only_errors: bool

    def __init__(self, detector: DetectorKernel, only_errors: bool) -> None:
        self.detector, self.float_type, self.only_errors = detector, id(float), only_errors

    def update(self, address: int) -> int:
        if type_of(address) != self.float_type:
            return _NEEDS_PYTHON
        value = as_float(address)
        is_usable = value == 0.0 or value == 1.0 if self.only_errors else abs(value) <= LARGEST_VALUE
        return self.detector.update(value) if is_usable else _NEEDS_PYTHON


class Detector(Model, abstract=True):
    """Watches a stream of numbers for a change in their mean. Missing values are skipped."""

    _kernel_type = DetectorKernel
    _only_errors: ClassVar[bool] = False
    _signal = STABLE

    def make_kernel(self) -> DetectorKernel:
        raise NotImplementedError

    @cached_property
    def _kernel(self) -> DetectorKernel:
        return self.make_kernel()

    @cached_property
    def _update(self) -> Callable[[Any], int]:
        self._reader = FloatReader(self._kernel, self._only_errors)
        return calls.builtins(self._reader, "update")[0]

    def update(self, value: Any) -> None:
        """Take one value. `drift_detected` and `warning_detected` then say what it showed."""
        signal = self._update(float(value) if type(value) in (int, bool) and -1 <= value <= 1 else value)
        if signal < 0:
            calls.finish(calls.FAILED - signal if signal < calls.FAILED else calls.OK)
            number = float(self._checked([value], "The value")[0])
            signal = self._update(number) if math.isfinite(number) else STABLE
        self._signal = signal

    def update_many(self, values: Any) -> NDArray[np.intp]:
        """Take a list, an array or a series of values, and return the positions in it at which drift was detected."""
        numbers, run = self._checked(values, "The values"), calls.native(self._kernel.run)
        alarms, signals = [np.empty(0, np.intp)], np.empty(min(len(numbers), _VALUES_PER_CALL), np.int32)
        for start in range(0, len(numbers), _VALUES_PER_CALL):
            part = numbers[start : start + _VALUES_PER_CALL]
            run(part, signals)
            alarms.append(start + np.flatnonzero(signals[: len(part)] >= RISE))
            self._signal = int(signals[len(part) - 1])
        return np.concatenate(alarms)

    def _checked(self, values: Any, what: str) -> Floats:
        is_boolean = isinstance(values, np.ndarray) and values.dtype == bool
        cells = feature_of(values.view(np.uint8) if is_boolean else values, what)[:]
        if isinstance(cells, Coded):
            if any(isinstance(value, str) for value in cells.values):
                raise DataError(f"{what} must be numbers or booleans, not text.")
            cells = np.array([*cells.values, math.nan], np.float64)[cells.codes]
        numbers = np.ascontiguousarray(cells, np.float64)
        is_odd = (numbers != 0) & (numbers != 1) if self._only_errors else abs(numbers) > LARGEST_VALUE
        if is_odd.any() and len(bad := np.flatnonzero(is_odd & np.isfinite(numbers))):
            takes = "errors, as 0 or 1; ADWIN takes any number" if self._only_errors else f"up to {LARGEST_VALUE:g}"
            place = f" at position {bad[0]:,}" if len(numbers) > 1 else ""
            raise DataError(f"{type(self).__name__} got {numbers[bad[0]]}{place}, but takes only {takes}.")
        return numbers

    @property
    def drift_detected(self) -> bool:
        """Whether the last value raised the alarm."""
        return self._signal >= RISE

    @property
    def warning_detected(self) -> bool:
        """Whether, at the last value, a change looked likely but was not yet certain."""
        return self._signal == WARNING

    @property
    def estimation(self) -> float:
        """The mean of the values that the detector takes to be current."""
        return calls.native(self._kernel.estimate)()

    @property
    def nbytes(self) -> int:
        return nbytes(self._kernel)

    @contextmanager
    def _held(self) -> Iterator[tuple[Any, Schema]]:
        yield self._kernel, Schema()

    def _restore(self, kernel: Any, schema: Schema) -> None:
        self._kernel = kernel

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_update", "_reader")}
