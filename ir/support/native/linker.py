"""Turn LLVM modules into callable addresses, by way of a cache of object code on disk."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from qnlpc.ir.support.cache import cache_read, cache_write

_SHARED_SOURCES = (Path(__file__), Path(__file__).with_name("emit.py"))


@cache
def _digest(sources: tuple[Path, ...]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in (*_SHARED_SOURCES, *sources))).digest()


class Linker:
    """Holds all native code of the process. Code is keyed by what it computes, the CPU and the generator."""

    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        host = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
        self._machine = target.create_target_machine(**host, opt=2, jit=True)
        # The engine takes ownership of its target machine, so it gets one of its own.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.create_target_machine(jit=True))
        self._salt = hashlib.sha256(repr((llvmlite.__version__, target.triple, host)).encode()).digest()
        self._loaded: dict[str, str] = {}
        self._lock = threading.Lock()

    def load(self, key: str, sources: tuple[Path, ...], generate: Callable[[str], object]) -> str:
        """Load the code for `key`, and return the unique name that `generate` gave, or would give, to it.

        `sources` are the generator's files. When one changes, the code is generated again.
        """
        with self._lock:
            if key not in self._loaded:
                name = "q" + hashlib.sha256(self._salt + _digest(sources) + key.encode()).hexdigest()[:32]
                code = cache_read("kernels", name)
                if code is None:
                    code = self._compile(str(generate(name)))
                    cache_write("kernels", name, code)
                self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
                self._loaded[key] = name
            return self._loaded[key]

    def addresses(self, symbols: list[str]) -> list[int]:
        with self._lock:
            self._engine.finalize_object()
            return [self._engine.get_function_address(symbol) for symbol in symbols]

    def _compile(self, assembly: str) -> bytes:
        module = llvm.parse_assembly(assembly)
        module.triple, module.data_layout = self._machine.triple, str(self._machine.target_data)
        module.verify()
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.slp_vectorization = True
        passes = llvm.create_pass_builder(self._machine, options)
        passes.getModulePassManager().run(module, passes)
        return self._machine.emit_object(module)


@cache
def linker() -> Linker:
    return Linker()
