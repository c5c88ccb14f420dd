"""Time each common op in PYNATIVE_MODE against eager PyTorch, on about a million elements.

A view is timed against a view, and a copy against a copy. The run fails if results disagree.
`MatrixInverse` runs in NumPy's BLAS, whose threads follow OPENBLAS_NUM_THREADS and not --threads.
"""

import argparse
import csv
import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torchvision.ops as vision
from torch.nn import functional

import sporule as ms
from sporule import ops

ROUNDS = 7
ROUND_SECONDS = 0.01
# After a call, each side's workers spin for a while, and would take a core from the other's.
SETTLING_SECONDS = 0.02
Function = Callable[..., Any]


class Row(NamedTuple):
    """Both sides get the same inputs. Arrays, and lists of them, become tensors."""

    # MindSpore's names, less those that differ from one of them only in case and underscores.
    names: list[str]
    ours: Function
    theirs: Function
    inputs: tuple[Any, ...]
    is_random: bool


ROWS: list[Row] = []


def row(
    names: str, theirs: Function, *inputs: Any, ours: Function | None = None, random: bool = False
) -> None:
    """Without `ours`, the first name is timed, with a class's default attributes."""
    if ours is None:
        found = getattr(ops, names.split()[0])
        ours = found() if isinstance(found, type) else found
    ROWS.append(Row(names.split(), ours, theirs, inputs, random))


def same(names: str, *inputs: Any, random: bool = False) -> None:
    """A row for each op, which PyTorch has under the first of its names, in lower case."""
    for spellings in names.split():
        name = spellings.split("/")[0].lower()
        theirs = getattr(functional, name, None) or getattr(torch, name)
        row(spellings.replace("/", " "), theirs, *inputs, random=random)


_generator = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return _generator.standard_normal(shape, np.float32)


def below(size: int, *shape: int) -> np.ndarray:
    return _generator.integers(0, size, shape)


def boxes(count: int) -> np.ndarray:
    corners = _generator.random((count, 2), np.float32) * 40
    return np.hstack([corners, corners + 2 + 20 * _generator.random((count, 2), np.float32)])


N = 1024
SHAPE = (N, N)
X, Y, VECTOR, FLAT = normal(*SHAPE), normal(*SHAPE), normal(N), normal(N * N)
POSITIVE, SHARES = abs(Y) + 0.5, _generator.uniform(0.01, 0.99, SHAPE).astype(np.float32)
MASK, OTHER_MASK, COMPLEX = X > 0, Y > 0, X + 1j * Y
DISTINCT = _generator.permutation(N * N).reshape(SHAPE).astype(np.float32)
LABELS, ORDER, PLACES = below(N, N), _generator.permutation(N), below(N, *SHAPE)
SHUFFLES = DISTINCT.argsort(1)
IMAGES, VOLUMES, BATCH = normal(8, 32, 64, 64), normal(2, 16, 32, 32, 32), normal(64, 128, 128)
FILTERS, CHANNELS = normal(32, 32, 3, 3), normal(32)
F32 = ms.float32

# Element by element.
same("Abs/absolute Ceil Cos Erf Exp Expm1 Floor Neg Round/Rint Sign Sin Square Tanh", X)
same("ReLU ReLU6 Sigmoid Softplus elu gelu hardswish silu", X)
same("leaky_relu", X, 0.2)
same("isfinite isinf isnan nan_to_num", X)
same("Log Log1p log2 Sqrt Rsqrt Reciprocal/Inv", POSITIVE)
same("ACos", SHARES)
same("Add/TensorAdd Sub Mul Maximum Minimum isclose", X, Y)
same("eq/Equal ne/NotEqual gt/Greater ge/GreaterEqual lt/Less le/LessEqual", X, Y)
same("Div/RealDiv remainder/FloorMod", X, POSITIVE)
same("Pow/pows", POSITIVE, X)
same("logical_and logical_or", MASK, OTHER_MASK)
same("logical_not", MASK)
same("where/Select", MASK, X, Y)
same("clamp/clip/clip_by_value", X, -0.5, 0.5)
same("masked_fill", X, OTHER_MASK, 2.0)
same("PReLU", IMAGES, CHANNELS)
same("Complex", X, Y)
row("Real", lambda z: z.real.clone(), COMPLEX)
row("Imag", lambda z: z.imag.clone(), COMPLEX)
row("Conj", torch.conj_physical, COMPLEX)
row("Mod", torch.fmod, X, POSITIVE)
row("FloorDiv", torch.floor_divide, X, POSITIVE)
row("DivNoNan", lambda x, y: torch.where(y == 0, 0, x / y), X, Y)
row("Cast mixed_precision_cast", torch.Tensor.half, X, ours=lambda x: ops.cast(x, ms.float16))
row("AddN", lambda parts: parts[0] + parts[1] + parts[2], [X, Y, POSITIVE])
row("BiasAdd", torch.add, X, VECTOR)
row("FloatStatus", lambda x: (~x.isfinite().all()).float()[None], X)

# Reductions, scans and sorts, along rows.
same("sum/ReduceSum mean/ReduceMean amax/ReduceMax amin/ReduceMin", X, 1)
same("max/ArgMaxWithValue min/ArgMinWithValue argmax argmin", DISTINCT, 1)
same("cumsum logsumexp softmax log_softmax", X, 1)
same("prod/ReduceProd cumprod", 1 + X / 100, 1)
same("all any", MASK, 1)
same("sort argsort", DISTINCT)
same("topk", DISTINCT, 10)
same("cosine_similarity", X, Y)
row("std", partial(torch.std, correction=0), X, 1)
row("var", partial(torch.var, correction=0), X, 1)
row("norm LpNorm", torch.linalg.vector_norm, X, 2, 1)
row("L2Normalize", functional.normalize, X, ours=ops.L2Normalize(1))
row("L2Loss", lambda x: x.square().sum() / 2, X)
row(
    "clip_by_global_norm",
    lambda parts: [parts[0] * (1 / torch.linalg.vector_norm(parts[0]).clamp(min=1))],
    [X],
)
# PyTorch sorts the distinct elements. These first occur in order, so MindSpore's are sorted too.
row("Unique", partial(torch.unique, return_inverse=True), np.append(np.arange(N), PLACES))

# Views.
same("reshape", X, (N // 2, N * 2))
same("permute/Transpose", X, (1, 0))
same("swapaxes", X, 0, 1)
same("unsqueeze/ExpandDims", X, 0)
same("squeeze", X[None])
same("narrow", X, 1, 8, 1000)
same("split", X, N // 4)
same("chunk", X, 4)
same("unbind/Unstack", X.reshape(4, -1))
row("Flatten", partial(torch.flatten, start_dim=1), IMAGES)
row("Slice", lambda x, *_: x[8:1008, 8:1008], X, (8, 8), (1000, 1000))
row("StridedSlice", lambda x, *_: x[:, ::2], X, (0, 0), SHAPE, (1, 2))

# Copies and indexing.
same("cat/Concat stack", [X[: N // 2], Y[: N // 2]], 1)
same("tile", X[: N // 2, : N // 2], (2, 2))
same("flip/ReverseV2", X, (1,))
same("roll", X, 3, 1)
same("tril triu", X)
same("repeat_interleave/repeat_elements", X[: N // 2], 2, 0)
same("diag", VECTOR)
same("pad", X, (1, 1, 1, 1))
same("index_select/Gather/GatherV2", X, 0, LABELS)
same("masked_select", X, OTHER_MASK)
same("nonzero", MASK)
row("Identity", torch.clone, X)
row("stop_gradient", lambda x: x.detach().clone(), X)
row("broadcast_to", lambda x, shape: x.broadcast_to(shape).contiguous(), VECTOR, SHAPE)
row("DiagPart", lambda x: x.diagonal().clone(), X)
row(
    "DepthToSpace",
    partial(functional.pixel_shuffle, upscale_factor=2),
    IMAGES.reshape(64, 4, 64, 64),
    ours=ops.DepthToSpace(2),
)
row(
    "Meshgrid",
    lambda x, y: [z.contiguous() for z in torch.meshgrid(x, y, indexing="xy")],
    VECTOR,
    X[0],
    ours=ops.meshgrid,
)
row("GatherD gather_elements", torch.gather, X, 1, PLACES)
row("GatherNd", lambda x, at: x[at[:, 0], at[:, 1]], X, below(N, N * N, 2))
row("scatter tensor_scatter_elements", torch.scatter, X, 1, SHUFFLES, Y)
row(
    "ScatterNd",
    lambda at, x, shape: torch.zeros(shape).index_add_(0, at[:, 0], x),
    LABELS[:, None],
    X,
    SHAPE,
)
row("TensorScatterAdd", lambda x, at, y: x.index_add(0, at[:, 0], y), X, LABELS[:, None], Y)
row("TensorScatterUpdate", lambda x, at, y: x.index_copy(0, at[:, 0], y), X, ORDER[:, None], Y)

# Writes in place.
row("Assign", torch.Tensor.copy_, X, Y)
row("AssignAdd", torch.Tensor.add_, X, Y)
row("ScatterAdd", lambda x, at, y: x.index_add_(0, at, y), X, LABELS, Y)
row("ScatterNdAdd", lambda x, at, y: x.index_add_(0, at[:, 0], y), X, LABELS[:, None], Y)
row("ScatterNdUpdate", lambda x, at, y: x.index_copy_(0, at[:, 0], y), X, ORDER[:, None], Y)
row(
    "ApplyMomentum",
    lambda x, speed, rate, grad, keep: x.add_(speed.mul_(keep).add_(grad), alpha=-rate),
    *(X, Y, 0.01, POSITIVE, 0.9),
)


def adam(kernel: Function, decay: float, *tensors: torch.Tensor) -> torch.Tensor:
    """PyTorch's fused update, at a step so late that no bias is corrected."""
    x, mean, square, grad = ([tensor] for tensor in tensors)
    settings = {"lr": 0.01, "beta1": 0.9, "beta2": 0.999, "weight_decay": decay, "eps": 1e-8}
    kernel(
        x, grad, mean, square, [], [torch.tensor(1e6)], amsgrad=False, maximize=False, **settings
    )
    return x[0]


def our_adam(op: Function, settings: tuple[float, ...], *tensors: ms.Tensor) -> ms.Tensor:
    op(*tensors[:3], *settings, tensors[3])
    return tensors[0]


for name, kernel, decay, settings in (
    ("Adam", torch._fused_adam_, 0, (0.0, 0.0, 0.01, 0.9, 0.999, 1e-8)),
    ("AdamWeightDecay", torch._fused_adamw_, 0.1, (0.01, 0.9, 0.999, 1e-8, 0.1)),
):
    update = partial(our_adam, getattr(ops, name)(), settings)
    row(name, partial(adam, kernel, decay), X, Y, POSITIVE, SHARES, ours=update)

# New tensors.
same("zeros ones", SHAPE)
same("zeros_like ones_like", X)
same("full", SHAPE, 2.0)
same("full_like", X, 2.0)
same("eye", N)
same("arange/Range", 0, N * N, 1)
same("linspace", 0.0, 1.0, N * N)
same("rand/UniformReal/uniform randn/StandardNormal", N, N, random=True)
same("rand_like randn_like dropout", X, random=True)
same("randint/UniformInt", 0, N, SHAPE, random=True)
same("randperm", N * N, random=True)
same("multinomial", SHARES, 16, True, random=True)
row("Fill", lambda _, shape, value: torch.full(shape, value), F32, SHAPE, 2.0)
same("one_hot", LABELS, N)
row("normal", lambda shape, *moments: torch.normal(*moments, shape), SHAPE, 1.0, 2.0, random=True)
row("bernoulli", lambda x, p: torch.empty_like(x).bernoulli_(p), X, 0.3, random=True)

# Products.
same("matmul", X, Y)
same("bmm/BatchMatMul/batch_dot", BATCH, BATCH)
same("addmm", POSITIVE, X, Y)
same("baddbmm", BATCH, BATCH, BATCH)
same("outer/ger", VECTOR, VECTOR)
same("einsum", "bij,bkj->bik", BATCH, BATCH)
row("tensor_dot dot", torch.tensordot, X, Y, 1)
row("dense", functional.linear, X, Y, VECTOR)
row("MatrixInverse", torch.linalg.inv, BATCH + 32 * np.eye(128, dtype=np.float32))

# Layers.
same("conv1d", IMAGES.reshape(8, 32, -1), FILTERS[:, :, 0])
same("conv2d", IMAGES, FILTERS)
same("avg_pool1d", IMAGES.reshape(8, 32, -1), 2, 2)
same("avg_pool2d/AvgPool max_pool2d/MaxPool", IMAGES, 2, 2)
same("adaptive_avg_pool2d", IMAGES, (7, 7))
same("layer_norm", X, (N,), VECTOR, VECTOR)
same("batch_norm", IMAGES, CHANNELS, abs(CHANNELS), CHANNELS, CHANNELS)
row("AvgPool3D", partial(functional.avg_pool3d, kernel_size=2), VOLUMES, ours=ops.AvgPool3D(2, 2))
row("MaxPool3D", partial(functional.max_pool3d, kernel_size=2), VOLUMES, ours=ops.MaxPool3D(2, 2))
row(
    "MaxPoolWithArgmax",
    lambda x: functional.max_pool2d(x, 2, return_indices=True)[0],
    IMAGES,
    ours=lambda x: ops.MaxPoolWithArgmax(2, 2)(x)[0],
)
row(
    "Conv2DTranspose Conv2DBackpropInput",
    lambda x, filters, _: functional.conv_transpose2d(x, filters),
    *(IMAGES, FILTERS, (8, 32, 66, 66)),
    ours=ops.Conv2DTranspose(32, 3),
)
row("LRN", lambda x: functional.local_response_norm(x, 5, 5.0, 0.5), IMAGES, ours=ops.LRN(2))
for names, mode in (
    ("ResizeNearestNeighbor", "nearest"),
    ("ResizeBilinear ResizeBilinearV2 interpolate", "bilinear"),
):
    row(
        names,
        partial(functional.interpolate, size=(64, 64), mode=mode),
        normal(8, 32, 32, 32),
        ours=partial(ops.interpolate, size=(64, 64), mode=mode),
    )


def lstm(x: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
    """MindSpore's gates are in another order, so all four are given the same weights."""
    joined, bias, state = weights
    parts = [joined[:128].T, joined[128:].T, bias, torch.zeros_like(bias)]
    return torch.lstm(x, (state, state), parts, True, 1, 0.0, False, False, False)[0]


row(
    "DynamicRNN",
    lstm,
    *(
        normal(128, 64, 128),
        np.tile(normal(256, 128) / 16, 4),
        np.zeros(512, np.float32),
        normal(1, 64, 128),
    ),
    ours=lambda x, w, b, state: ops.DynamicRNN()(x, w, b, None, state, state)[0],
)

# Boxes.
row(
    "IOU",
    # MindSpore counts a box's last pixel as inside it.
    lambda x: vision.box_iou(*[x + torch.tensor([0, 0, 1, 1])] * 2),
    boxes(N),
    ours=lambda x: ops.iou(x, x),
)
row(
    "ROIAlign",
    lambda x, regions: vision.roi_align(x, regions, 8, 1.0, 2),
    *(IMAGES, np.hstack([below(8, 512, 1).astype(np.float32), boxes(512)])),
    ours=ops.ROIAlign(8, 8, 1.0, 2, 0),
)
row(
    "NMSWithMask",
    lambda x: torch.tensor(len(vision.nms(x[:, :4], x[:, 4], 0.5))),
    np.hstack([boxes(N), SHARES[0, :, None]]),
    ours=lambda x: ops.NMSWithMask(0.5)(x)[2].sum(),
)

# Losses.
same("mse_loss l1_loss", X, Y)
same("binary_cross_entropy", SHARES, SHARES.T)
same("binary_cross_entropy_with_logits/BCEWithLogitsLoss", X, SHARES)
same("cross_entropy/SparseSoftmaxCrossEntropyWithLogits nll_loss", X, LABELS)
row("smooth_l1_loss", partial(functional.smooth_l1_loss, reduction="none"), X, Y)
row(
    "kl_div",
    partial(functional.kl_div, reduction="sum"),
    X,
    SHARES,
    ours=partial(ops.kl_div, reduction="sum"),
)
row(
    "SigmoidCrossEntropyWithLogits",
    partial(functional.binary_cross_entropy_with_logits, reduction="none"),
    *(X, SHARES),
)
row(
    "SoftmaxCrossEntropyWithLogits",
    lambda x, y: (-((logs := x.log_softmax(1)) * y).sum(1), logs.exp() - y),
    *(X, SHARES / SHARES.sum(1, keepdims=True)),
)
STEPS, SAMPLES, LENGTH = 128, 64, 16


def ctc_loss_and_gradient(x: Any, places: Any, labels: Any, steps: Any) -> Any:
    """MindSpore's op gives both."""
    x, lengths = x.detach().requires_grad_(), torch.full((SAMPLES,), LENGTH)
    loss = functional.ctc_loss(x.log_softmax(2), labels, steps, lengths, 127, "none")
    return loss.detach(), *torch.autograd.grad(loss.sum(), x)


row(
    "CTCLoss",
    ctc_loss_and_gradient,
    normal(STEPS, SAMPLES, 128),
    np.argwhere(np.ones((SAMPLES, LENGTH))),
    below(127, SAMPLES * LENGTH).astype(np.int32),
    np.full(SAMPLES, STEPS, np.int32),
)


def converted(item: Any, tensor: Function) -> Any:
    if isinstance(item, list):
        return [converted(part, tensor) for part in item]
    return tensor(item.copy()) if isinstance(item, np.ndarray) else item


def arrays(result: Any) -> list[np.ndarray]:
    return [x.numpy() for x in (result if isinstance(result, tuple | list) else [result])]


def agree(ours: np.ndarray, theirs: np.ndarray, is_random: bool) -> bool:
    if ours.shape != theirs.shape or is_random:
        return ours.shape == theirs.shape
    return np.allclose(ours, theirs, 1e-3, 1e-5 * float(abs(theirs).max()))


def all_agree(ours: list[np.ndarray], theirs: list[np.ndarray], is_random: bool) -> bool:
    return len(ours) == len(theirs) and all(map(partial(agree, is_random=is_random), ours, theirs))


def seconds_per_call(call: Callable[[], Any], count: int, clock: Callable[[], float]) -> float:
    time.sleep(SETTLING_SECONDS)
    call()
    start = clock()
    for _ in range(count):
        call()
    return (clock() - start) / count


def measure(row: Row, clock: Callable[[], float]) -> tuple[float, float, bool]:
    """Our median seconds, PyTorch's, and whether the results agree."""
    calls = [
        partial(function, *converted(list(row.inputs), tensor))
        for function, tensor in ((row.ours, ms.Tensor), (row.theirs, torch.tensor))
    ]
    agrees = all_agree(*(arrays(call()) for call in calls), row.is_random)
    counts = [1 + int(ROUND_SECONDS / seconds_per_call(x, 2, time.perf_counter)) for x in calls]
    rounds = [
        [seconds_per_call(call, count, clock) for call, count in zip(calls, counts)]
        for _ in range(ROUNDS)
    ]
    return *map(statistics.median, zip(*rounds)), agrees


def configure(threads: int) -> None:
    ms.set_context(mode=ms.PYNATIVE_MODE, runtime_num_threads=threads)
    torch.set_num_threads(threads)
    # Otherwise glibc returns freed results to the system, and PyTorch's time is mostly page faults.
    trim_threshold, mmap_threshold, library = -1, -3, ctypes.CDLL(None)
    library.mallopt(trim_threshold, 2**30)
    library.mallopt(mmap_threshold, 2**25)


def plain(name: str) -> str:
    return name.lower().replace("_", "")


def left_out(table: Path) -> list[str]:
    """The tier 1 ops in a table of MindSpore's names that no row covers."""
    timed = {plain(name) for row in ROWS for name in row.names}
    with table.open() as lines:
        names = [x["name"] for x in csv.DictReader(lines, delimiter="\t") if x["tier"] == "1"]
    return sorted(x for x in names if x.startswith("ops.") and plain(x[4:]) not in timed)


def main() -> bool:
    parser = argparse.ArgumentParser("python -m benchmarks.operators", description=__doc__)
    parser.add_argument("names", nargs="*", help="the ops to time, by default all")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--left-out", type=Path, metavar="API_TSV", help="list ops with no row")
    options = parser.parse_args()
    if options.left_out:
        print("\n".join(left_out(options.left_out)))
        return False
    wanted = set(map(plain, options.names))
    if unknown := wanted - {plain(name) for row in ROWS for name in row.names}:
        parser.error(f"no row for {', '.join(sorted(unknown))}")
    configure(options.threads)
    clock = time.process_time if options.cpu_time else time.perf_counter
    chosen = [row for row in ROWS if not wanted or wanted & set(map(plain, row.names))]
    results = {row.names[0]: measure(row, clock) for row in chosen}
    ratios = {name: ours / theirs for name, (ours, theirs, _) in results.items()}
    slowest = sorted(ratios, key=ratios.get, reverse=True)
    print(f"{'Op':34}{'Sporule':>12}{'PyTorch':>12}{'Ratio':>8}")
    for name in slowest:
        ours, theirs, agrees = results[name]
        times = f"{ours * 1e6:9.1f} us{theirs * 1e6:9.1f} us{ratios[name]:8.2f}"
        print(f"{name:34}{times}{'' if agrees else '  The results differ.'}")
    print(
        f"{len(ratios)} ops take a median of {statistics.median(ratios.values()):.2f} times "
        f"PyTorch's time. {sum(x > 2 for x in ratios.values())} take over twice its time, "
        f"and the worst, {slowest[0]}, {ratios[slowest[0]]:.2f} times."
    )
    return not all(agrees for *_, agrees in results.values())


if __name__ == "__main__":
    sys.exit(main())
