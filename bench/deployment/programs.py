"""A chain, a loop and a transformer of any size, as HLO text whose parameters are all f32."""

import re
from math import prod
from pathlib import Path

import numpy as np

PREAMBLE = "HloModule m\n" + "".join(
    f"{name} {{\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n"
    f" ROOT c = f32[] {name}(a, b)\n}}\n"
    for name in ("add", "maximum")
)


def chain(size: int) -> str:
    t = f"f32[{size}]"
    return f"""ENTRY main {{
      x = {t} parameter(0)
      a = {t} tanh(x)
      b = {t} exponential(a)
      c = {t} log-plus-one(b)
      ROOT d = {t} sine(c)
    }}"""


def loop(size: int, trips: int) -> str:
    t = f"f32[{size}]"
    return f"""HloModule m
    more {{
      state = (s32[], {t}) parameter(0)
      i = s32[] get-tuple-element(state), index=0
      trips = s32[] constant({trips})
      ROOT more = pred[] compare(i, trips), direction=LT
    }}
    step {{
      state = (s32[], {t}) parameter(0)
      i = s32[] get-tuple-element(state), index=0
      x = {t} get-tuple-element(state), index=1
      one = s32[] constant(1)
      j = s32[] add(i, one)
      r = {t} reverse(x), dimensions={{0}}
      y = {t} atan2(x, r)
      ROOT next = (s32[], {t}) tuple(j, y)
    }}
    ENTRY main {{
      x = {t} parameter(0)
      zero = s32[] constant(0)
      start = (s32[], {t}) tuple(zero, x)
      end = (s32[], {t}) while(start), condition=more, body=step
      ROOT y = {t} get-tuple-element(end), index=1
    }}"""


def listed(numbers: tuple[int, ...] | range) -> str:
    return ",".join(map(str, numbers))


class Graph:
    """Writes instructions. A value is its name."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.dims: dict[str, tuple[int, ...]] = {}
        self.parameter_count = 0

    def add(self, dims: tuple[int, ...], text: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = f32[{listed(dims)}] {text}")
        self.dims[name] = dims
        return name

    def parameter(self, *dims: int) -> str:
        self.parameter_count += 1
        return self.add(dims, f"parameter({self.parameter_count - 1})")

    def apply(self, op: str, x: str, y: str | float | None = None) -> str:
        if isinstance(y, float):
            y = self.add(self.dims[x], f"broadcast({self.scalar(y)}), dimensions={{}}")
        return self.add(self.dims[x], f"{op}({x}, {y})" if y else f"{op}({x})")

    def scalar(self, value: float) -> str:
        return self.add((), f"constant({value})")

    def over_rows(self, op: str, x: str, start: float) -> str:
        dims, last = self.dims[x], len(self.dims[x]) - 1
        reduce = f"reduce({x}, {self.scalar(start)}), dimensions={{{last}}}, to_apply={op}"
        rows = self.add(dims[:last], reduce)
        return self.add(dims, f"broadcast({rows}), dimensions={{{listed(range(last))}}}")

    def mean(self, x: str) -> str:
        return self.apply("divide", self.over_rows("add", x, 0), float(self.dims[x][-1]))

    def layer_norm(self, x: str) -> str:
        x = self.apply("subtract", x, self.mean(x))
        variance = self.apply("add", self.mean(self.apply("multiply", x, x)), 1e-5)
        return self.apply("multiply", x, self.apply("rsqrt", variance))

    def dense(self, x: str, width: int) -> str:
        rows, columns = self.dims[x]
        dims = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
        return self.add((rows, width), f"dot({x}, {self.parameter(columns, width)}), {dims}")

    def attention(self, x: str) -> str:
        tokens, width = self.dims[x]
        heads = width // 64
        split = (tokens, heads, 64)
        q, k, v = (self.add(split, f"reshape({self.dense(x, width)})") for _ in range(3))
        dot = (
            "dot({}, {}), lhs_batch_dims={{{}}}, rhs_batch_dims={{1}}, "
            "lhs_contracting_dims={{2}}, rhs_contracting_dims={{{}}}"
        ).format
        s = self.apply("multiply", self.add((heads, tokens, tokens), dot(q, k, 1, 2)), 0.125)
        s = self.apply("subtract", s, self.over_rows("maximum", s, -np.inf))
        s = self.apply("exponential", s)
        s = self.apply("divide", s, self.over_rows("add", s, 0))
        y = self.add((heads, tokens, 64), dot(s, v, 0, 0))
        y = self.add(split, f"transpose({y}), dimensions={{1,0,2}}")
        return self.dense(self.add((tokens, width), f"reshape({y})"), width)


def transformer(tokens: int, width: int, layers: int) -> str:
    g = Graph()
    x = g.parameter(tokens, width)
    for _ in range(layers):
        x = g.apply("add", x, g.attention(g.layer_norm(x)))
        up = g.dense(g.layer_norm(x), 4 * width)
        x = g.apply("add", x, g.dense(g.apply("multiply", up, g.apply("logistic", up)), width))
    return PREAMBLE + "ENTRY main {\n" + "\n".join(g.lines[:-1]) + f"\nROOT {g.lines[-1]}\n}}\n"


def save_inputs(text: str, folder: Path) -> list[Path]:
    """Draws the entry's arguments. A matrix is scaled as a layer's weights are."""
    random = np.random.default_rng(0)
    paths = []
    for shape, number in re.findall(r"\[([\d,]*)\] parameter\((\d+)\)", text.split("ENTRY")[1]):
        dims = [int(d) for d in shape.split(",") if d]
        paths.append(folder / f"input{number}.npy")
        np.save(paths[-1], (random.normal(size=dims) / prod(dims[:-1]) ** 0.5).astype("float32"))
    return paths
