"""Turns the weights of a network's layers into 8-bit or 4-bit integers."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sporule import log
from sporule._core import check
from sporule._core.parameter import Parameter
from sporule._core.quantized_tensor import ENDINGS, Encoding, QuantizedTensor
from sporule._core.state import note_mutation, state
from sporule._core.tensor import Tensor
from sporule._ops.internal.quantization import column_shares, quantize_blocks
from sporule.nn._cell import Cell
from sporule.nn._layers import Dense
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.primitives.quantized import BLOCK, GROUP, PANEL
from sporule_runtime.blocks import pool
from sporule_runtime.dtypes import BFLOAT16, FLOATS

Network = TypeVar("Network", bound=Cell)

# The blocks that are searched at once. Their temporaries stay in the cache.
_BATCH = 4096
# Rounding a larger one up might overflow.
_LARGEST_WEIGHT = 1e38


class _Weight(NamedTuple):
    """A layer's matrix, with each Cell that holds it, that Cell's path, and the attribute."""

    tensor: Parameter | QuantizedTensor
    holders: list[tuple[Cell, str, str]]
    # Whether it is an embedding or an output head.
    is_vocabulary: bool

    @property
    def title(self) -> str:
        _, path, attribute = self.holders[0]
        return f"{path}.{attribute}" if path else attribute

    def blank(self, bits: int) -> list[Parameter]:
        """The Parameters that would hold it, which take no memory until they are filled."""
        shape = self.tensor.shape
        arrays = *_blank(shape, bits), np.array(shape, np.int64)
        tensors = map(Tensor.from_numpy, arrays)
        parts = [Parameter(x, self.tensor.name + end, False) for x, end in zip(tensors, ENDINGS)]
        for part in parts:
            part._is_frozen = True
        parts[-1]._is_constant = True
        return parts

    def replace(self, parts: list[Parameter]) -> None:
        rows, columns = self.tensor.shape
        weight = QuantizedTensor(Encoding(rows, columns, self.tensor.dtype.numpy), *parts)
        for cell, _, attribute in self.holders:
            vars(cell).update({attribute: weight} | weight._attributes(attribute))
        note_mutation()


def _is_embedding(cell: Cell) -> bool:
    return getattr(cell, "_table_name", None) is not None


def _weights_of(network: Cell) -> list[_Weight]:
    holders, chosen = (
        defaultdict[int, list[tuple[Cell, str, str]]](list),
        dict[int, Parameter | QuantizedTensor](),
    )
    for path, cell in network.cells_and_names():
        own = "weight" if isinstance(cell, Dense) else getattr(cell, "_table_name", None)
        for attribute, member in vars(cell).items():
            if isinstance(member, Parameter | QuantizedTensor):
                holders[id(member)].append((cell, path, attribute))
                if attribute == own and member.ndim == 2:
                    chosen[id(member)] = member
    tables = [key for key in chosen if any(_is_embedding(cell) for cell, *_ in holders[key])]
    words = max((chosen[key].shape[0] for key in tables), default=None)
    head = next((key for key, x in reversed(chosen.items()) if x.shape[0] == words), None)
    return [_Weight(x, holders[key], key in (*tables, head)) for key, x in chosen.items()]


def _excluded(network: Cell, exclude: Iterable[str | Cell]) -> set[Cell]:
    cells, found = [cell for _, cell in network.cells_and_names()], set[Cell]()
    for item in exclude:
        cell: Any = network if isinstance(item, str) else item
        for name in item.split(".") if isinstance(item, str) else ():
            cell = cell._cells.get(name) if cell is not None else None
        if not any(cell is other for other in cells):
            got = repr(item) if isinstance(item, str) else f"another {type(item).__name__}"
            check.refuse("exclude", "made of the network's Cells and their paths", got)
        found.update(inner for _, inner in cell.cells_and_names())
    return found


def _blank(shape: tuple[int, ...], bits: int) -> list[NDArray[Any]]:
    """Room for a matrix's codes, and for the scales of its blocks and of its columns."""
    panels, blocks = -(-shape[0] // PANEL), -(-shape[1] // BLOCK)
    codes = np.zeros((panels, blocks, bits, PANEL, GROUP), np.uint8)
    return [codes, *(np.zeros(x, BFLOAT16) for x in ((panels, blocks, PANEL), blocks * BLOCK))]


def _batches(
    name: str, matrix: NDArray[Any], divisors: NDArray[np.float32]
) -> Iterator[tuple[slice, Tensor]]:
    """A few panels at a time: their numbers, and their padded rows over these `divisors`."""
    height = max(_BATCH * BLOCK // (len(divisors) * PANEL), 1) * PANEL
    for top in range(0, len(matrix), height):
        rows = matrix[top : top + height]
        padded = np.zeros((-(-len(rows) // PANEL) * PANEL, len(divisors)), np.float32)
        with np.errstate(over="ignore"):
            padded[: len(rows), : rows.shape[1]] = rows
            padded /= divisors
        if not np.abs(padded).max() < _LARGEST_WEIGHT:
            row, column = np.argwhere(~(np.abs(padded) < _LARGEST_WEIGHT))[0]
            got = f"{rows[row, column]} at [{top + row}, {column}]"
            check.refuse(name, "finite, with no NaN or infinity, and far from overflow", got)
        yield slice(top // PANEL, (top + height) // PANEL), Tensor.from_numpy(padded)


def _encode(weight: _Weight, floats: Tensor, parts: list[Parameter]) -> None:
    """Fill the `blank` of a weight from these floats.

    A trained network's smallest columns tend to meet its largest inputs. So dividing each column by
    its size evens out both the weights and the inputs, which halves the error of rounding them.
    The opposite holds of an output head, whose columns are therefore left as they are.
    """
    check.dtype(name := weight.title, floats.dtype.numpy, FLOATS)
    matrix, codes, scales, column_scales, _ = (x.asnumpy() for x in (floats, *parts))
    ones, blocks = np.ones(len(column_scales), np.float32), scales.shape[1]
    column_scales[...] = 1
    if not weight.is_vocabulary:
        shares = sum(column_shares(rows).asnumpy()[0] for _, rows in _batches(name, matrix, ones))
        column_scales[...] = np.sqrt(shares / len(matrix))
    for panels, rows in _batches(name, matrix, np.where(column_scales, column_scales, ones)):
        found = quantize_blocks(rows.reshape(-1, BLOCK), bits := codes.shape[2])
        numbers = found[0].asnumpy().reshape(-1, PANEL, blocks, BLOCK // GROUP, GROUP)
        words = numbers.view(np.uint32)
        words = words if bits == 8 else words[..., :4, :] | words[..., 4:, :] << 4
        codes[panels].view(np.uint32)[...] = np.moveaxis(words, 1, 3)
        scales[panels] = found[1].asnumpy().reshape(-1, PANEL, blocks).swapaxes(1, 2)


def quantize(
    network: Network,
    bits: int = 8,
    exclude: str | Cell | Collection[str | Cell] = (),
    embedding_bits: int = 8,
) -> Network:
    """Store the weights of a network's Dense and Embedding layers as small integers, in place.

    The weights can then be read and pass gradients to their layers' inputs, but cannot be trained.
    Tied weights stay tied. If anything is wrong, the network is left as it was.

    Args:
        network: A Cell, which may itself be such a layer.
        bits: The width of a Dense layer's weights, 8 or 4.
        exclude: The Cells to leave as they are, with all those inside them, or their paths, such as
            "layers.0.mlp". A weight that one of them shares stays as it is for every layer.
        embedding_bits: The width of the embeddings, and of the Dense layer that has an output for
            each word. These lose the most by rounding.

    Returns:
        The network.
    """
    with originating(Origin("quantize")):
        check.convert("network", network, Cell)
        for name, width in (("bits", bits), ("embedding_bits", embedding_bits)):
            if width not in (4, 8):
                check.refuse(name, "8 or 4", repr(width))
        _quantize(network, int(bits), exclude, int(embedding_bits))
    pool.empty()
    return network


def _quantize(network: Cell, bits: int, exclude: Any, embedding_bits: int) -> None:
    if state.trace is not None:
        raise RuntimeError("For 'quantize', the network cannot change while a graph is traced.")
    left_out = _excluded(
        network,
        exclude
        if isinstance(exclude, Collection) and not isinstance(exclude, str | Cell)
        else [exclude],
    )
    weights, widths = _weights_of(network), list[tuple[_Weight, int]]()
    for weight in (x for x in weights if left_out.isdisjoint(cell for cell, *_ in x.holders)):
        width = embedding_bits if weight.is_vocabulary else bits
        if isinstance(weight.tensor, Parameter):
            widths.append((weight, width))
        elif (present := weight.tensor._stored[0].shape[2]) != width:
            check.refuse(weight.title, "excluded, or not yet quantised", f"one of {present} bits")
    if not weights:
        log.warning("%s has no Dense or Embedding layer to quantise.", network.cls_name)
    # Memory that is mapped all at once can get huge pages, which are quicker to read.
    blanks = [(weight, weight.blank(width)) for weight, width in widths]
    for weight, parts in blanks:
        _encode(weight, weight.tensor, parts)
    for weight, parts in blanks:
        weight.replace(parts)
    _forget_graphs(network)


def _forget_graphs(network: Cell) -> None:
    """They would keep the floats alive."""
    for _, cell in network.cells_and_names():
        vars(cell).pop("_traces", None)


@contextlib.contextmanager
def matching(network: Cell, stored: Mapping[str, Any], strict: bool) -> Iterator[Mapping[str, Any]]:
    """Make a network and a checkpoint agree on what is quantised, and undo that if loading fails.

    A float layer takes the form that its weight is stored in. A stored float weight is quantised
    if its layer is. Yields the entries to load.
    """

    def stem_of(name: str) -> str | None:
        """What the checkpoint calls a weight, which may have a prefix there."""
        longer = (x for x in stems if not strict and x.endswith(f".{name}") and x not in own)
        return name if name in stems else min(longer, key=len, default=None)

    weights, stems = _weights_of(network), {str(key).removesuffix(ENDINGS[0]) for key in stored}
    has_codes, own = stems != stored.keys(), {weight.tensor.name for weight in weights}
    entries, saved = dict(stored), dict[Cell, dict[str, Any]]()
    try:
        for weight in weights:
            tensor, name = weight.tensor, weight.tensor.name
            if (isinstance(tensor, Parameter) and not has_codes) or not (stem := stem_of(name)):
                continue
            if stem not in stored:
                bits = _stored_bits(stem, stored, tensor.shape)
                entries.update({name + end: entries.pop(stem + end) for end in ENDINGS})
                if isinstance(tensor, Parameter):
                    saved = {cell: dict(vars(cell)) for cell, *_ in weight.holders} | saved
                    weight.replace(weight.blank(bits))
            elif isinstance(tensor, QuantizedTensor):
                floats, parts = entries.pop(stem), weight.blank(tensor._stored[0].shape[2])
                if check.convert(stem, floats, Tensor).shape != tensor.shape:
                    check.refuse(name, f"of shape {tensor.shape}", floats.shape, RuntimeError)
                _encode(weight, floats, parts)
                entries.update((name + ending, x) for ending, x in zip(ENDINGS, parts))
        yield entries
        if saved:
            _forget_graphs(network)
    except BaseException:
        for cell, attributes in saved.items():
            vars(cell).clear()
            vars(cell).update(attributes)
        note_mutation()
        raise


def _stored_bits(name: str, stored: Mapping[str, Any], shape: tuple[int, ...]) -> int:
    """The width of a stored weight, which must be whole and stand for a matrix of this shape."""
    for key in (name + ending for ending in ENDINGS):
        if not isinstance(stored.get(key), Tensor):
            check.refuse(key, "a tensor in the checkpoint", stored.get(key), RuntimeError)
    *parts, sizes = (stored[name + ending] for ending in ENDINGS)
    if sizes.tolist() != list(shape):
        check.refuse(name, f"of shape {shape}", sizes.tolist(), RuntimeError)
    bits = 4 if parts[0].shape[2:3] == (4,) else 8
    for ending, part, blank in zip(ENDINGS, parts, _blank(shape, bits)):
        if (part.shape, part.dtype.numpy) != (blank.shape, blank.dtype):
            need, got = (f"{x.dtype} of shape {x.shape}" for x in (blank, part))
            check.refuse(name + ending, need, got, RuntimeError)
    return bits
