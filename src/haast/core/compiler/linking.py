"""Joining lowered functions into one optimised object file with plain C entry points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

import haast.core.compiler.vectors  # noqa: F401  Importing it teaches Numba the lanes.
from haast.core import native
from haast.core.compiler.addresses import declare_foreign_functions
from haast.core.compiler.records import ENTRY, I64, POINTER, Words, numba_type
from haast.core.compiler.routines import TARGET, TYPING, Unfinished, lowered
from haast.core.digest import Exports
from haast.core.errors import KernelError
from haast.core.layout import WORD, Call


@dataclass
class Unit:
    code: bytes
    needs: list[str]
    """The outside symbols that the code calls."""
    portable: bool
    """False if the code holds an address of this process."""


def start_numba_runtime() -> None:
    with global_compiler_lock:
        TYPING.refresh()
        TARGET.refresh()


def compile_exports(exports: Exports, key: str, for_python: bool, machine: Any) -> Unit:
    start_numba_runtime()
    declare_foreign_functions()
    with global_compiler_lock:
        lowered.cache_clear()  # A global may have changed since a function was lowered.
        library = Unfinished("entries")
        entries = library.create_ir_module("entries")
        with TARGET.push_code_library(library):
            for name, (function, call) in exports.items():
                entry = _frame_entry(entries, f"{name}_frame" if for_python else f"{name}_{key}", function, call)
                if for_python:
                    _python_entry(entries, f"{name}_{key}", entry, call)
        library.add_ir_module(entries)
        module = _link(library)
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and not symbol.name.endswith(key):
                symbol.linkage = "internal"
        _optimise(module, machine)
        outside = [s.name for s in (*module.functions, *module.global_variables) if s.is_declaration]
        portable = not any(s.name.startswith("numba.dynamic.globals") for s in module.global_variables)
        return Unit(machine.emit_object(module), [name for name in outside if not name.startswith("llvm.")], portable)


def _frame_entry(module: Any, name: str, function: Callable[..., Any], call: Call) -> Any:
    result = lowered(function, tuple(numba_type(field.kind) for field in call.fields.values()))
    if call.result and not isinstance(result.signature.return_type, types.Number | types.Boolean):
        raise KernelError(f"{function.__qualname__} must return a {call.result.type.__name__}.")
    TARGET.add_linking_libs([result.library])
    entry = ir.Function(module, ENTRY, name)
    builder = ir.IRBuilder(entry.append_basic_block())
    frame = Words(TARGET, builder, entry.args[0])
    arguments = [frame.read(field.offset, field.kind) for field in call.fields.values()]
    status, value = TARGET.call_internal_no_propagate(builder, result.fndesc, result.signature, arguments)
    failure = builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, I64), I64(native.PYTHON_ERROR))
    frame.set_word(0, builder.select(status.is_error, failure, I64(native.OK)))
    if call.result:
        frame.write(
            WORD, call.result, TARGET.cast(builder, value, result.signature.return_type, numba_type(call.result))
        )
    builder.ret_void()
    return entry


def _python_entry(module: Any, name: str, frame_entry: Any, call: Call) -> None:
    """Write `PyObject *name(PyObject *record_address, PyObject **arguments, Py_ssize_t count)`."""
    entry = ir.Function(module, ir.FunctionType(POINTER, [POINTER, I64.as_pointer(), I64]), name)
    builder = ir.IRBuilder(entry.append_basic_block())

    def python(api: str, result: Any, argument: Any) -> Any:
        return builder.call(
            cgutils.get_or_insert_function(module, ir.FunctionType(result, [argument.type]), api), [argument]
        )

    frame = Words(TARGET, builder, builder.bitcast(builder.alloca(I64, call.size // WORD), POINTER))
    receiver, *parameters = call.fields.values()
    frame.set_word(receiver.offset, python("PyLong_AsVoidPtr", POINTER, entry.args[0]))
    for i, parameter in enumerate(parameters):
        frame.set_word(parameter.offset, builder.load(builder.gep(entry.args[1], [I64(i)])))
    builder.call(frame_entry, [frame.start])
    failed = builder.icmp_signed("!=", frame.word(0), I64(native.OK))
    answer = builder.select(failed, builder.sub(I64(native.FAILED), frame.word(0)), frame.word(WORD))
    builder.ret(python("PyLong_FromLongLong", POINTER, answer))


def _reachable(library: Any, seen: set[Any]) -> Iterator[Any]:
    if library not in seen and library is not rtsys.library:
        seen.add(library)
        if isinstance(library, Unfinished):
            yield from library.modules
            for callee in library.callees:
                yield from _reachable(callee, seen)
        else:
            yield library._get_module_for_linking()


def _link(library: Unfinished) -> Any:
    module, *others = (part.clone() for part in _reachable(library, set()))
    for other in others:
        module.link_in(other)
    if any(function.name.startswith("NRT_MemInfo_alloc") for function in module.functions):
        module.link_in(rtsys.library._get_module_for_linking(), preserve=True)
    else:
        # Python owns every array, so there is nothing to count. These definitions overrule Numba's weak ones.
        counting = "define void @NRT_incref(ptr %m) { ret void }\ndefine void @NRT_decref(ptr %m) { ret void }"
        module.link_in(binding.parse_assembly(counting))
    return module


def _optimise(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    # Kernels vectorise by hand, with lanes. Their other loops are short, and LLVM's set-up for them costs more.
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    module.verify()
    passes.getModulePassManager().run(module, passes)
