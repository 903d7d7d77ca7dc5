"""Prints one scalable HLO module whose shape is hard on a compiler: wide, deep or repetitive."""

import argparse
import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


def joined(items: Iterable[object]) -> str:
    return ",".join(map(str, items))


def array(kind: str, dims: Sequence[int]) -> str:
    return f"{kind}[{joined(dims)}]"


@dataclass(frozen=True)
class Value:
    name: str
    shape: str
    kind: str = ""
    dims: tuple[int, ...] = ()
    elements: tuple["Value", ...] = ()


class Builder:
    """Collects one computation; `module` holds the finished ones, by name."""

    def __init__(self, module: dict[str, str]) -> None:
        self.module = module
        self.lines: list[str] = []
        self.parameters: list[Value] = []

    def emit(self, like: Value, text: str) -> Value:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {like.shape} {text}")
        return Value(name, like.shape, like.kind, like.dims, like.elements)

    def op(self, op: str, like: Value, operands: Sequence[Value], attributes: str = "") -> Value:
        names = ", ".join(operand.name for operand in operands)
        return self.emit(like, f"{op}({names}){', ' + attributes if attributes else ''}")

    def same(self, op: str, *operands: Value) -> Value:
        return self.op(op, operands[-1], operands)

    def parameter(self, like: Value) -> Value:
        self.parameters.append(self.emit(like, f"parameter({len(self.parameters)})"))
        return self.parameters[-1]

    def scalar(self, value: float, kind: str = "f32") -> Value:
        return self.emit(of(kind=kind), f"constant({value})")

    def broadcast(self, x: Value, dims: Sequence[int], mapping: Sequence[int] = ()) -> Value:
        return self.op(
            "broadcast", of(*dims, kind=x.kind), [x], f"dimensions={{{joined(mapping)}}}"
        )

    def splat(self, value: float, like: Value) -> Value:
        return self.broadcast(self.scalar(value, like.kind), like.dims)

    def reshape(self, x: Value, *dims: int) -> Value:
        return self.op("reshape", of(*dims, kind=x.kind), [x])

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        like = of(*(x.dims[d] for d in order), kind=x.kind)
        return self.op("transpose", like, [x], f"dimensions={{{joined(order)}}}")

    def slice(self, x: Value, start: int, limit: int, axis: int = 0) -> Value:
        box = [(start, limit) if d == axis else (0, size) for d, size in enumerate(x.dims)]
        like = of(*(high - low for low, high in box), kind=x.kind)
        return self.op("slice", like, [x], f"slice={{{joined(f'[{a}:{b}]' for a, b in box)}}}")

    def concatenate(self, xs: Sequence[Value], axis: int = 0) -> Value:
        dims = list(xs[0].dims)
        dims[axis] = sum(x.dims[axis] for x in xs)
        return self.op("concatenate", of(*dims, kind=xs[0].kind), xs, f"dimensions={{{axis}}}")

    def dot(self, x: Value, y: Value, left: int = 1, right: int = 0) -> Value:
        dims = x.dims[:left] + x.dims[left + 1 :] + y.dims[:right] + y.dims[right + 1 :]
        attributes = f"lhs_contracting_dims={{{left}}}, rhs_contracting_dims={{{right}}}"
        return self.op("dot", of(*dims), [x, y], attributes)

    def combiner(self, op: str = "add") -> str:
        b = Builder(self.module)
        return b.finish(f"{op}_f32", b.same(op, b.parameter(of()), b.parameter(of())))

    def reduce(self, x: Value, axes: Sequence[int]) -> Value:
        like = of(*(size for d, size in enumerate(x.dims) if d not in axes))
        attributes = f"dimensions={{{joined(axes)}}}, to_apply={self.combiner()}"
        return self.op("reduce", like, [x, self.scalar(0)], attributes)

    def compare(self, x: Value, y: Value, direction: str = "LT") -> Value:
        return self.op("compare", of(*x.dims, kind="pred"), [x, y], f"direction={direction}")

    def tuple(self, xs: Sequence[Value]) -> Value:
        return self.op("tuple", tuple_of(xs), xs)

    def split(self, x: Value) -> list[Value]:
        return [
            self.op("get-tuple-element", e, [x], f"index={i}") for i, e in enumerate(x.elements)
        ]

    def loop(
        self, state: Sequence[Value], step: Callable[["Builder", list[Value]], list[Value]]
    ) -> list[Value]:
        """Two trips of `step`."""
        initial = self.tuple([self.scalar(0, "s32"), *state])
        body, test = Builder(self.module), Builder(self.module)
        count, *inside = body.split(body.parameter(initial))
        root = body.tuple([body.same("add", count, body.scalar(1, "s32")), *step(body, inside)])
        count = test.op("get-tuple-element", count, [test.parameter(initial)], "index=0")
        number = len(self.module)
        condition = test.finish(f"test{number}", test.compare(count, test.scalar(2, "s32")))
        attributes = f"condition={condition}, body={body.finish(f'body{number}', root)}"
        return self.split(self.op("while", initial, [initial], attributes))[1:]

    def finish(self, name: str, root: Value) -> str:
        lines = [("ROOT " if x.startswith(f"{root.name} =") else "") + x for x in self.lines]
        self.module[name] = f"{name} {{\n  " + "\n  ".join(lines) + "\n}\n"
        return name


def of(*dims: int, kind: str = "f32") -> Value:
    return Value("", array(kind, dims), kind, dims)


def tuple_of(xs: Sequence[Value]) -> Value:
    return Value("", f"({', '.join(x.shape for x in xs)})", elements=tuple(xs))


Family = Callable[[Builder, int], list[Value]]
FAMILIES: dict[str, Family] = {}


def family(build: Family) -> Family:
    FAMILIES[build.__name__] = build
    return build


def total(b: Builder, xs: Sequence[Value]) -> Value:
    result = xs[0]
    for x in xs[1:]:
        result = b.same("add", result, x)
    return result


# Width.


@family
def many_sizes(b: Builder, n: int) -> list[Value]:
    """One op on each of n small parameters, all of different sizes."""
    return [b.same("negate", b.parameter(of(i + 1))) for i in range(n)]


@family
def sum_parameters(b: Builder, n: int) -> list[Value]:
    """The sum of n parameters."""
    return [total(b, [b.parameter(of(1024)) for _ in range(n)])]


@family
def stack_parameters(b: Builder, n: int) -> list[Value]:
    """One concatenate of n parameters, as ravel_pytree makes."""
    return [b.concatenate([b.parameter(of(8 + i % 7)) for i in range(n)])]


@family
def unstack(b: Builder, n: int) -> list[Value]:
    """Concatenates n parameters, scales them, and slices them apart: a flat optimizer."""
    flat = b.concatenate([b.parameter(of(16)) for _ in range(n)])
    flat = b.same("multiply", flat, flat)
    return [b.slice(flat, 16 * i, 16 * i + 16) for i in range(n)]


def adam_step(b: Builder, w: Value, g: Value) -> list[Value]:
    m = b.same("add", b.same("multiply", b.parameter(w), b.splat(0.9, w)), g)
    v = b.same("add", b.same("abs", b.parameter(w)), b.same("multiply", g, g))
    return [b.same("subtract", w, b.same("divide", m, b.same("sqrt", v))), m, v]


@family
def clip_by_global_norm(b: Builder, n: int) -> list[Value]:
    """Scales n gradients by the norm of them all."""
    gradients = [b.parameter(of(8 + i % 37, 32)) for i in range(n)]
    scale = b.same(
        "rsqrt", total(b, [b.reduce(b.same("multiply", g, g), [0, 1]) for g in gradients])
    )
    return [b.same("multiply", g, b.broadcast(scale, g.dims)) for g in gradients]


@family
def sibling_reductions(b: Builder, n: int) -> list[Value]:
    """n row sums over one large array: a histogram written with comparisons."""
    x = b.parameter(of(256, 1024))
    return [b.reduce(b.same("maximum", x, b.splat(i, x)), [1]) for i in range(n)]


@family
def sibling_transposes(b: Builder, n: int) -> list[Value]:
    """n transposed parameters."""
    return [b.transpose(b.parameter(of(64, 48)), [1, 0]) for _ in range(n)]


@family
def there_and_back(b: Builder, n: int) -> list[Value]:
    """An elementwise chain and its gradient: every step stays alive until the way back."""
    p = b.parameter(of(1024))
    xs = [b.parameter(p)]
    for _ in range(n):
        xs.append(b.same("subtract", b.same("multiply", xs[-1], xs[-1]), p))
    g = xs[-1]
    for x in reversed(xs):
        g = b.same("add", b.same("multiply", g, x), p)
    return [g]


def sort(b: Builder, xs: Sequence[Value]) -> Value:
    c = Builder(b.module)
    ps = [c.parameter(of()) for _ in range(2 * len(xs))]
    name = c.finish(f"less{len(xs)}", c.compare(ps[0], ps[1]))
    like = tuple_of(xs) if len(xs) > 1 else xs[0]
    return b.op("sort", like, xs, f"dimensions={{0}}, is_stable=true, to_apply={name}")


# Depth.


@family
def rnn(b: Builder, n: int) -> list[Value]:
    """An unrolled recurrent cell, whose states are stacked."""
    inputs, w, h = b.parameter(of(4 * n, 16)), b.parameter(of(16, 16)), b.parameter(of(4, 16))
    states = []
    for i in range(n):
        h = b.same("tanh", b.same("add", b.dot(h, w), b.slice(inputs, 4 * i, 4 * i + 4)))
        states.append(h)
    return [b.concatenate(states)]


@family
def small_products(b: Builder, n: int) -> list[Value]:
    """A chain of 4x4 products: a robot's links."""
    x = b.parameter(of(4, 4))
    w = b.parameter(x)
    for _ in range(n):
        x = b.same("tanh", b.dot(x, w))
    return [x]


@family
def scatters(b: Builder, n: int) -> list[Value]:
    """A chain of scatter-adds."""
    x, at, u = b.parameter(of(512)), b.parameter(of(16, 1, kind="s32")), b.parameter(of(16))
    attributes = (
        "update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
        f"index_vector_dim=1, to_apply={b.combiner()}"
    )
    for i in range(n):
        x = b.op("scatter", x, [x, b.same("add", at, b.splat(i, at)), u], attributes)
    return [x]


@family
def sorts(b: Builder, n: int) -> list[Value]:
    """A chain of sorts."""
    x, p = b.parameter(of(256)), b.parameter(of(256))
    for i in range(n):
        x = sort(b, [b.same("add", b.same("multiply", x, b.splat(-1 - 1 / (i + 1), x)), p)])
    return [x]


@family
def pointer_jumping(b: Builder, n: int) -> list[Value]:
    """x = x[x], n times."""
    x = b.parameter(of(1024, kind="s32"))
    attributes = (
        "offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, "
        "slice_sizes={1}"
    )
    for _ in range(n):
        x = b.op("gather", x, [x, x], attributes)
    return [x]


@family
def fill_rows(b: Builder, n: int) -> list[Value]:
    """out = out.at[i].set(f(out[i - 1])), at constant places."""
    x = b.parameter(of(n + 1, 32))
    zero = b.scalar(0, "s32")
    for i in range(n):
        row = b.same("tanh", b.slice(x, i, i + 1))
        x = b.op("dynamic-update-slice", x, [x, row, b.scalar(i + 1, "s32"), zero])
    return [x]


@family
def write_rows(b: Builder, n: int) -> list[Value]:
    """n writes of a row into a cache, at run-time places."""
    x, row, at = b.parameter(of(512, 32)), b.parameter(of(1, 32)), b.parameter(of(kind="s32"))
    zero = b.scalar(0, "s32")
    for i in range(n):
        row = b.same("multiply", row, b.splat(0.5, row))
        place = b.same("add", at, b.scalar(i, "s32"))
        x = b.op("dynamic-update-slice", x, [x, row, place, zero])
    return [x]


@family
def append(b: Builder, n: int) -> list[Value]:
    """A list that grows by a function of its last element."""
    x = b.parameter(of(1))
    for i in range(n):
        x = b.concatenate([x, b.same("cosine", b.slice(x, i, i + 1))])
    return [x]


@family
def taps(b: Builder, n: int) -> list[Value]:
    """A filter of n taps over a computed signal."""
    x = b.same("sine", b.parameter(of(4096 + n)))
    shifted = [b.slice(x, i, i + 4096) for i in range(n)]
    return [total(b, [b.same("multiply", s, b.splat(i + 2, s)) for i, s in enumerate(shifted)])]


def heavy_chain(b: Builder, n: int, op: str, kind: str) -> list[Value]:
    x = b.parameter(of(1024, kind=kind))
    p = b.parameter(x)
    for _ in range(n):
        x = b.same(op, b.same("add", x, p), p) if op in ("power", "divide") else b.same(op, x)
    return [x]


@family
def sine_f32(b: Builder, n: int) -> list[Value]:
    """A chain of f32 sines."""
    return heavy_chain(b, n, "sine", "f32")


@family
def divide_f32(b: Builder, n: int) -> list[Value]:
    """A continued fraction."""
    return heavy_chain(b, n, "divide", "f32")


@family
def gates(b: Builder, n: int) -> list[Value]:
    """n one-qubit gates on a state of rank 16."""
    x, gate, chance = b.parameter(of(*[2] * 16)), b.parameter(of(2, 2)), random.Random(0)
    for _ in range(n):
        axis = chance.randrange(16)
        order = list(range(1, 16))
        order.insert(axis, 0)
        x = b.transpose(b.dot(gate, x, 1, axis), order)
    return [x]


@family
def shuffles(b: Builder, n: int) -> list[Value]:
    """Adds random transposes of rank 12."""
    x, chance = b.parameter(of(*[2] * 12)), random.Random(0)
    for _ in range(n):
        x = b.same("add", x, b.transpose(x, chance.sample(range(12), 12)))
    return [x]


@family
def rank(b: Builder, n: int) -> list[Value]:
    """Reverses the dimensions of an array of rank n, and sums every other one. n <= 38."""
    x = b.transpose(b.parameter(of(*[2] * n)), range(n - 1, -1, -1))
    return [x, b.reduce(x, range(0, n, 2))]


@family
def layouts(b: Builder, n: int) -> list[Value]:
    """A chain of copies between random layouts."""
    x, chance = b.parameter(of(3, 5, 7, 9, 11)), random.Random(0)
    for _ in range(n):
        shape = f"{array('f32', x.dims)}{{{joined(chance.sample(range(5), 5))}}}"
        x = b.op("copy", Value("", shape, "f32", x.dims), [x])
        x = b.same("multiply", x, x)
    return [x]


@family
def cumulative_sums(b: Builder, n: int) -> list[Value]:
    """A chain of cumulative sums, as reduce-windows."""
    x, zero = b.parameter(of(64)), b.scalar(0)
    for _ in range(n):
        window = f"window={{size=64 pad=63_0}}, to_apply={b.combiner()}"
        x = b.same("tanh", b.op("reduce-window", x, [x, zero], window))
    return [x]


@family
def draws(b: Builder, n: int) -> list[Value]:
    """n draws of random bits, each from the last one's state."""
    state, results = b.parameter(of(2, kind="u64")), []
    for _ in range(n):
        like = tuple_of([state, of(64, kind="u32")])
        state, bits = b.split(b.op("rng-bit-generator", like, [state], "algorithm=rng_three_fry"))
        results.append(bits)
    return [total(b, results)]


# Constants.


def table(b: Builder, values: Sequence[int], kind: str = "f32") -> Value:
    return b.emit(of(len(values), kind=kind), f"constant({{{joined(values)}}})")


@family
def huge_constant(b: Builder, n: int) -> list[Value]:
    """One constant of 100 n elements."""
    return [b.same("add", b.parameter(of(100 * n)), table(b, [i % 97 for i in range(100 * n)]))]


@family
def shared_constant(b: Builder, n: int) -> list[Value]:
    """n steps that each read one constant of 100 n elements, and reduce."""
    c, x = table(b, [i % 97 for i in range(100 * n)]), b.parameter(of(100 * n))
    for _ in range(n):
        x = b.same("add", c, b.broadcast(b.reduce(b.same("multiply", x, c), [0]), x.dims))
    return [x]


# Control flow.


@family
def wide_loop(b: Builder, n: int) -> list[Value]:
    """A loop that updates n arrays."""
    state = [b.parameter(of(64)) for _ in range(n)]
    return b.loop(state, lambda c, xs: [c.same("multiply", x, x) for x in xs])


@family
def rotating_loop(b: Builder, n: int) -> list[Value]:
    """A loop whose n arrays each move on by one place: a delay line."""
    state = [b.parameter(of(64)) for _ in range(n)]
    return b.loop(state, lambda c, xs: [*xs[1:], c.same("negate", xs[0])])


@family
def loops_in_a_row(b: Builder, n: int) -> list[Value]:
    """n loops, each on the last one's result."""
    xs = [b.parameter(of(64)), b.parameter(of(64))]
    for _ in range(n):
        xs = b.loop(xs, lambda c, s: [c.same("add", *s), s[1]])
    return xs


@family
def nested_loops(b: Builder, n: int) -> list[Value]:
    """Loops nested n deep, over 8 arrays. n <= 255."""

    def level(depth: int) -> Callable[[Builder, list[Value]], list[Value]]:
        def step(c: Builder, xs: list[Value]) -> list[Value]:
            xs = [c.same("add", xs[0], xs[depth % 8]), *xs[1:]]
            return c.loop(xs, level(depth + 1)) if depth < n else xs

        return step

    return level(0)(b, [b.parameter(of(64)) for _ in range(8)])


@family
def branches(b: Builder, n: int) -> list[Value]:
    """One conditional with n branches."""
    at, x, names = b.parameter(of(kind="s32")), b.parameter(of(64)), []
    for i in range(n):
        c = Builder(b.module)
        names.append(c.finish(f"branch{i}", c.same("add", c.parameter(x), c.splat(i, x))))
    return [b.op("conditional", x, [at] + [x] * n, f"branch_computations={{{joined(names)}}}")]


@family
def conditionals_in_a_row(b: Builder, n: int) -> list[Value]:
    """n conditionals, each of which may leave its operand as it is."""
    test, x = b.parameter(of(kind="pred")), b.parameter(of(64))
    yes, no = Builder(b.module), Builder(b.module)
    attributes = (
        f"true_computation={yes.finish('yes', yes.same('negate', yes.parameter(x)))}, "
        f"false_computation={no.finish('no', no.parameter(x))}"
    )
    for _ in range(n):
        x = b.op("conditional", x, [test, x, x], attributes)
    return [x]


@family
def shared_loop(b: Builder, n: int) -> list[Value]:
    """n calls of one function, which holds a loop of 200 instructions."""

    def step(c: Builder, xs: list[Value]) -> list[Value]:
        x = xs[0]
        for _ in range(100):
            x = c.same("subtract", c.same("multiply", x, x), xs[1])
        return [x, xs[1]]

    f = Builder(b.module)
    name = f.finish("solve", f.loop([f.parameter(of(64)), f.parameter(of(64))], step)[0])
    x, p = b.parameter(of(64)), b.parameter(of(64))
    for _ in range(n):
        x = b.op("call", x, [x, p], f"to_apply={name}")
    return [x]


@family
def nested_calls(b: Builder, n: int) -> list[Value]:
    """Calls nested n deep, each adding one op."""
    name = ""
    for i in range(n):
        c = Builder(b.module)
        x = c.same("abs" if i % 2 else "negate", c.parameter(of(64)))
        name = c.finish(f"level{i}", c.op("call", x, [x], f"to_apply={name}") if name else x)
    return [b.op("call", of(64), [b.parameter(of(64))], f"to_apply={name}")]


@family
def wide_barrier(b: Builder, n: int) -> list[Value]:
    """n arrays through one barrier, with equal work on both sides."""
    xs = [b.parameter(of(256, 256)) for _ in range(n)]
    before = total(b, [b.same("multiply", x, x) for x in xs])
    *xs, before = b.split(b.same("opt-barrier", b.tuple([*xs, before])))
    return [b.same("add", b.same("multiply", x, x), before) for x in xs]


# Recomputation, all unmarked.


def layer(b: Builder, x: Value, w: Value) -> Value:
    return b.same("tanh", b.dot(x, w))


def backward(
    b: Builder, x: Value, ws: Sequence[Value], g: Value, fan: int, out: list[Value]
) -> Value:
    """The gradient through `ws`, recomputing them in `fan` pieces at each level."""
    if len(ws) == 1:
        y = layer(b, x, ws[0])
        g = b.same("subtract", g, b.same("multiply", g, b.same("multiply", y, y)))
        out.append(b.dot(x, g, 0, 0))
        return b.dot(g, ws[0], 1, 1)
    step = math.ceil(len(ws) / fan)
    starts = [x]
    for first in range(step, len(ws), step):
        for w in ws[first - step : first]:
            x = layer(b, x, w)
        starts.append(x)
    for k, start in reversed(list(enumerate(starts))):
        g = backward(b, start, ws[k * step : (k + 1) * step], g, fan, out)
    return g


def training_step(b: Builder, n: int, fan: int) -> list[Value]:
    x = y = b.parameter(of(4096, 64))
    ws = [b.parameter(of(64, 64)) for _ in range(n)]
    for w in ws:
        y = layer(b, y, w)
    gradients: list[Value] = []
    backward(b, x, ws, y, fan, gradients)
    return gradients


@family
def checkpoint_sqrt(b: Builder, n: int) -> list[Value]:
    """n layers, recomputed in blocks of sqrt(n)."""
    return training_step(b, n, math.isqrt(n) + 1)


@family
def checkpoint_binary(b: Builder, n: int) -> list[Value]:
    """n layers, recomputed by halves: checkpoints nested log n deep."""
    return training_step(b, n, 2)


@family
def duplicates(b: Builder, n: int) -> list[Value]:
    """One product, written again in each of n steps."""
    x, w = b.parameter(of(1024, 64)), b.parameter(of(64, 64))
    h = x
    for _ in range(n):
        h = b.same("add", b.dot(h, w), layer(b, x, w))
    return [h]


@family
def duplicate_masks(b: Builder, n: int) -> list[Value]:
    """Each of n steps casts the same n / 10 weights in turn."""
    weights = [b.parameter(of(64, 64, kind="bf16")) for _ in range(max(n // 10, 1))]
    h = b.parameter(of(2048, 64))
    for i in range(n):
        h = layer(b, h, b.op("convert", of(64, 64), [weights[i % len(weights)]]))
    return [h]


@family
def invariant_casts(b: Builder, n: int) -> list[Value]:
    """A loop that casts n weights in each trip."""

    def step(c: Builder, xs: list[Value]) -> list[Value]:
        h = xs[0]
        for w in xs[1:]:
            h = layer(c, h, c.op("convert", of(64, 64), [w]))
        return [h, *xs[1:]]

    state = [b.parameter(of(2048, 64))] + [b.parameter(of(64, 64, kind="bf16")) for _ in range(n)]
    return b.loop(state, step)[:1]


def module_text(name: str, size: int, fused: bool) -> str:
    return text_of(FAMILIES[name], name, size, fused)


def text_of(build: Family, name: str, size: int, fused: bool) -> str:
    module: dict[str, str] = {}
    b = Builder(module)
    results = build(b, size)
    root = results[0] if len(results) == 1 else b.tuple(results)
    if fused:
        body, b = b, Builder(module)
        operands = [b.parameter(p) for p in body.parameters]
        root = b.op("fusion", root, operands, f"kind=kLoop, calls={body.finish('fused', root)}")
    b.finish("ENTRY main", root)
    return f"HloModule {name}_{size}\n\n" + "\n".join(module.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=FAMILIES)
    parser.add_argument("size", nargs="?", type=int)
    parser.add_argument("--fused", action="store_true", help="as one ready-made fusion")
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    if arguments.list or arguments.size is None:
        for name, build in FAMILIES.items():
            print(f"{name:24}{build.__doc__}")
    else:
        print(module_text(arguments.name, arguments.size, arguments.fused), end="")


if __name__ == "__main__":
    main()
