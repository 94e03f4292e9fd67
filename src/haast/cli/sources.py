"""Opening the SOURCE of a command."""

import os
import re
import sys
from typing import Any

from haast.core.errors import ParameterError
from haast.core.spec import build
from haast.streams.read import read
from haast.streams.stream import Stream

_SPEC = re.compile(r"\s*[A-Za-z]\w*\s*(\(.*)?", re.DOTALL)


def open_source(source: str, options: dict[str, Any], limit: int | None) -> Stream:
    """A file, standard input or a generator. `options` are those of `read`; None means not given."""
    given = {name: value for name, value in options.items() if value is not None}
    is_file = os.path.lexists(source) or not _SPEC.fullmatch(source) or re.search(r"\.\w+$", source)
    stream = read(source, **given) if is_file else _generator(source, given)
    if limit is None and stream.endless:
        print(f"{stream!r} never ends: press Ctrl-C for the report, or give --limit.", file=sys.stderr)
    return stream if limit is None else stream.take(limit)


def _generator(spec: str, options: dict[str, Any]) -> Stream:
    try:
        stream = build(spec)
    except ParameterError as error:
        raise error if "(" in spec else ParameterError(f"There is no file called {spec!r}. {error}") from None
    if not isinstance(stream, Stream):
        raise ParameterError(f"{stream!r} is a model, not a source of rows. Name models with -m.")
    if refused := [name for name, value in options.items() if (name, value) != ("target", False)]:
        raise ParameterError(f"--{refused[0]} is for files, but {stream!r} is a generator.")
    return stream
