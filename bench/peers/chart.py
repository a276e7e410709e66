#!/usr/bin/env python3
"""Draws the speed-ups that `compare.py --save` wrote as an SVG bar chart on a log scale.

Usage: chart.py RESULTS.json... > docs/speed.svg
"""

import argparse
import json
import math
from html import escape
from pathlib import Path

INK, FASTER, SLOWER = "#768390", "#3b82d9", "#d9772b"  # legible on white and on near black
LEFT, TOP, PITCH, PLOT_HEIGHT, NAME_HEIGHT, LEAST_WIDTH = 64, 56, 19, 210, 130, 640
END = 'text-anchor="end"'


def text(x: float, y: float, words: str, style: str, turn: int = 0) -> str:
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    return f'<text transform="{place}" {style}>{escape(words)}</text>'


def chart(families: dict[str, dict[str, float]]) -> str:
    """`families` gives the speed-up of each workload of each family."""
    doublings = [math.log2(s) for family in families.values() for s in family.values()]
    low, high = math.floor(min(0, *doublings)), math.ceil(max(1, *doublings))
    right = LEFT + PITCH * (len(doublings) + len(families) - 1)

    def level(speedup: float) -> float:
        return TOP + PLOT_HEIGHT * (high - math.log2(speedup)) / (high - low)

    def rule(speedup: float, opacity: float) -> str:
        return (
            f'<path d="M{LEFT} {level(speedup):.1f}H{right}" stroke="{INK}" opacity="{opacity}"/>'
        )

    title = "Speed-up over the faster of XLA and PyTorch (log scale; above 1x, hlofuse is faster)"
    parts = [text(LEFT, 16, title, 'font-size="13"')]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts += [rule(tick, 0.2), text(LEFT - 8, level(tick) + 4, f"{tick:g}x", END)]
    x = LEFT
    for family, speedups in families.items():
        parts.append(text(x + 2, TOP - 10, family, 'font-size="12" font-weight="bold"'))
        for name, speedup in sorted(speedups.items(), key=lambda item: -item[1]):
            colour = FASTER if speedup >= 1 else SLOWER
            bar = f"M{x + 2} {level(1):.1f}V{level(speedup):.1f}h{PITCH - 4}V{level(1):.1f}"
            parts.append(f'<path d="{bar}" fill="{colour}"/>')
            parts.append(text(x + PITCH / 2 + 3, TOP + PLOT_HEIGHT + 10, name, END, turn=-60))
            x += PITCH
        x += PITCH
    parts.append(rule(1, 1))
    width, height = max(right + 12, LEAST_WIDTH), TOP + PLOT_HEIGHT + NAME_HEIGHT
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="{INK}">'
    )
    return "\n".join([head, *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    families: dict[str, dict[str, float]] = {}
    for path in parser.parse_args().results:
        for row in json.loads(path.read_text()):
            families.setdefault(row["family"], {})[row["name"]] = row["over_best_peer"]
    if not families:
        parser.error("the results hold no workload")
    print(chart(families))


if __name__ == "__main__":
    main()
