"""What a compiled function tells about itself. PJRT would ask for XLA's own data structures."""

import ctypes
import functools
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from jax import stages
from jax._src import core
from jax._src.interpreters import pxla
from jax.experimental.layout import Layout

from . import callbacks

_BACKENDS = {"cpu": 0, "opencl": 1}
_HLO_DUMP_FUSED = 2


class _Target(ctypes.Structure):
    """hlo_custom_target."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("config", ctypes.c_char_p),
        ("has_side_effect", ctypes.c_bool),
        ("function", ctypes.c_void_p),
        ("unused", ctypes.c_int64 * 5),
    )


def _fused_text(library_path: str, settings: dict[str, Any], program: bytes) -> str:
    """Runs the passes again, on a client like the plugin's."""
    library, error = ctypes.CDLL(library_path), callbacks.Error()

    def call(name: str, *arguments: Any) -> None:
        if library[name](*arguments, ctypes.byref(error)):
            raise RuntimeError(error.message.decode(errors="replace"))

    with ExitStack() as stack:

        def make(kind: str, name: str, *arguments: Any) -> ctypes.c_void_p:
            made = ctypes.c_void_p()
            call(name, *arguments, ctypes.byref(made))
            stack.callback(library[f"hlo_{kind}_destroy"], made)
            return made

        options = make("options", "hlo_options_create")
        library.hlo_options_set_device(options, settings["device"])
        library.hlo_options_set_fast_math(options, ctypes.c_bool(settings["fast_math"]))
        call("hlo_options_set_lapack", options, os.fsencode(settings["lapack"]))
        client = make("client", "hlo_client_create", _BACKENDS[settings["backend"]], options)
        target = _Target(name=callbacks.TARGET.encode(), function=callbacks.function_address())
        call("hlo_client_register_target", client, ctypes.byref(target))
        size = ctypes.c_size_t(len(program))
        module = make("module", "hlo_module_parse", program, size, b"program")
        text = make("string", "hlo_dump", client, module, options, _HLO_DUMP_FUSED)
        return ctypes.string_at(text).decode(errors="replace")


def _row_major(wanted: Any, aval: Any) -> Layout:
    if isinstance(wanted, Layout) and (
        wanted.tiling or wanted.major_to_minor != tuple(sorted(wanted.major_to_minor))
    ):
        raise NotImplementedError(
            f"hlofuse supports only the row-major layout, not {wanted} for {aval.str_short()}"
        )
    rank = 0 if aval is core.abstract_token else core.physical_aval(aval).ndim
    return Layout(tuple(range(rank)), tiling=())


def register(platform: str, library_path: str, settings: Callable[[], dict[str, Any]]) -> None:
    original_layouts, original_compile = pxla._get_layouts_from_executable, stages.Lowered.compile

    def layouts(
        executable: Any,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        effect_count: int,
        in_avals: Sequence[Any],
        out_avals: Sequence[Any],
    ) -> Any:
        if executable.client.platform != platform:
            return original_layouts(executable, inputs, outputs, effect_count, in_avals, out_avals)
        return list(map(_row_major, inputs, in_avals)), list(map(_row_major, outputs, out_avals))

    @functools.wraps(original_compile)
    def compile_with_text(lowered: stages.Lowered, *arguments: Any, **options: Any) -> Any:
        compiled: Any = original_compile(lowered, *arguments, **options)
        if compiled.runtime_executable().client.platform == platform:
            compiled._executable.as_text = lambda: _fused_text(
                library_path, settings(), lowered.as_text().encode()
            )
        return compiled

    pxla._get_layouts_from_executable = layouts  # type: ignore[assignment]
    stages.Lowered.compile = compile_with_text  # type: ignore[method-assign,assignment]
