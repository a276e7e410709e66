"""Lowers JAX's multiply-adds, whose StableHLO op is newer than the version that we ask for."""

from typing import Any

import numpy as np
from jax import lax
from jax._src.interpreters import mlir


def fused(context: Any, *operands: Any) -> Any:
    (result,) = context.avals_out
    stretched = mlir.multi_broadcast_in_dim(
        context, operands, context.avals_in, result.shape, result.sharding
    )
    types = [stretched[0].type]
    return mlir.custom_call("mhlo.fma", result_types=types, operands=stretched).results


def fused_if_cheap(context: Any, *operands: Any) -> Any:
    # jax.export refuses a custom call that it does not know.
    if context.avals_out[0].dtype in (np.float32, np.float64) and not context.is_forward_compat():
        return fused(context, *operands)
    return mlir.lower_fun(lambda x, y, z: x * y + z, multiple_results=False)(context, *operands)


def register(platform: str) -> None:
    """Older releases of JAX have neither primitive."""
    for name, rule in (("fma_p", fused), ("fmuladd_p", fused_if_cheap)):
        if hasattr(lax, name):
            mlir.register_lowering(getattr(lax, name), rule, platform=platform)
