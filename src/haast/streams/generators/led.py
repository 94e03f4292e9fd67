"""Digits on a faulty seven-segment display."""

import numpy as np

from haast.core.block import Columns
from haast.core.kernel import compiled
from haast.core.parameters import parameter
from haast.core.random import Random
from haast.streams.generators.generator import Categories, Numbers, RowMaker, SyntheticStream, numbered_columns

# Top, upper left, upper right, middle, lower left, lower right, bottom.
_DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
_LIT = np.array([[int(segment) for segment in digit] for digit in _DIGITS.split()])


@compiled
class LEDKernel(RowMaker):
    noise: float

    def __init__(self, noise: float, random: Random) -> None:
        self.noise, self.random = noise, random

    def draw(self, numbers: Numbers, categories: Categories) -> int:
        digit = self.random.below(10)
        for segment in range(7):
            categories[segment] = _LIT[digit, segment] ^ int(self.random.uniform() < self.noise)
        coins = self.random.bits()
        for j in range(7, len(categories)):
            categories[j] = (coins >> j) & 1
        return digit


class LED(SyntheticStream):
    """Seven segments show a digit, each wrong by chance. At the default noise, the best accuracy is 74%.

    Breiman, Friedman, Olshen and Stone (1984), "Classification and regression trees".

    >>> x, digit = next(iter(LED(irrelevant_features=False)))
    >>> len(x)
    7
    """

    noise: float = parameter(0.1, "Chance that a segment is flipped.", ge=0, le=1)
    irrelevant_features: bool = parameter(True, "Add 17 features that are coin flips.")
    seed: int = parameter(1, "Seed of the rows.")

    def make_kernel(self) -> RowMaker:
        return LEDKernel(self.noise, Random((self.seed,)))

    def make_columns(self) -> Columns:
        return numbered_columns(10, 0, n_nominals=24 if self.irrelevant_features else 7, values=(False, True))
