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
from haast.core.layout import address_of
from haast.core.model import Model
from haast.core.objects import SAFE_REALS, as_float, as_int, set_contains, type_of
from haast.core.schema import Schema
from haast.core.state import nbytes
from haast.core.table_cells import Coded
from haast.core.table_columns import feature_of

STABLE, WARNING, RISE, FALL = range(4)
LARGEST_VALUE = 1e150  # Its square must be finite.
_NEEDS_PYTHON = -2
_SAFE_TYPES = SAFE_REALS | {bool, np.bool_}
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
    """Feeds a detector the usual kinds of number in place. Any other value goes back to Python to be checked."""

    detector: DetectorKernel
    safe_types: int
    int_type: int
    overflow: Annotated[NDArray[np.int64], Axes(1)]
    only_errors: bool

    def __init__(self, detector: DetectorKernel, only_errors: bool) -> None:
        self.detector, self.only_errors = detector, only_errors
        self.safe_types, self.int_type = id(_SAFE_TYPES), id(int)

    def update(self, address: int) -> int:
        if type_of(address) == self.int_type:
            value = float(as_int(address, address_of(self.overflow)))
            value = value if self.overflow[0] == 0 else math.inf
        else:
            value = as_float(address) if set_contains(self.safe_types, type_of(address)) == 1 else math.inf
        is_usable = value == 0.0 or value == 1.0 if self.only_errors else abs(value) <= LARGEST_VALUE
        return self.detector.update(value) if is_usable else _NEEDS_PYTHON


class Detector(Model, abstract=True):
    """Watches a stream of numbers for a change in their mean. Missing values are skipped."""

    _kernel_type = DetectorKernel
    _only_errors: ClassVar[bool] = False
    drift_detected = False
    """Whether the last value raised the alarm."""
    warning_detected = False
    """Whether, at the last value, a change looked likely but was not yet certain."""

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
        signal = self._update(value)
        if signal < 0:
            calls.finish_builtin(signal)
            number = float(self._checked([value], "The value")[0])
            signal = self._update(number) if math.isfinite(number) else STABLE
        self.drift_detected, self.warning_detected = signal >= RISE, signal == WARNING

    def update_many(self, values: Any) -> NDArray[np.intp]:
        """Take a list, an array or a series of values, and return the positions in it at which drift was detected."""
        numbers, run = self._checked(values, "The values"), calls.native(self._kernel.run)
        alarms, signals = [np.empty(0, np.intp)], np.empty(min(len(numbers), _VALUES_PER_CALL), np.int32)
        for start in range(0, len(numbers), _VALUES_PER_CALL):
            part = numbers[start : start + _VALUES_PER_CALL]
            run(part, signals)
            alarms.append(start + np.flatnonzero(signals[: len(part)] >= RISE))
            last = int(signals[len(part) - 1])
            self.drift_detected, self.warning_detected = last >= RISE, last == WARNING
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
