"""Noisy mixtures of triangular waves."""

import numpy as np

from haast.core.block import Columns
from haast.core.kernel import compiled
from haast.core.parameters import parameter
from haast.core.random import Random
from haast.streams.generators.generator import Categories, Numbers, RowMaker, SyntheticStream, numbered_columns

_WAVES = np.array([[max(6.0 - abs(j - peak), 0.0) for j in range(40)] for peak in (6, 14, 10)])
_MIXED = np.array([[0, 1], [0, 2], [1, 2]])


@compiled
class WaveformKernel(RowMaker):
    def __init__(self, random: Random) -> None:
        self.random = random

    def draw(self, numbers: Numbers, categories: Categories) -> int:
        label = self.random.below(3)
        first, second, share = _WAVES[_MIXED[label, 0]], _WAVES[_MIXED[label, 1]], self.random.uniform()
        for j in range(len(numbers)):
            numbers[j] = share * first[j] + (1.0 - share) * second[j] + self.random.normal()
        return label


class Waveform(SyntheticStream):
    """Each of three classes mixes two of three waves at 21 points, with normal noise. The best accuracy is 86%.

    Breiman, Friedman, Olshen and Stone (1984), "Classification and regression trees".

    >>> x, y = next(iter(Waveform(irrelevant_features=True)))
    >>> len(x)
    40
    """

    irrelevant_features: bool = parameter(False, "Add 19 features that are only noise.")
    seed: int = parameter(1, "Seed of the rows.")

    def make_kernel(self) -> RowMaker:
        return WaveformKernel(Random((self.seed,)))

    def make_columns(self) -> Columns:
        return numbered_columns(n_classes=3, n_numbers=40 if self.irrelevant_features else 21)
