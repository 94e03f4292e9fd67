"""What every model is to the code that saves, loads and measures it."""

import copy
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Self

from haast.core.parameters import Configurable
from haast.core.schema import Schema


class Model(Configurable, abstract=True):
    """Parameters, and a kernel that is built at first use."""

    _kernel_type: ClassVar[type]

    def _held(self) -> AbstractContextManager[tuple[Any, Schema]]:
        """The kernel and the schema, consistent with each other and unchanging while the context lasts."""
        raise NotImplementedError

    def _restore(self, kernel: Any, schema: Schema) -> None:
        raise NotImplementedError

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # Two models must never share a kernel.
