"""Registers hlofuse's PJRT plugin with JAX, which imports this package and calls `initialize`."""

import os
from pathlib import Path

from jax._src import xla_bridge
from jax._src.interpreters import mlir

from . import callbacks, compiled, linalg, multiply_add

PLATFORM = "hlofuse"
BELOW_CPU = -1  # a priority that leaves JAX's default backend as it was


def library_path() -> str:
    """The plugin's shared library, which also exports hlofuse's C API."""
    installed = Path(__file__).with_name("libhlofuse_pjrt.so")
    return os.environ.get("HLOFUSE_PJRT_LIBRARY") or str(installed)


def client_options() -> dict[str, str | int | bool]:
    return {
        "backend": os.environ.get("HLOFUSE_BACKEND") or "cpu",
        "device": int(os.environ.get("HLOFUSE_DEVICE") or -1),
        "fast_math": os.environ.get("HLOFUSE_FAST_MATH") == "1",
        "lapack": os.environ.get("HLOFUSE_LAPACK") or linalg.scipy_lapack(),
        f"target:{callbacks.TARGET}": callbacks.function_address(),
    }


def initialize() -> None:
    xla_bridge.register_plugin(
        PLATFORM, priority=BELOW_CPU, library_path=library_path(), options=client_options
    )
    # JAX opens every backend, so its warning about this one would reach programs that never use it.
    xla_bridge._backend_factories[PLATFORM].experimental = False
    # JAX has no public switch for this, and otherwise drops every donation with a warning.
    mlir._platforms_with_donation.append(PLATFORM)
    linalg.register(PLATFORM)
    callbacks.register(PLATFORM)
    multiply_add.register(PLATFORM)
    compiled.register(PLATFORM, library_path(), client_options)
