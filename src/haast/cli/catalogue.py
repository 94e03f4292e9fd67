"""`haast list` and `haast describe`, written from the docstrings and the declared parameters."""

import inspect
import textwrap
from typing import Any

from haast.core.classifier import Classifier
from haast.core.parameters import Configurable
from haast.core.spec import catalogue, find
from haast.drift.detector import Detector
from haast.drift.features import FeatureDrift
from haast.streams.stream import Stream

_KINDS: dict[str, Any] = {"Classifiers": Classifier, "Drift detectors": Detector | FeatureDrift, "Generators": Stream}
_WIDTH = 100


def listing() -> str:
    known = catalogue()
    margin = max(map(len, known)) + 4
    sections = []
    for heading, kind in _KINDS.items():
        entries = [
            (f"  {name}".ljust(margin), _paragraphs(cls)[0]) for name, cls in known.items() if issubclass(cls, kind)
        ]
        sections.append("\n".join([heading, *(_wrapped(text, start) for start, text in entries)]))
    return "\n\n".join([*sections, "`haast describe NAME` gives the parameters."])


def description(name: str) -> str:
    cls = find(name)
    parts = [name, *(_wrapped(text, "  ") for text in _paragraphs(cls) if not text.startswith(">>>"))]
    parts.append("Parameters" if cls.parameters else "It has no parameters.")
    for p in cls.parameters.values():
        parts.append(f"  {p.name} = {p.initial()!r}  ({p.allows})\n{_wrapped(p.help, ' ' * 6)}")
    return "\n\n".join(parts)


def _paragraphs(cls: type[Configurable]) -> list[str]:
    return (inspect.getdoc(cls) or "").split("\n\n")


def _wrapped(text: str, start: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
