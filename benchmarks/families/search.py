"""Grows random families of modules, and flags each on which a tool's CPU time is not linear.

A seed gives one step of a few ops, which the family repeats. Exits with 2 if anything was flagged.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks import harness
from benchmarks.families import scaling
from benchmarks.families.stress_families import Builder, Value, of, text_of


@dataclass
class Chain:
    """A module in the making. Each move takes `x` and gives a value of the same shape."""

    b: Builder
    x: Value
    step: int = 0
    history: list[Value] = field(default_factory=list)
    kept: list[Value] = field(default_factory=list)


def shift(c: Chain, distance: int) -> Value:
    size = c.x.dims[0]
    at = 1 + distance % (size - 1)
    return c.b.concatenate([c.b.slice(c.x, at, size), c.b.slice(c.x, 0, at)])


def keep(c: Chain, value: Value) -> Value:
    c.kept.append(value)
    return c.x


def update_row(c: Chain, place: Value) -> Value:
    row = c.b.slice(c.x, 0, 1)
    return c.b.op("dynamic-update-slice", c.x, [c.x, row, place, c.b.scalar(0, "s32")])


def computed_place(c: Chain) -> Value:
    corner = c.b.reshape(c.b.slice(c.b.slice(c.x, 0, 1), 0, 1, axis=1))
    return c.b.op("convert", of(kind="s32"), [corner])


def shuffle(c: Chain) -> Value:
    rows, columns = c.x.dims
    return c.b.reshape(c.b.transpose(c.b.reshape(c.x, columns * 2, rows // 2), [1, 0]), *c.x.dims)


def spread_sum(c: Chain, axis: int) -> Value:
    return c.b.broadcast(c.b.reduce(c.x, [axis]), c.x.dims, [1 - axis])


MOVES: dict[str, Callable[[Chain], Value]] = {
    "tanh": lambda c: c.b.same("tanh", c.x),
    "sine": lambda c: c.b.same("sine", c.x),
    "square_root": lambda c: c.b.same("sqrt", c.x),
    "divide": lambda c: c.b.same("divide", c.history[0], c.x),
    "new_constant": lambda c: c.b.same("multiply", c.x, c.b.splat(c.step + 2, c.x)),
    "new_parameter": lambda c: c.b.same("add", c.x, c.b.parameter(c.x)),
    "add_previous": lambda c: c.b.same("add", c.x, c.history[-1]),
    "add_distant": lambda c: c.b.same("add", c.x, c.history[len(c.history) // 2]),
    "stencil": lambda c: c.b.same("add", c.x, shift(c, 0)),
    "moving_shift": lambda c: shift(c, c.step),
    "add_transposed": lambda c: c.b.same("add", c.x, c.b.transpose(c.x, [1, 0])),
    "shuffle": shuffle,
    "normalize_rows": lambda c: c.b.same("subtract", c.x, spread_sum(c, 1)),
    "normalize_columns": lambda c: c.b.same("subtract", c.x, spread_sum(c, 0)),
    "product": lambda c: c.b.dot(c.x, c.history[0]),
    "update_at_constant": lambda c: update_row(c, c.b.scalar(c.step % c.x.dims[0], "s32")),
    "update_at_computed": lambda c: update_row(c, computed_place(c)),
    "keep": lambda c: keep(c, c.x),
    "keep_row": lambda c: keep(c, c.b.slice(c.x, 0, 1)),
    "keep_sum": lambda c: keep(c, c.b.reshape(c.b.reduce(c.x, [0]), 1, c.x.dims[1])),
}


@dataclass(frozen=True)
class Recipe:
    moves: list[str]
    side: int
    # Whether what the steps keep is concatenated, rather than returned piece by piece.
    stacks: bool
    fused: bool

    @classmethod
    def of_seed(cls, seed: int) -> Recipe:
        chance = random.Random(seed)
        moves = chance.choices(list(MOVES), k=chance.randint(1, 5))
        side = chance.choice([4, 6, 32, 100, 512])
        return cls(["add_previous", *moves], side, chance.random() < 0.5, chance.random() < 0.5)

    def build(self, b: Builder, steps: int) -> list[Value]:
        chain = Chain(b, b.parameter(of(self.side, self.side)))
        chain.history.append(b.parameter(chain.x))
        for step in range(steps):
            chain.step, before = step, chain.x
            for move in self.moves:
                chain.x = MOVES[move](chain)
            chain.history.append(before)
        results = [chain.x, *chain.kept]
        return [b.concatenate(results)] if self.stacks else results

    def text(self, steps: int) -> str:
        return text_of(self.build, "random", steps, self.fused)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--minutes", type=float, default=1, help="of CPU time; 0 tries one seed")
    parser.add_argument("--instructions", type=int, default=4000, help="of the larger module")
    parser.add_argument("--show", type=int, metavar="STEPS", help="print the first seed's module")
    scaling.add_tools_flag(parser)
    args = parser.parse_args()
    if args.show:
        print(Recipe.of_seed(args.first).text(args.show))
        return 0

    finds = 0
    for seed in itertools.count(args.first):
        recipe = Recipe.of_seed(seed)
        sizes = scaling.sizes_up_to(args.instructions, recipe.text, 2)
        for row in scaling.measure(recipe.text, sizes, args.tools):
            if not row["is_linear"]:
                harness.emit({"seed": seed} | vars(recipe) | row)
                finds += 1
        if sum(os.times()[:4]) >= 60 * args.minutes:
            break
    print(f"{finds} finds in seeds {args.first} to {seed}", file=sys.stderr)
    return 2 if finds else 0


if __name__ == "__main__":
    sys.exit(main())
