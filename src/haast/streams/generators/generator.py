"""What every generator shares: a kernel draws one row at a time, so block sizes never change the rows."""

from collections.abc import Generator
from typing import Annotated

import numpy as np

from haast.core.block import Block, Columns, Value
from haast.core.fields import Axes, Floats, Ints
from haast.core.native import native
from haast.core.parameters import Configurable
from haast.core.random import Random
from haast.streams.stream import Stream

Numbers = Annotated[Floats, Axes("number")]
Categories = Annotated[Ints, Axes("nominal")]
_CELLS_PER_BLOCK = 1 << 17


class RowMaker:
    """The base of a generator's kernel. Write `draw`."""

    random: Random

    def draw(self, numbers: Numbers, categories: Categories) -> int:
        """Fill in the next row, and return its class."""
        raise NotImplementedError

    def fill(
        self,
        numbers: Annotated[Floats, Axes("row", "number")],
        categories: Annotated[Ints, Axes("row", "nominal")],
        labels: Annotated[Ints, Axes("row")],
    ) -> None:
        for i in range(len(labels)):
            labels[i] = self.draw(numbers[i], categories[i])


class SyntheticStream(Configurable, Stream, abstract=True):
    """An endless stream. The same parameters give the same rows on every pass."""

    def make_kernel(self) -> RowMaker:
        raise NotImplementedError

    def make_columns(self) -> Columns:
        raise NotImplementedError

    @property
    def endless(self) -> bool:
        return True

    def blocks(self) -> Generator[Block, None, None]:
        columns, fill = self.make_columns(), native(self.make_kernel().fill)
        most_rows = max(_CELLS_PER_BLOCK // max(len(columns.order), 8), 1)
        n_rows = min(256, most_rows)  # A short `take` should not pay for a long block.
        while True:
            numbers = np.empty((n_rows, len(columns.numeric)))
            categories = np.empty((n_rows, len(columns.categorical)), np.int32)
            fill(numbers, categories, labels := np.empty(n_rows, np.int32))
            yield Block(columns, numbers, categories, labels, np.ones(n_rows))
            n_rows = min(4 * n_rows, most_rows)


def numbered_columns(n_classes: int, n_numbers: int, n_nominals: int = 0, values: tuple[Value, ...] = ()) -> Columns:
    """Numeric features x1, x2, ..., then categorical ones c1, c2, ..., and the classes 0, 1, ..."""
    numeric = tuple(f"x{j + 1}" for j in range(n_numbers))
    categorical = tuple(f"c{j + 1}" for j in range(n_nominals))
    return Columns(numeric, categorical, (values,) * n_nominals, tuple(range(n_classes)), numeric + categorical)
