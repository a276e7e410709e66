"""Host callbacks. Each is a custom call to one target, and has its number for a config."""

import ctypes
import itertools
import traceback
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax._src import callback as jax_callback
from jax._src import checkify, core, debugging, dtypes
from jax.interpreters import mlir

TARGET = "hlofuse.host_callback"
_HLO_OK, _HLO_INTERNAL = 0, 8


class _Frame(ctypes.Structure):
    """The start of hlo_custom_frame."""

    _fields_ = (
        ("user_data", ctypes.c_void_p),
        ("config", ctypes.c_char_p),
        ("operand_count", ctypes.c_int),
        ("result_count", ctypes.c_int),
        ("operands", ctypes.POINTER(ctypes.c_void_p)),
        ("results", ctypes.POINTER(ctypes.c_void_p)),
    )


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 2044))


def _empty_like(aval: Any) -> np.ndarray:
    aval = core.physical_aval(aval)
    return np.empty(aval.shape, np.bool_ if aval.dtype == dtypes.float0 else aval.dtype)


class _Callback:
    def __init__(
        self, function: Callable[..., Any], operands: Sequence[Any], results: Sequence[Any]
    ):
        self.function, self.operands, self.results = function, operands, results

    def __call__(self, frame: _Frame) -> None:
        arguments = [_empty_like(aval) for aval in self.operands]
        for i, argument in enumerate(arguments):
            ctypes.memmove(argument.ctypes.data, frame.operands[i], argument.nbytes)
        values = self.function(*arguments)
        if len(values) != len(self.results):
            raise ValueError(f"the callback gave {len(values)} results, not {len(self.results)}")
        for i, (value, aval) in enumerate(zip(values, self.results, strict=True)):
            array = np.asarray(dtypes.canonicalize_value(np.asarray(value)), order="C")
            if (array.shape, array.dtype) != (aval.shape, aval.dtype):
                raise ValueError(
                    f"the callback's result {i} is {array.dtype}{list(array.shape)}, "
                    f"not {aval.dtype}{list(aval.shape)}"
                )
            ctypes.memmove(frame.results[i], array.ctypes.data, array.nbytes)


# The executables that make the calls keep these alive.
_callbacks: weakref.WeakValueDictionary[int, _Callback] = weakref.WeakValueDictionary()
_numbers = itertools.count()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_Frame), ctypes.POINTER(Error))
def _dispatch(frame: Any, error: Any) -> int:
    try:
        _callbacks[int(frame.contents.config)](frame.contents)
    except BaseException:  # none can pass through C
        # The end of a traceback says most, and the message must leave room for the target's name.
        error.contents.message = traceback.format_exc().encode(errors="replace")[-1900:]
        return _HLO_INTERNAL
    return _HLO_OK


def function_address() -> int:
    """The hlo_custom_function that the plugin must register as TARGET."""
    return ctypes.cast(_dispatch, ctypes.c_void_p).value or 0


def _emit(
    ctx: Any,
    function: Callable[..., Any],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    *,
    has_side_effect: bool,
    **_: Any,
) -> tuple[Any, Any, _Callback]:
    """hlofuse keeps all side effects in order, so the token need not pass through the call."""
    number = next(_numbers)
    callback = _callbacks[number] = _Callback(function, operand_avals, result_avals)
    ctx.module_context.add_host_callback(callback)
    rule = jax.ffi.ffi_lowering(
        TARGET, api_version=2, backend_config=str(number), has_side_effect=has_side_effect
    )
    results = rule(ctx.replace(avals_in=operand_avals, avals_out=result_avals), *operands)
    return results, token, callback


def register(platform: str) -> None:
    # Every kind of callback is lowered by this function, which refuses platforms by name.
    original = jax_callback.emit_python_callback

    def emit(ctx: Any, *arguments: Any, **options: Any) -> Any:
        is_ours = tuple(ctx.module_context.platforms) == (platform,)
        return (_emit if is_ours else original)(ctx, *arguments, **options)

    jax_callback.emit_python_callback = emit  # type: ignore[assignment]
    rules: dict[Any, Any] = {
        debugging.debug_callback_p: debugging.debug_callback_lowering,
        debugging.debug_print_p: debugging.debug_print_lowering_rule,
        checkify.check_p: checkify.check_lowering_rule,
    }
    for primitive, rule in rules.items():
        mlir.register_lowering(primitive, rule, platform=platform)
