"""Decorators for code that runs both compiled and in Python, and all private calls into Numba.

A struct is a NamedTuple of arrays and numbers, with methods. Numba resolves a method from the
tuple's class at compile time, so one training loop serves every environment and policy without
dispatch overhead. This code must not allocate arrays: it is compiled without Numba's reference
counting, which makes it several times faster.
"""

import gc
from collections.abc import Callable
from functools import cache, wraps
from inspect import Parameter, Signature, getfile, isfunction, signature, unwrap
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.extending import models, overload, overload_method, register_model, typeof_impl

from pg_lecture.compiled import compiled, defer_interrupts
from pg_lecture.dependencies import hash_module

_COMPILABLE_TYPES = (tuple, np.ndarray, int, float, np.generic, np.random.Generator)
_METHOD_NAMES: set[str] = set()  # those that are registered with Numba


class _Compiler(compiler.Compiler):
    """A pipeline that optimises an entry point once, together with its callees.

    Numba optimises and assembles each function, and does so again inside each caller. For a loop
    of thirty small functions that is most of the compile time. Results are unaffected.
    """

    def compile_extra(self, function: Any) -> Any:
        cls = _CalleeLibrary if self.state.flags.no_cpython_wrapper else _EntryLibrary
        self.state.library = cls(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        gc_was_enabled = gc.isenabled()
        gc.disable()  # compilation allocates many objects and little garbage
        try:
            return super().compile_extra(function)
        finally:
            if gc_was_enabled:
                gc.enable()


class _EntryLibrary(JITCodeLibrary):
    """The code of a function that Python calls, linked with all its callees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = True
        options.loop_unrolling = options.loop_interleaving = False  # most loops are short
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _CalleeLibrary(_EntryLibrary):
    """The code of a function that only compiled code calls. Its caller optimises and emits it."""

    codegen: Any = property(lambda self: self)  # so that Numba finds `set_env` below

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing: a function without an address needs no link to Python's globals."""


_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": _Compiler}
_INLINE_OPTIONS: dict[str, Any] = {
    "strict": False,
    "jit_options": _OPTIONS
    | {"forceinline": True, "error_model": "numpy", "no_cpython_wrapper": True},
}


def compile_inline[Function: Callable[..., Any]](function: Function, body: Any = None) -> Function:
    """Make `function` callable from compiled code, which runs `body` instead if it is given."""
    resolver = _copy_signature(function, lambda *types: body or unwrap(function))
    overload(function, **_INLINE_OPTIONS)(resolver)
    return function


def compile_if_possible[Function: Callable[..., Any]](function: Function) -> Function:
    """Run `function` compiled if all arguments are structs, arrays or numbers, else in Python."""

    @cache
    def get_dispatcher() -> Any:
        return compiled(function, **_OPTIONS)

    @wraps(function)
    def dispatch(*arguments: Any) -> Any:
        for argument in arguments:
            if not isinstance(argument, _COMPILABLE_TYPES):
                return function(*arguments)
        if isinstance(arguments[-1], np.random.Generator):  # `rng` is always the last parameter
            with defer_interrupts():
                return get_dispatcher()(*arguments)
        return get_dispatcher()(*arguments)

    return compile_inline(dispatch)  # type: ignore[return-value]


def compile_struct[Class: type](cls: Class) -> Class:
    """Compile a NamedTuple's methods. Methods of one name must have the same parameters."""
    typeof_impl.register(cls)(
        lambda value, context: _StructType([typeof_impl(field, context) for field in value], cls)
    )
    for name, member in list(vars(cls).items()):
        if isfunction(member) and not name.startswith("_"):
            # Passing a Generator to compiled code costs more than one step in Python.
            if "rng" not in signature(member).parameters:
                setattr(cls, name, compile_if_possible(member))
            if name not in _METHOD_NAMES:
                _METHOD_NAMES.add(name)
                resolver = _copy_signature(member, _create_method_resolver(name))
                overload_method(_StructType, name, **_INLINE_OPTIONS)(resolver)
    return cls


class _StructType(types.NamedTuple):
    """Numba's type for structs. It is a subclass, so other named tuples gain no methods.

    Its key includes a hash of the class's source, so an edit to a method invalidates the cache.
    """

    def __init__(self, fields: list[Any], cls: type) -> None:
        self.version = hash_module(getfile(cls))
        super().__init__(fields, cls)

    @property
    def key(self) -> Any:
        return self.version, super().key

    def __bool__(self) -> bool:
        return True  # an empty tuple type is falsy, which Numba treats as a missing type


register_model(_StructType)(models.TupleModel)


def _create_method_resolver(name: str) -> Any:
    return lambda self, *types: unwrap(getattr(self.instance_class, name))


def _copy_signature(function: Any, resolver: Any) -> Any:
    """Give `resolver` the parameter names of `function`, as Numba's `overload` requires."""
    names = signature(function).parameters
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    resolver.__signature__ = Signature(parameters)
    return resolver


def emit_item_pointer(context: Any, builder: Any, array_type: Any, value: Any, *index: Any) -> Any:
    """Emit a pointer to `value[index]`, inside an intrinsic."""
    array = context.make_array(array_type)(context, builder, value)
    return cgutils.get_item_pointer(context, builder, array_type, array, index)
