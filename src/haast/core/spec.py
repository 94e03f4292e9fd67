"""Specs: a call written as text, parsed and never evaluated."""

import ast
import importlib
import warnings
from typing import Any

from haast.core.errors import ParameterError, did_you_mean
from haast.core.parameters import Configurable

MAX_LENGTH = 100_000
MAX_DEPTH = 20


def catalogue() -> dict[str, type[Configurable]]:
    """Every model and generator that a spec can name. This imports them all."""
    package = importlib.import_module("haast")
    for name in package.__all__:
        getattr(package, name)
    return dict(sorted(Configurable.subclasses.items()))


def find(name: str) -> type[Configurable]:
    """The model or generator called `name`."""
    package = importlib.import_module("haast")
    if name not in Configurable.subclasses and name in package.__all__:
        getattr(package, name)
    if name not in Configurable.subclasses:
        offer = did_you_mean(name, catalogue()) or " `haast list` shows them all."
        raise ParameterError(f"There is no model or generator called {name!r}.{offer}")
    return Configurable.subclasses[name]


def build(spec: str) -> Any:
    """Make the model or generator that `spec` describes. A bare name means its defaults.

    >>> import haast
    >>> haast.build("OnlineBagging(base=NaiveBayes, n_models=5)")
    OnlineBagging(base=NaiveBayes(), n_models=5)
    """
    if not isinstance(spec, str):
        raise ParameterError(f"A spec is text, such as 'HoeffdingTree(tau=0.1)'; got {spec!r}.")
    if len(spec) > MAX_LENGTH:
        raise ParameterError(f"A spec may have at most {MAX_LENGTH:,} characters; this one has {len(spec):,}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(spec.strip(), mode="eval")
    except SyntaxError as error:
        raise ParameterError(f"Cannot read the spec {spec!r}: {error.msg}, at character {error.offset or 1}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise ParameterError(f"Cannot read the spec {spec[:200]!r}.") from None
    return _call(tree.body, spec.strip(), depth=1)


def _call(node: ast.expr, spec: str, depth: int) -> Configurable:
    if depth > MAX_DEPTH:
        raise ParameterError(f"A spec may nest at most {MAX_DEPTH} deep.")
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name):
        raise ParameterError(f"A spec is a name, perhaps with parameters, as in HoeffdingTree(tau=0.1); got {spec!r}.")
    cls = find(call.func.id)
    named: dict[str, Any] = {}
    for keyword in call.keywords:
        name = keyword.arg or "**"
        if name in named:
            raise ParameterError(f"{cls.__name__}: {name} is given twice.")
        # A shell eats quotes, so a choice may be written bare.
        is_word = isinstance(keyword.value, ast.Name) and not (
            name in cls.parameters and cls.parameters[name].is_nested
        )
        named[name] = ast.unparse(keyword.value) if is_word else _value(keyword.value, spec, depth)
    return cls(*(_value(argument, spec, depth) for argument in call.args), **named)


def _value(node: ast.expr, spec: str, depth: int) -> Any:
    if isinstance(node, ast.Name | ast.Call):
        return _call(node, spec, depth + 1)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        text = ast.get_source_segment(spec, node)
        raise ParameterError(f"A spec holds only plain values and other specs; {text!r} is neither.") from None
