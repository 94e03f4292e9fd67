"""ADWIN: a window that grows while the stream is steady, and shrinks when it changes."""

import math
from typing import Annotated, cast

import numpy as np

from haast.core.fields import Axes, Count, Floats, Ints
from haast.core.kernel import compiled
from haast.core.marks import separately
from haast.core.parameters import parameter
from haast.core.state import grow
from haast.drift.detector import FALL, RISE, STABLE, Detector, DetectorKernel
from haast.drift.running import working_range

MEAN, SQUARES, LOWEST, HIGHEST = range(4)
BUCKETS_PER_LEVEL = 5
LEAST_SIDE = 5  # The bound discounts each side of a cut by this many values, less one.


@compiled
class ADWINKernel(DetectorKernel):
    """Level i holds a few buckets of 2**i values each, oldest first. New values wait, and join at each tick."""

    delta: float
    buckets: Annotated[Floats, Axes("level", "bucket", 4)]
    n_buckets: Annotated[Ints, Axes("level"), Count("bucket")]
    waiting: Annotated[Floats, Axes("tick")]
    n_waiting: Annotated[int, Count("tick")]
    waiting_excess: float
    """The sum of the waiting values less `mean`."""
    queue: Annotated[Floats, Axes("place", 4, scratch=True)]
    newer_mean: float
    """The mean on the newer side of the last cut."""
    # The buckets, taken together.
    width: float
    mean: float
    squares: float
    lowest: float = math.inf
    highest: float = -math.inf

    def __init__(self, delta: float, clock: int) -> None:
        self.delta = delta
        self.buckets, self.n_buckets = np.zeros((8, BUCKETS_PER_LEVEL, 4)), np.zeros(8, np.int32)
        self.waiting, self.queue = np.zeros(clock), np.zeros((clock + 2 * BUCKETS_PER_LEVEL, 4))

    def reset(self) -> None:
        for level in range(len(self.n_buckets)):
            self.n_buckets[level] = 0
        self.n_waiting, self.waiting_excess = 0, 0.0
        self.recount()

    def update(self, value: float) -> int:
        self.waiting[self.n_waiting] = value
        self.waiting_excess += value - self.mean
        if self.quiet_for() == 0:
            return self.tick()
        self.n_waiting += 1
        return STABLE

    def quiet_for(self) -> int:
        return len(self.waiting) - self.n_waiting - 1

    def estimate(self) -> float:
        return self.mean + self.waiting_excess / max(self.width + self.n_waiting, 1.0)

    @separately
    def tick(self) -> int:
        if self.n_buckets[len(self.n_buckets) - 1] > 0 or len(self.waiting) >> len(self.n_buckets) > 0:
            grow(self, "level", len(self.n_buckets) + 8)
        self.take_in_waiting()
        mean_before, has_cut = self.mean, False
        while self.has_a_cut():
            self.drop_oldest()
            has_cut = True
        return STABLE if not has_cut else RISE if self.mean > mean_before else FALL

    def take_in_waiting(self) -> None:
        """Queue each level's buckets and then its newcomers, and merge the oldest pairs into the next level's."""
        queue, n_new = self.queue, len(self.waiting)
        mean, squares, lowest, highest = 0.0, 0.0, math.inf, -math.inf
        for i in range(n_new):
            value = self.waiting[i]
            _set(queue[BUCKETS_PER_LEVEL + i], value, 0.0, value, value)
            mean, lowest, highest = mean + (value - self.waiting[0]), min(lowest, value), max(highest, value)
        mean = self.waiting[0] + mean / n_new
        for i in range(n_new):
            squares += (self.waiting[i] - mean) * (self.waiting[i] - mean)
        self.include(n_new, mean, squares, lowest, highest)
        self.n_waiting, self.waiting_excess, level, size = 0, 0.0, 0, 1.0
        while n_new > 0 and level < len(self.n_buckets):
            first, end = BUCKETS_PER_LEVEL - self.n_buckets[level], BUCKETS_PER_LEVEL + n_new
            for i in range(self.n_buckets[level]):
                _copy(self.buckets[level, i], queue[first + i])
            n_new = max(end - first - BUCKETS_PER_LEVEL + 1, 0) // 2
            self.n_buckets[level] = n_kept = end - first - 2 * n_new
            for i in range(n_kept):
                _copy(queue[end - n_kept + i], self.buckets[level, i])
            for i in range(n_new):
                _merge(queue[first + 2 * i], queue[first + 2 * i + 1], size, queue[i])
            for i in range(n_new - 1, -1, -1):
                _copy(queue[i], queue[BUCKETS_PER_LEVEL + i])
            level, size = level + 1, 2.0 * size

    def include(self, count: float, mean: float, squares: float, lowest: float, highest: float) -> None:
        """Add a summary to the window's, as in Chan, Golub and LeVeque (1979)."""
        gap, share = mean - self.mean, count / (self.width + count)
        self.squares += squares + gap * gap * self.width * share
        self.mean += gap * share
        self.width += count
        self.lowest, self.highest = min(self.lowest, lowest), max(self.highest, highest)

    def has_a_cut(self) -> bool:
        """Whether the means on the two sides of some boundary between buckets differ by more than the bound."""
        width = self.width
        if width < 2 * LEAST_SIDE + 4 or self.squares <= 0.0:
            return False
        spread = working_range(self.lowest, self.highest, self.mean, self.squares / width)
        confidence = math.log(2.0 * math.log(width) / self.delta)
        twice_variance = 2.0 * confidence * self.squares / width / spread / spread
        older, excess, scale = 0.0, 0.0, 1.0 / spread
        for level in range(len(self.n_buckets) - 1, -1, -1):
            size = float(1 << level)
            for i in range(self.n_buckets[level]):
                older += size
                excess += size * (self.buckets[level, i, MEAN] - self.mean) * scale
                newer = width - older
                # Nearly every boundary fails on the bound's first term alone, which needs no division or root.
                product, discounted = older * newer, (older - LEAST_SIDE + 1) * (newer - LEAST_SIDE + 1)
                first_term = twice_variance * (width - 2 * (LEAST_SIDE - 1))
                is_far = excess * excess * width * width * discounted > first_term * product * product
                if is_far and min(older, newer) > LEAST_SIDE + 1:
                    harmonic = (width - 2 * (LEAST_SIDE - 1)) / discounted
                    bound = math.sqrt(twice_variance * harmonic) + 2 / 3 * confidence * harmonic
                    if abs(excess) * width / product > bound:
                        self.newer_mean = self.mean - excess * spread / newer
                        return True
        return False

    @separately
    def drop_oldest(self) -> None:
        level = len(self.n_buckets) - 1
        while level > 0 and self.n_buckets[level] == 0:
            level -= 1
        self.n_buckets[level] = max(self.n_buckets[level] - 1, 0)
        for i in range(self.n_buckets[level]):
            _copy(self.buckets[level, i + 1], self.buckets[level, i])
        self.recount()

    def recount(self) -> None:
        """Sum the buckets afresh: subtracting one would leave its rounding errors behind."""
        self.width = self.mean = self.squares = 0.0
        self.lowest, self.highest = math.inf, -math.inf
        for level in range(len(self.n_buckets)):
            for i in range(self.n_buckets[level]):
                bucket = self.buckets[level, i]
                self.include(1 << level, bucket[MEAN], bucket[SQUARES], bucket[LOWEST], bucket[HIGHEST])

    def check_state(self) -> bool:
        has_shape = self.buckets.shape[1] == BUCKETS_PER_LEVEL and 0 < len(self.n_buckets) < 64
        return has_shape and self.n_waiting < len(self.waiting) == len(self.queue) - 2 * BUCKETS_PER_LEVEL


def _set(bucket: Floats, mean: float, squares: float, lowest: float, highest: float) -> None:
    bucket[MEAN], bucket[SQUARES], bucket[LOWEST], bucket[HIGHEST] = mean, squares, lowest, highest


def _copy(bucket: Floats, out: Floats) -> None:
    _set(out, bucket[MEAN], bucket[SQUARES], bucket[LOWEST], bucket[HIGHEST])


def _merge(a: Floats, b: Floats, size: float, out: Floats) -> None:
    gap = b[MEAN] - a[MEAN]
    squares = a[SQUARES] + b[SQUARES] + 0.5 * size * gap * gap
    _set(out, a[MEAN] + 0.5 * gap, squares, min(a[LOWEST], b[LOWEST]), max(a[HIGHEST], b[HIGHEST]))


class ADWIN(Detector):
    """Keeps a window of recent values, and drops the oldest while two parts of it have clearly different means.

    Bifet and Gavalda (2007), "Learning from time-changing data with adaptive windowing". It reports rises and falls,
    and gives no warnings. A window of W values takes O(log W) memory and time.

    >>> detector = ADWIN()
    >>> int(detector.update_many([20.0, 20.5] * 500 + [23.0, 23.5] * 500)[0])
    1023
    >>> round(detector.estimation)
    23
    """

    delta: float = parameter(0.002, "Allowed chance of a false alarm at each test.", gt=0, le=1)
    clock: int = parameter(32, "Values between tests.", ge=1, le=10_000)

    def make_kernel(self) -> DetectorKernel:
        return ADWINKernel(self.delta, self.clock)

    @property
    def width(self) -> int:
        """The number of values in the window."""
        kernel = cast(ADWINKernel, self._kernel)
        return int(kernel.width) + kernel.n_waiting

    @property
    def variance(self) -> float:
        """The mean squared deviation of the values in the window."""
        kernel, mean = cast(ADWINKernel, self._kernel), self.estimation
        waiting = float(np.sum((kernel.waiting[: kernel.n_waiting] - mean) ** 2))
        return (kernel.squares + kernel.width * (kernel.mean - mean) ** 2 + waiting) / max(self.width, 1)
