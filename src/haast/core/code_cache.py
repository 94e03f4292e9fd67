"""Machine code on disk, and loading it into this process. Numba is imported only when something must be compiled."""

import contextlib
import ctypes
import hashlib
import os
import threading
import time
from functools import cache
from pathlib import Path
from typing import Any

from haast.core.atomic import write_atomically
from haast.core.digest import UNREPEATABLE, Exports, digest
from haast.core.marks import foreign_functions

BOUNDS_CHECKS = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")
_UNUSED_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = 32
_lock = threading.RLock()
_loaded: set[str] = set()


def cache_folder() -> Path:
    if chosen := os.environ.get("HAAST_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("haast")


@cache
def llvm() -> Any:
    import llvmlite.binding as binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def _processor() -> tuple[str, str]:
    """This processor's name and features, unless Numba's variables ask for code that runs on others too."""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return name, os.environ.get("NUMBA_CPU_FEATURES", "")
    return llvm().get_host_cpu_name(), llvm().get_host_cpu_features().flatten()


def target_machine() -> Any:
    name, features = _processor()
    target = llvm().Target.from_triple(llvm().get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True)


@cache
def _engine() -> Any:
    return llvm().create_mcjit_compiler(llvm().parse_assembly(""), target_machine())


def provide(name: str, function: Any) -> None:
    """Let machine code call a ctypes function by name."""
    llvm().add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)


def addresses(label: str, exports: Exports, for_python: bool = False) -> dict[str, int]:
    """Return the address of each export, compiling them if the cache lacks them.

    Each takes a `Call` frame or, if `for_python`, has the signature of a function in a Python extension.
    """
    with _lock:
        key = digest(exports, for_python, BOUNDS_CHECKS, _processor())
        if key not in _loaded:
            path = cache_folder() / f"{label}-{key}.code"
            _load(_read(path) or _compile(path, label, exports, key, for_python))
            _loaded.add(key)
        return {name: _engine().get_function_address(f"{name}_{key}") for name in exports}


def _compile(path: Path, label: str, exports: Exports, key: str, for_python: bool) -> bytes:
    _say(f"Compiling {label} for this machine; later runs reuse it.")
    from haast.core.compiler.linking import compile_exports

    unit = compile_exports(exports, key, for_python, target_machine())
    entry = " ".join(unit.needs).encode() + b"\n" + unit.code
    if unit.portable and not key.startswith(UNREPEATABLE):
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, [hashlib.sha256(entry).digest(), entry])
            _prune(path.parent)
        except OSError as error:
            _say(f"Cannot keep it in {path.parent} ({error.strerror}). Set HAAST_CACHE_DIR to another folder.")
    return entry


@cache
def _say(message: str) -> None:
    """Log a message, the first time only."""
    import logging

    logging.getLogger("haast").warning(message)


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, entry = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    with contextlib.suppress(OSError):  # A read-only cache serves as well.
        os.utime(path)
    return entry if hashlib.sha256(entry).digest() == checksum else None


def _prune(folder: Path) -> None:
    for path in folder.glob("*-" + "[0-9a-f]" * 32 + ".code"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > _UNUSED_SECONDS:
                path.unlink()


def _load(entry: bytes) -> None:
    needs, _, code = entry.partition(b"\n")
    engine = _engine()
    for function, pointer in foreign_functions.items():
        provide(function.__name__, pointer)
    if not all(map(llvm().address_of_symbol, needs.decode().split())):
        from haast.core.compiler.linking import start_numba_runtime

        start_numba_runtime()
    engine.add_object_file(llvm().ObjectFileRef.from_data(code))
    engine.finalize_object()
