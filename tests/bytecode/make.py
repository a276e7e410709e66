"""Writes the files of this folder: each program as JAX prints it, and as portable bytecode.

Usage: make.py, with jax installed. tests/bytecode_test.c lists what it writes.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src.interpreters import mlir
from jax._src.lib import _jax
from jax.sharding import NamedSharding, PartitionSpec
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

FOLDER = Path(__file__).parent
MESH = jax.sharding.Mesh(jax.devices()[:1], ("i",))


def ops(x, at):
    """Attributes of every kind, and regions that use outer values; nothing newer than 0.9.0."""
    y = lax.fori_loop(0, 3, lambda _, v: lax.cond(v[0, 0] > 0, jnp.exp, lambda u: u * x, v), x)
    image = lax.conv_general_dilated(y[None, None], x[None, None, :2, :3], (2, 1), [(1, 0), (2, 2)])
    pooled = lax.reduce_window(y, -np.inf, lax.max, (2, 2), (1, 2), [(0, 1), (1, 1)])
    mask = np.array([True, False, False, True] * 4).reshape(4, 4)
    return (
        image,
        lax.pad(pooled, 0.5, [(-1, 2, 1), (0, 0, 0)]),
        lax.sort(x[at].at[at].add(y[::2]), dimension=0),
        lax.dot(jnp.where(mask, x, np.arange(16.0).reshape(4, 4)), y.T, precision="highest"),
        lax.fft(x + 1j, "FFT", (4,)),
    )


def wrappers(x, at):
    """CHLO's composites, Shardy's ops, collectives, a donation and the newer versions of ops."""
    y = lax.with_sharding_constraint(jnp.arccos(x), NamedSharding(MESH, PartitionSpec("i")))
    y = jax.shard_map(
        lambda part: lax.psum(part, "i") + lax.all_gather(part, "i", axis=1, tiled=True),
        mesh=MESH,
        in_specs=PartitionSpec("i"),
        out_specs=PartitionSpec("i"),
    )(y)
    picked = jax.vmap(lambda row, i: row[i])(x[:2], at)
    return jnp.dot(y, jnp.tanh(x), precision="BF16_BF16_F32"), lax.top_k(picked, 1)


def write(function, versions, **options):
    arguments = jax.ShapeDtypeStruct((4, 4), "float32"), jax.ShapeDtypeStruct((2,), "int32")
    text = jax.jit(function, **options).lower(*arguments).as_text()
    for version in versions:
        with mlir.make_ir_context():
            data = _jax.mlir.serialize_portable_artifact(
                text, version, use_mixed_serialization=True
            )
            module = stablehlo.deserialize_portable_artifact(ir.Context.current, data)
            (FOLDER / f"{function.__name__}-{version}.mlirbc").write_bytes(data)
            (FOLDER / f"{function.__name__}.mlir").write_text(str(module))


def write_bare_top_k():
    """StableHLO's own writer, unlike JAX's, leaves CHLO's ops as they are."""
    text = """func.func @main(%x: tensor<5xf32>) -> tensor<2xf32> {
      %v, %i = chlo.top_k(%x, k = 2) : tensor<5xf32> -> (tensor<2xf32>, tensor<2xi32>)
      return %v : tensor<2xf32>\n}\n"""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        (FOLDER / "top_k.mlir").write_text(str(module))
        data = stablehlo.serialize_portable_artifact(module, "1.13.0", allow_other_dialects=True)
        (FOLDER / "top_k-1.13.0.mlirbc").write_bytes(data)


write_bare_top_k()
write(ops, ["0.9.0", "0.14.0", "1.13.0"])
write(wrappers, ["1.13.0", "1.27.0"], donate_argnums=0)
