"""Connectionist temporal classification (Graves et al., 2006). Inputs are (time, batch, class)."""

from __future__ import annotations

import functools
import math
from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.check import Sizes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.selection import _coordinates
from sporule._ops.inputs import Indices, Tree
from sporule._ops.neural.activations import _log_softmax
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, larger, new_symbol
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.primitives import cast, equal, iota, not_equal, reshape, select
from sporule_compiler.transforms.autodiff import gradients
from sporule_compiler.transforms.effects import on_host
from sporule_compiler.transforms.scanning import Values, scan
from sporule_runtime.dtypes import FLOATS, INT64

# Stands for the logarithm of zero, whose gradient would be NaN.
_NEVER = -1e30


def _log_sum(*terms: Value) -> Value:
    most = primitives.stop_gradient(functools.reduce(primitives.maximum, terms))
    first, *others = (primitives.exp(term - most) for term in terms)
    return primitives.log(sum(others, first)) + most


def _later(x: Value, steps: int, fill: float) -> Value:
    return primitives.pad_to(x, (0, steps), x.shape, fill)


def _step(carried: Values, rows: Values, fixed: Values) -> tuple[Values, Values]:
    (alpha,), (emitted, is_live), (stays, skips) = carried, rows, fixed
    paths = select(stays, alpha, _NEVER), _later(alpha, 1, _NEVER), _later(alpha, 2, _NEVER)
    new = _log_sum(paths[0], paths[1], select(skips, paths[2], _NEVER)) + emitted
    new = select(is_live, primitives.maximum(new, _NEVER), alpha)
    return [new], [new]


def _lengths(name: str, given: Value | Sizes, batch: Dim, most: Dim) -> Value:
    if not isinstance(given, Value):
        given = primitives.concatenate(
            [primitives.full((1,), 0, INT64) + primitives.constant(n, INT64) for n in given], 0
        )
    checked = primitives.check_index(check.shaped(name, given, (batch,)), most + 1, False, "length")
    return reshape(checked, (batch, 1))


def _forward(
    logarithms: Value, targets: Value, steps: Value, counts: Value, blank: Dim, merges: bool = True
) -> tuple[Value, Value]:
    """Each loss, and the logarithm of the chance of each state at each step."""
    time, batch, classes = logarithms.shape
    grid = batch, 2 * targets.shape[1] + 1
    state = iota(grid, (1,))
    is_label = equal(primitives.bitwise_and(state, 1), 1) & (state < counts * 2)
    spread = primitives.pad(primitives.spread(cast(targets, INT64), 1, 2), (0, 1), (0, 0))
    labels = select(is_label, spread, primitives.constant(blank, INT64))
    labels = primitives.check_index(labels, classes, False, "label")
    emitted = primitives.Gather((0, 1, None))(
        logarithms, primitives.broadcast_to(labels, (time, *grid))
    )
    stays = primitives.bitwise_not(is_label) | primitives.constant(merges, is_label.dtype)
    skips = is_label & not_equal(labels, _later(labels, 2, -1)) if merges else is_label
    start = select(equal(state, 0), primitives.constant(0, logarithms.dtype), _NEVER)
    is_live = iota((time, batch, 1), (0,)) < steps
    emitted = select(is_live, emitted, 0)
    (alpha,), (history,), _ = scan(_step, [start], [emitted, is_live], [stays, skips])
    ends = (select(equal(state, counts * 2 - back), alpha, -math.inf) for back in (0, 1))
    last, before = (primitives.maximum(primitives.reduce_max(x, [1]), _NEVER) for x in ends)
    loss = reshape(-_log_sum(last, before), (batch,))
    return select(loss > -_NEVER / 2, math.inf, loss), history


def _as_rows(joined: Value, lengths: Value | Sizes, batch: Dim) -> Value:
    """A row for each of the sequences that lie end to end in `joined`."""
    counts = _lengths("target_lengths", lengths, batch, joined.size)
    starts = reshape(primitives.running_sum(reshape(counts, (batch,))), counts.shape) - counts
    widths: Sizes = (joined.size,) if isinstance(lengths, Value) else (0, *lengths)
    width = functools.reduce(larger, widths)
    steps = iota((batch, width), (1,))
    places = primitives.check_index(select(steps < counts, starts + steps, 0), joined.size, False)
    return primitives.Gather((None,))(joined, places)


class CTCLossV2(Operator, dtypes=FLOATS, wide=True):
    """Each sequence's loss from log-probabilities, and the logarithms of the forward variables.

    The targets are padded rows, or lie end to end in a vector.
    """

    blank: int = 0
    reduction: Literal["none"] = "none"
    zero_infinity: bool = False

    def compute(
        self, log_probs: Value, targets: Indices, input_lengths: Tree, target_lengths: Tree
    ) -> tuple[Value, Value]:
        check.rank("log_probs", log_probs, 3, 3)
        time, batch, _ = log_probs.shape
        targets = _as_rows(targets, target_lengths, batch) if targets.ndim == 1 else targets
        targets = check.shaped("targets", targets, (batch, *targets.shape[-1:]))
        steps = _lengths("input_lengths", input_lengths, batch, time)
        counts = _lengths("target_lengths", target_lengths, batch, targets.shape[1])
        loss, history = _forward(log_probs, targets, steps, counts, self.blank)
        history = primitives.move_axis(primitives.stop_gradient(history), 0, 1)
        is_used = iota(history.shape, (2,)) <= reshape(counts * 2, (batch, 1, 1))
        is_used = is_used & (iota(history.shape, (1,)) < reshape(steps, (batch, 1, 1)))
        history = select(is_used & (history > _NEVER / 2), history, -math.inf)
        return select(equal(loss, math.inf), 0, loss) if self.zero_infinity else loss, history


@check.arguments
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: Literal["none", "mean", "sum"] = "mean",
    zero_infinity: bool = False,
) -> tuple[Tensor, Tensor]:
    """`CTCLossV2`, with the losses reduced. For "mean", each is divided by its target's length."""
    losses = CTCLossV2(blank, "none", zero_infinity)
    loss, history = losses(log_probs, targets, input_lengths, target_lengths)
    if reduction == "mean":
        loss = (loss / Tensor(target_lengths).clamp(1)).mean()
    return loss.sum() if reduction == "sum" else loss, history


class CTCLoss(Operator, dtypes=FLOATS, wide=True):
    """Each sequence's loss from logits, and its gradient. The last class is the blank.

    The labels are sparse: a row (sequence, position) for each value. A sequence that is too short
    for its labels has an infinite loss, or 0 with `ignore_longer_outputs_than_inputs`.
    """

    preprocess_collapse_repeated: bool = False
    ctc_merge_repeated: bool = True
    ignore_longer_outputs_than_inputs: bool = False

    def _dense(self, places: Data, values: Data, steps: Data) -> tuple[Data, Data]:
        if ((places[:, 0] < 0) | (places[:, 0] >= len(steps))).any():
            raise ValueError(f"'labels_indices' must name sequences below {len(steps)}.")
        rows = [values[places[:, 0] == number] for number in range(len(steps))]
        if self.preprocess_collapse_repeated:
            rows = [row[np.diff(row, prepend=-1) != 0] for row in rows]
        counts = np.array([len(row) for row in rows], np.int64)
        dense = np.zeros((len(rows), counts.max(initial=0)), np.int64)
        dense[np.arange(dense.shape[1]) < counts[:, None]] = np.concatenate([values[:0], *rows])
        return dense, counts[:, None]

    def compute(
        self, x: Value, labels_indices: Indices, labels_values: Indices, sequence_length: Indices
    ) -> tuple[Value, Value]:
        check.rank("x", x, 3, 3)
        time, batch, classes = x.shape
        steps = _lengths("sequence_length", sequence_length, batch, time)
        values = check.shaped("labels_values", labels_values, (labels_values.size,))
        places = check.shaped("labels_indices", labels_indices, (values.size, 2))
        types = [TensorType((batch, width), INT64) for width in (new_symbol(), 1)]
        targets, counts = on_host(self._dense, types, places, values, steps)
        logits, merges = primitives.alias(x), self.ctc_merge_repeated
        # The steps beyond a sequence's end may hold anything.
        live = select(iota((time, batch, 1), (0,)) < steps, logits, 0)
        loss, _ = _forward(_log_softmax(live, (2,)), targets, steps, counts, classes - 1, merges)
        if self.ignore_longer_outputs_than_inputs:
            loss = select(reshape(counts > steps, loss.shape), 0, loss)
        (slope,) = gradients([loss], [primitives.full(loss.shape, 1, x.dtype)], [logits])

        def rule(grad: Value, out: Value, x: Value, slope: Value) -> list[Value | None]:
            return [reshape(grad, (grad.size, 1)) * slope, None]

        return primitives.with_gradient(rule, loss, x, slope), primitives.stop_gradient(slope)


class CTCGreedyDecoder(Operator, dtypes=FLOATS):
    """The likeliest class at each step, less the blanks, which are the last class.

    Gives rows (sequence, position), their values, the dense shape, and minus each path's score.
    """

    merge_repeated: bool = True

    def compute(self, inputs: Value, sequence_length: Indices) -> list[Value]:
        check.rank("inputs", inputs, 3, 3)
        time, batch, classes = inputs.shape
        x = primitives.move_axis(inputs, 0, 1)
        is_live = iota((batch, time), (1,)) < _lengths(
            "sequence_length", sequence_length, batch, time
        )
        best = reshape(primitives.arg_extreme(x, [2], True, INT64), (batch, time))
        kept = is_live & not_equal(best, primitives.constant(classes - 1, INT64))
        kept = kept & not_equal(best, _later(best, 1, -1)) if self.merge_repeated else kept
        ranks, at = primitives.running_sum(cast(kept, INT64)), _coordinates(kept)
        positions, values = (primitives.Gather((None, None))(y, *at) for y in (ranks - 1, best))
        places = primitives.concatenate([reshape(y, (y.size, 1)) for y in (at[0], positions)], 1)
        longest = primitives.maximum(primitives.reduce_max(ranks, [0, 1]), 0)
        sizes = [reshape(y, (1,)) for y in (primitives.constant(batch, INT64), longest)]
        scores = select(is_live, reshape(primitives.reduce_max(x, [2]), best.shape), 0)
        return [
            places,
            values,
            primitives.concatenate(sizes, 0),
            -primitives.reduce_sum(scores, [1]),
        ]


def ctc_greedy_decoder(inputs: Tensor, sequence_length: Tensor, merge_repeated: bool = True) -> Any:
    """The likeliest class at each step, less the blanks. See `CTCGreedyDecoder`."""
    return CTCGreedyDecoder(merge_repeated)(inputs, sequence_length)
