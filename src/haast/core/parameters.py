"""Parameters, declared once. Validation, `repr`, `clone`, specs and the help all come from the declaration."""

import inspect
import sys
from dataclasses import dataclass, field, replace
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, dataclass_transform, get_args, get_origin

import numpy as np

from haast.core.errors import ParameterError, did_you_mean

_LARGEST = {int: 2**62, float: sys.float_info.max}
_BOUND_WORDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_TYPE_WORDS = {int: "a whole number", float: "a number", bool: "True or False", str: "text"}


@dataclass(frozen=True)
class Parameter:
    default: Any
    help: str
    bounds: dict[str, float] = field(default_factory=dict)
    name: str = ""
    hint: Any = None
    optional: bool = False

    def __set__(self, owner: object, value: Any) -> None:
        """Having no `__get__`, a parameter is read like any attribute."""
        raise AttributeError(
            f"{self.name} is fixed once the {type(owner).__name__} is made; use clone({self.name}=...)."
        )

    @property
    def is_nested(self) -> bool:
        """Whether the value is itself a model or a stream."""
        return isinstance(self.hint, type) and issubclass(self.hint, Configurable)

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.hint) if get_origin(self.hint) is Literal else ()

    @property
    def allows(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(map(repr, self.choices))
        kind = f"a {self.hint.__name__.lower()}" if self.is_nested else _TYPE_WORDS[self.hint]
        limits = " and ".join(f"{_BOUND_WORDS[bound]} {limit:,}" for bound, limit in self.bounds.items())
        return kind + (f", {limits}" if limits else "") + (", or None" if self.optional else "")

    def initial(self) -> Any:
        return self.hint.coerce(self.default) if self.is_nested else self.default

    def check(self, owner: str, value: Any) -> Any:
        """Return `value` in the parameter's own type, or say what is wrong with it."""
        import msgspec

        if value is None and self.optional:
            return None
        try:
            if self.is_nested:
                return self.hint.coerce(value)
            return msgspec.convert(value.item() if isinstance(value, np.generic) else value, self._constrained(msgspec))
        except (msgspec.ValidationError, TypeError):
            hint = did_you_mean(value, self.choices)
            raise ParameterError(f"{owner}: {self.name} must be {self.allows}; got {value!r}.{hint}") from None

    def _constrained(self, msgspec: Any) -> Any:
        if self.hint not in _LARGEST:
            return self.hint
        bounds = dict(self.bounds)
        if bounds.keys().isdisjoint({"le", "lt"}):
            bounds["le"] = _LARGEST[self.hint]
        if bounds.keys().isdisjoint({"ge", "gt"}):
            bounds["ge"] = -_LARGEST[self.hint]
        return Annotated[self.hint, msgspec.Meta(**bounds)]


def parameter(default: Any, help: str, **bounds: float) -> Any:
    """Declare a parameter. The bounds are `ge`, `gt`, `le` and `lt`; a nested model's default is its spec."""
    return Parameter(default, help, bounds)


@dataclass_transform(eq_default=False)
class Configurable:
    """Something made from declared parameters, which are fixed from then on."""

    parameters: ClassVar[dict[str, Parameter]] = {}
    subclasses: ClassVar[dict[str, type["Configurable"]]] = {}

    def __init_subclass__(cls, abstract: bool = False) -> None:
        cls.parameters = dict(cls.parameters)
        for name, hint in inspect.get_annotations(cls, eval_str=True).items():
            if isinstance(declared := vars(cls).get(name), Parameter):
                optional = isinstance(hint, UnionType) and NoneType in get_args(hint)
                hint = get_args(hint)[0] if optional else hint
                cls.parameters[name] = replace(declared, name=name, hint=hint, optional=optional)
                setattr(cls, name, cls.parameters[name])
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        arguments = [inspect.Parameter(name, kind, default=p.default) for name, p in cls.parameters.items()]
        cls.__signature__ = inspect.Signature(arguments)  # type: ignore[attr-defined]
        if not abstract:
            Configurable.subclasses[cls.__name__] = cls

    def __init__(self, /, *positional: Any, **given: Any) -> None:
        owner, declared = type(self).__name__, self.parameters
        if len(positional) > len(declared):
            raise ParameterError(f"{owner} takes {len(declared)} parameters; got {len(positional)}.")
        for name, value in zip(declared, positional, strict=False):
            if name in given:
                raise ParameterError(f"{owner}: {name} is given twice.")
            given[name] = value
        for name in given:
            if name not in declared:
                offer = did_you_mean(name, declared) or f" It has: {', '.join(declared) or 'none'}."
                raise ParameterError(f"{owner} has no parameter {name!r}.{offer}")
        for name, p in declared.items():
            vars(self)[name] = p.check(owner, given[name]) if name in given else p.initial()

    @property
    def settings(self) -> dict[str, Any]:
        """The value of every parameter."""
        return {name: getattr(self, name) for name in self.parameters}

    def clone(self, **changes: Any) -> Self:
        """Return a new, untrained one with the same parameters, apart from `changes`."""
        return type(self)(**self._chosen() | changes)

    def _chosen(self) -> dict[str, Any]:
        return {n: value for n, value in self.settings.items() if repr(value) != repr(self.parameters[n].initial())}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._chosen().items())})"

    @classmethod
    def coerce(cls, value: Any) -> Self:
        """Make a nested parameter's value from an instance, a class or a spec. TypeError: it is none of those."""
        from haast.core.spec import build

        if isinstance(value, str):
            value = build(value)
        elif isinstance(value, type) and issubclass(value, cls):
            value = value()
        if not isinstance(value, cls):
            raise TypeError(value)
        return value.clone()
