"""Random configurations of the ops that have dimension numbers, on small whole numbers."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from case import TYPES, Array, Case, braces, shape, shape_of

RANDOM = random.Random(0)
between = RANDOM.randint


def reducer(op: str, element: str = "s32") -> str:
    result = "pred" if "compare" in op else element
    parameters = f"  x = {element}[] parameter(0)\n  y = {element}[] parameter(1)\n"
    return f"{op.split('(')[0]} {{\n{parameters}  ROOT z = {result}[] {op}\n}}\n"


ADD = reducer("add(x, y)")


def values(dims: Sequence[int], element: str = "s32", low: int = -9, high: int = 9) -> Array:
    def draw() -> Array:
        return np.reshape([between(low, high) for _ in range(int(np.prod(dims)))], dims)

    return np.asarray(draw() + 1j * draw() if element[0] == "c" else draw()).astype(TYPES[element])


def sizes(rank: int, low: int = 1, high: int = 4) -> list[int]:
    return [between(low, high) for _ in range(rank)]


def shuffled(count: int) -> list[int]:
    return RANDOM.sample(range(count), count)


def placed(items: Sequence[int], places: Sequence[int]) -> list[int]:
    return [items[places.index(d)] for d in range(len(items))]


def pad() -> Case:
    dims = sizes(2, 0)
    config = [(between(-3, 2), between(-3, 2), between(0, 2)) for _ in dims]
    result = [a + b + n + max(n - 1, 0) * i for n, (a, b, i) in zip(dims, config, strict=True)]
    if min(result) < 1:
        return pad()
    text = "pad(a, b), padding=" + "x".join("_".join(map(str, c)) for c in config)
    return Case("pad", [values(dims), values([])], [(shape("s32", result), text)])


def slices() -> Case:
    dims, part = sizes(2, 3, 5), sizes(2, 1, 3)
    starts = [values([], "s8", -2, 5), values([], "s8", -2, 5)]
    strided = f"slice(a), slice={{[1:{dims[0]}:2], [0:{dims[1]}:3]}}"
    instructions = [
        (shape("s32", part), f"dynamic-slice(a, c, d), dynamic_slice_sizes={braces(part)}"),
        (shape("s32", dims), "dynamic-update-slice(a, b, c, d)"),
        (shape("s32", dims), f"reverse(a), dimensions={braces(shuffled(2)[: between(1, 2)])}"),
        (shape("s32", [dims[0] // 2, (dims[1] + 2) // 3]), strided),
        (shape("s32", [dims[0], 2, dims[1]]), "broadcast(a), dimensions={0,2}"),
    ]
    return Case("slices", [values(dims), values(part), *starts], instructions)


def gather_and_scatter() -> Case:
    dims = sizes(3, 2)
    order = shuffled(3)
    batching, rest = order[: (count := between(0, 1))], order[count:]
    dropped = sorted(RANDOM.sample(rest, between(0, len(rest))))
    indexed = RANDOM.sample(rest, between(1, len(rest)))
    extents = [1 if d in batching + dropped else between(1, dims[d] - 1) for d in range(3)]
    window = [extents[d] for d in range(3) if d not in batching + dropped]
    batch = [*sizes(1, 2, 3), *(dims[d] for d in batching)]
    vector_dim = between(0, len(batch))
    is_implicit = len(indexed) == 1 and vector_dim == len(batch) and between(0, 1)
    indices = batch[:vector_dim] + ([] if is_implicit else [len(indexed)]) + batch[vector_dim:]
    indices_batching = braces([1 + (vector_dim <= 1)] * len(batching))
    rank = len(batch) + len(window)
    window_dims = sorted(RANDOM.sample(range(rank), len(window)))
    stack = placed(window + batch, window_dims + [d for d in range(rank) if d not in window_dims])
    gather = (
        f"gather(a, b), offset_dims={braces(window_dims)}, collapsed_slice_dims={braces(dropped)}, "
        f"start_index_map={braces(indexed)}, operand_batching_dims={braces(batching)}, "
        f"start_indices_batching_dims={indices_batching}, index_vector_dim={vector_dim}, "
        f"slice_sizes={braces(extents)}"
    )
    scatter = (
        f"scatter(a, b, c), update_window_dims={braces(window_dims)}, "
        f"inserted_window_dims={braces(dropped)}, scatter_dims_to_operand_dims={braces(indexed)}, "
        f"input_batching_dims={braces(batching)}, "
        f"scatter_indices_batching_dims={indices_batching}, "
        f"index_vector_dim={vector_dim}, to_apply=add"
    )
    starts = values(indices, "s32", -between(0, 1), 2)
    instructions = [(shape("s32", stack), gather), (shape("s32", dims), scatter)]
    return Case("gather_and_scatter", [values(dims), starts, values(stack)], instructions, ADD)


def dot() -> Case:
    batch, depth, rows, columns = (sizes(between(0, most), 2, 3) for most in (1, 2, 1, 1))
    operand, result = RANDOM.choice([("s8", "s32"), ("bf16", "f32"), ("c64", "c64")])
    inputs, text = [], "dot(a, b)"
    for side, free in (("lhs", rows), ("rhs", columns)):
        places = shuffled(len(batch + depth + free))
        inputs.append(values(placed(batch + depth + free, places), operand))
        text += f", {side}_batch_dims={braces(places[: len(batch)])}"
        text += f", {side}_contracting_dims={braces(places[len(batch) :][: len(depth)])}"
    return Case("dot", inputs, [(shape(result, batch + rows + columns), text)])


def random_window(dims: list[int], extra: str = "") -> tuple[list[int], list[int], str]:
    """The window's sizes, the result's sizes and the attribute. `extra` may dilate and reverse."""
    size, stride = sizes(len(dims), 1, 3), sizes(len(dims), 1, 2)
    base, spread = (sizes(len(dims), 1, 2 if "dilate" in extra else 1) for _ in range(2))
    low, high = (sizes(len(dims), -1 if extra else 0, 1) for _ in range(2))
    result = [
        ((n - 1) * base[d] + low[d] + high[d] - (size[d] - 1) * spread[d]) // stride[d] + 1
        for d, n in enumerate(dims)
    ]
    if min(result) < 1:
        return random_window(dims, extra)
    padding = [f"{a}_{b}" for a, b in zip(low, high, strict=True)]
    fields: dict[str, Sequence[object]] = {
        "size": size,
        "stride": stride,
        "pad": padding,
        "lhs_dilate": base,
        "rhs_dilate": spread,
    }
    if "reverse" in extra:
        fields["rhs_reversal"] = sizes(len(dims), 0, 1)
    text = " ".join(f"{key}={'x'.join(map(str, value))}" for key, value in fields.items())
    return size, result, f"window={{{text}}}"


def convolution() -> Case:
    spatial = sizes(between(1, 2), 2, 4)
    size, result, window = random_window(spatial, "dilate reverse")
    feature_groups, batch_groups = RANDOM.choice([(1, 1), (2, 1), (1, 2)])
    batch, depth, width = sizes(3, 1, 2)
    features = width * feature_groups * batch_groups
    arrays, labels = [], []
    for letters, dims in (
        ("bf", [batch * batch_groups, depth * feature_groups, *spatial]),
        ("io", [depth, features, *size]),
        ("bf", [batch, features, *result]),
    ):
        order = shuffled(len(dims))
        arrays.append([dims[d] for d in order])
        labels.append("".join((letters + "01")[d] for d in order))
    text = (
        f"convolution(a, b), {window}, dim_labels={labels[0]}_{labels[1]}->{labels[2]}, "
        f"feature_group_count={feature_groups}, batch_group_count={batch_groups}"
    )
    inputs = [values(arrays[0], "f32"), values(arrays[1], "f32")]
    return Case("convolution", inputs, [(shape("f32", arrays[2]), text)])


def reductions() -> Case:
    dims = sizes(3, 2, 3)
    _, windows, window = random_window(dims, "dilate")
    reduced = shuffled(3)[: between(0, 3)]
    kept = [n for d, n in enumerate(dims) if d not in reduced]
    instructions = [
        (shape("s32", windows), f"reduce-window(a, b), {window}, to_apply=add"),
        (shape("s32", kept), f"reduce(a, b), dimensions={braces(reduced)}, to_apply=add"),
    ]
    return Case("reductions", [values(dims), values([], "s32", 0, 0)], instructions, ADD)


def select_and_scatter() -> Case:
    dims = sizes(2, 3, 5)
    size, source, window = random_window(dims)
    if min(size) == 1:  # A window of padding alone has nothing to select.
        return select_and_scatter()
    # Which of equal values is selected is left open, so there are none.
    operand = np.reshape(shuffled(dims[0] * dims[1]), dims).astype(np.int32)
    inputs = [operand, values(source), values([], "s32", 0, 0)]
    text = f"select-and-scatter(a, b, c), {window}, select=compare, scatter=add"
    computations = ADD + reducer("compare(x, y), direction=GE")
    return Case("select_and_scatter", inputs, [(shape("s32", dims), text)], computations)


def sort() -> Case:
    dims = sizes(2, 3, 7)
    keys = values(dims, "f32", -2, 2)
    keys.flat[:4] = [np.nan, -0.0, -np.inf, -np.nan]
    less = (
        "less {\n"
        + "".join(
            f"  p{i} = {t}[] parameter({i})\n" for i, t in enumerate(["f32"] * 2 + ["s32"] * 2)
        )
        + "  ROOT z = pred[] compare(p0, p1), direction=LT, type=TOTALORDER\n}\n"
    )

    def pair(dims: list[int]) -> str:
        return f"({shape('f32', dims)}, {shape('s32', dims)})"

    instructions = [
        (pair(dims), f"sort(a, b), dimensions={{{between(0, 1)}}}, is_stable=true, to_apply=less"),
        (pair([dims[0], 3]), "topk(a), k=3, largest=true"),
    ]
    return Case("sort", [keys, values(dims)], instructions, less)


def random_bits() -> Case:
    # The counter is about to carry.
    words = [RANDOM.getrandbits(64), 2**64 - between(1, 3), RANDOM.getrandbits(64)]
    algorithm = RANDOM.choice(["three_fry", "philox", "default"])
    state = np.array(words[: 2 if algorithm == "three_fry" else between(2, 3)], np.uint64)
    instructions = [
        (
            f"({shape_of(state)}, {shape(element, sizes(between(0, 3), 1, 3))})",
            f"rng-bit-generator(a), algorithm=rng_{algorithm}",
        )
        for element in ("u8", "u16", "u32", "u64")
    ]
    return Case("random_bits", [state], instructions)


def linear_algebra() -> Case:
    element, n, m = RANDOM.choice(["f32", "c64"]), between(2, 3), between(1, 3)
    a = values([2, n, n], element, -2, 2)
    a[:, range(n), range(n)] = 9
    lower, left, unit = (RANDOM.choice(["true", "false"]) for _ in range(3))
    b = values([2, n, m] if left == "true" else [2, m, n], element)
    solve = (
        f"triangular-solve(a, b), left_side={left}, lower={lower}, unit_diagonal={unit}, "
        f"transpose_a={RANDOM.choice(['NO_TRANSPOSE', 'TRANSPOSE', 'ADJOINT'])}"
    )
    instructions = [(shape_of(a), f"cholesky(a), lower={lower}"), (shape_of(b), solve)]
    return Case("linear_algebra", [a, b], instructions)


def fft() -> Case:
    dims = [between(1, 3), between(1, 12)]
    half = [dims[0], dims[1] // 2 + 1]
    length = f"fft_length={braces(dims[between(0, 1) :])}"
    instructions = [
        (shape("c64", dims), f"fft(a), fft_type=FFT, {length}"),
        (shape("c64", dims), f"fft(a), fft_type=IFFT, {length}"),
        (shape("c64", half), f"fft(b), fft_type=RFFT, {length}"),
        (shape("f32", dims), f"fft(c), fft_type=IRFFT, {length}"),
    ]
    return Case(
        "fft", [values(dims, "c64"), values(dims, "f32"), values(half, "c64")], instructions
    )


def repeated(makers: Sequence[Callable[[], Case]], count: int) -> Iterator[Case]:
    for make in makers:
        for i in range(count):
            case = make()
            yield case._replace(name=f"{case.name}_{i}")


def exact_cases(count: int) -> Iterator[Case]:
    movement = [pad, slices, gather_and_scatter, sort, random_bits]
    return repeated([*movement, dot, convolution, reductions, select_and_scatter], count)


def rounded_cases(count: int) -> Iterator[Case]:
    return repeated([linear_algebra, fft], count)
