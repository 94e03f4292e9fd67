"""Lowering Python functions to LLVM with Numba, one module each, left unoptimised until they are linked.

Numba's dispatcher optimises and assembles every function again inside each of its callers. Doing that once, at the
end, makes compiling several times faster.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType, ModuleType
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, compiler, errors, types, typing
from numba.core import ir as numba_ir
from numba.core.codegen import JITCodeLibrary
from numba.core.datamodel import models
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.extending import register_model

from haast.core.code_cache import BOUNDS_CHECKS
from haast.core.compiler.forward_indices import ForwardIndexCompiler
from haast.core.digest import is_ours, names_in, outer_values
from haast.core.errors import KernelError
from haast.core.marks import kept_separate, primitives
from haast.core.native import DEBUG_HINT

TYPING, TARGET = cpu_target.typing_context, cpu_target.target_context

Emit = Callable[[Any, Any, Any, Any], Any]
Resolved = tuple[Any, tuple[Any, ...], Emit]
"""A call's result type, the types that its arguments are cast to, and the function that writes its instructions."""

resolvers: dict[Callable[..., Any], Callable[..., Resolved]] = {}


def lowers(function: Callable[..., Any]) -> Callable[[Callable[..., Resolved]], Callable[..., Resolved]]:
    """Say how a primitive is compiled. The decorated function gets the types of the arguments."""
    return partial(resolvers.setdefault, function)


class Routine(types.Callable):  # type: ignore[misc]
    """The type of something callable, with or without a receiver."""

    def __init__(self, function: Callable[..., Any], resolve: Callable[..., Resolved], receiver: Any = None) -> None:
        self.function = function
        self.resolve = resolve
        self.receiver = receiver
        super().__init__(function.__qualname__)

    @property
    def key(self) -> Any:
        return self.function, self.receiver

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        python_signature = inspect.signature(self.function)
        receiver = () if self.receiver is None else (self.receiver,)
        try:
            bound = python_signature.bind(*receiver, *args, **dict(kws))
        except TypeError as error:
            raise errors.TypingError(f"{self.name}: {error}") from None
        bound.apply_defaults()
        given = [a if isinstance(a, types.Type) else context.resolve_value_type(a) for a in bound.args]
        if not all(a.is_precise() and a != types.unknown for a in given):
            return None  # Numba asks again once it knows more.
        result, arguments, emit = self.resolve(*given)
        if (key := (self, arguments)) not in _defined:
            _defined.add(key)
            TARGET.insert_func_defn([(emit, key, arguments)])
        parameters = list(python_signature.parameters.values())[len(receiver) :]
        signature = typing.signature(result, *arguments[len(receiver) :], recvr=self.receiver)
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
            return signature
        return signature.replace(pysig=python_signature.replace(parameters=parameters))

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, signature: Any) -> Any:
        return self, tuple(signature.args)


class FreeRoutine(Routine, types.Dummy):  # type: ignore[misc]
    pass


_defined: set[Any] = set()
register_model(FreeRoutine)(models.OpaqueModel)
lower_constant(FreeRoutine)(lambda context, *_: context.get_dummy_value())


def resolve_python(function: Callable[..., Any], *given: Any) -> Resolved:
    """Compile `function` for these arguments, widened so that few versions of it are needed."""
    arguments = []
    for name, argument in zip(inspect.signature(function).parameters, map(types.unliteral, given), strict=True):
        if isinstance(argument, types.Integer):
            argument = types.float64 if function.__annotations__.get(name) in (float, "float") else types.int64
        arguments.append(argument)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = lowered(function, tuple(arguments))  # Numba keeps `emit` for good, but `lowered` forgets.
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, values)

    return lowered(function, tuple(arguments)).signature.return_type, tuple(arguments), emit


class Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Keeps a function's module, and the libraries that it calls, as they are."""

    def __init__(self, name: str) -> None:
        super().__init__(TARGET.codegen(), name)
        self.modules: list[Any] = []
        self.callees: dict[Any, None] = {}

    def add_linking_library(self, library: Any) -> None:
        self.callees[library] = None

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            for block in function.blocks:
                for instruction in block.instructions:
                    if isinstance(instruction, ir.StoreInstr) and "tbaa" not in instruction.metadata:
                        instruction.set_metadata("tbaa", alias_tag(module, "not a field"))
        self.modules.append(binding.parse_assembly(cgutils.normalize_ir_text(str(module))))


def alias_tag(module: Any, name: str) -> Any:
    """Accesses with different tags never overlap, so a store to an array does not make fields be read again."""
    zero = ir.IntType(64)(0)
    node = module.add_metadata([name, module.add_metadata(["haast"]), zero])
    return module.add_metadata([node, node, zero])


_in_progress: list[Callable[..., Any]] = []


@cache
def lowered(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Numba's compile result for `function`, with an `Unfinished` library. Clear the cache before each unit."""
    if function in _in_progress:
        raise KernelError(f"{function.__qualname__} calls itself; compiled code cannot recurse, so use a loop.")
    _declare_callees(function)
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
    flags.error_model = "numpy"
    is_built_in = function.__module__.startswith("haast.")
    flags.boundscheck = BOUNDS_CHECKS or not is_built_in
    library = Unfinished(function.__name__)
    pipeline = ForwardIndexCompiler if is_built_in else compiler.Compiler
    _in_progress.append(function)
    try:
        result = compiler.compile_extra(TYPING, TARGET, function, arguments, None, flags, {}, library, pipeline)
        _refuse_traps(result.type_annotation)
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise _in_one_line(function, error) from error
    finally:
        _in_progress.pop()
    inlining = "noinline" if function in kept_separate else "alwaysinline"
    library.modules[0].get_function(result.fndesc.mangled_name).add_function_attribute(inlining)
    return result


def _refuse_traps(typed: Any) -> None:
    """Refuse what Numba accepts, but what would fail without the interpreter or silently lose a fraction."""
    for statement in (statement for block in typed.blocks.values() for statement in block.body):
        calls_python = any(isinstance(typed.typemap[v.name], types.ObjModeDispatcher) for v in statement.list_vars())
        if calls_python or isinstance(statement, numba_ir.Print):
            raise errors.TypingError(f"it prints or uses Python objects. {DEBUG_HINT}", statement.loc)
        if isinstance(statement, numba_ir.SetAttr):
            owner, given = typed.typemap[statement.target.name], typed.typemap[statement.value.name]
            if isinstance(given, types.Float) and TYPING.resolve_getattr(owner, statement.attr) == types.int64:
                raise errors.TypingError(f"{owner}.{statement.attr} is an int, but is given a float", statement.loc)


def _declare_callees(function: Callable[..., Any]) -> None:
    """Make the plain functions that `function` names callable from it."""
    pending, seen = list(outer_values(function).values()), set()
    while pending:
        value = pending.pop()
        if isinstance(value, ModuleType) and is_ours(value) and value not in seen:
            seen.add(value)
            pending += [vars(value)[name] for name in names_in(function) if name in vars(value)]
        elif isinstance(value, FunctionType) and is_ours(value) and TYPING._lookup_global(value) is None:
            resolve = resolvers[value] if value in primitives else partial(resolve_python, value)
            TYPING.insert_global(value, FreeRoutine(value, resolve))


def _in_one_line(function: Any, error: Exception) -> KernelError:
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(lines[:2] if lines[0].endswith(("found for signature:", ":")) else lines[:1])
    line = getattr(getattr(error, "loc", None), "line", function.__code__.co_firstlineno)
    return KernelError(f"{function.__qualname__} cannot be compiled ({function.__code__.co_filename}:{line}): {cause}")
