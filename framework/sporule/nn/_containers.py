"""Cells that hold other Cells, in order or by name."""

from __future__ import annotations

import itertools
import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import stack
from sporule._ops.operator import Operator
from sporule.nn._cell import Cell


class _Container(Cell):
    """The children are attributes."""

    def _checked(self, cell: Any) -> Cell:
        if not isinstance(cell, Cell):
            raise TypeError(
                f"For '{self.cls_name}', each item must be a Cell, but got {check.describe(cell)}."
            )
        return cell

    def _prefix(self) -> str:
        """What its owners have put before the names of the Parameters here, if there are any."""
        path, first = next(self.parameters_and_names(), ("", None))
        name = "" if first is None else first.name
        return name.removesuffix(path) if name.endswith(f".{path}") else ""

    def _guess_prefix(self) -> str:
        """The prefix that MindSpore gives a late child, and so the one that its checkpoints have.

        It ends where the first child's name occurs in that of its first Parameter. Of several such
        places, the first that the second child confirms is taken, and failing that the last.
        """
        self._has_guessed_names = True
        samples = (
            (name, parameter.name.split("."))
            for name, cell in self._cells.items()
            for _, parameter in itertools.islice(cell.parameters_and_names(), 1)
        )
        (name, parts), (second, second_parts) = (next(samples, ("", [])) for _ in range(2))
        places = [place for place, part in enumerate(parts) if part == name]
        confirmed = [place for place in places if second_parts[place : place + 1] == [second]]
        end = confirmed[0] if confirmed else max(places, default=0)
        return "".join(f"{part}." for part in parts[:end])

    def _add(self, name: str, cell: Any, prefix: str) -> None:
        self.insert_child_to_cell(name, self._checked(cell))
        if self._auto_prefix:
            cell.update_parameters_name(f"{prefix}{name}.")

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        self._has_guessed_names = False
        super().update_parameters_name(prefix, recurse)

    def __len__(self) -> int:
        return len(self._cells)


class _Ordered(_Container):
    """The children are named by their positions, unless they were given names."""

    def _extend(self, cells: Iterable[Cell]) -> Self:
        prefix = self._guess_prefix()
        for cell in list(map(self._checked, cells)):
            # A name that was given may be the very number that comes next.
            names = map(str, itertools.count(len(self)))
            self._add(next(name for name in names if name not in vars(self)), cell, prefix)
        return self

    def _arrange(self, children: list[tuple[str, Cell]]) -> None:
        """Hold these children. Those that were named by position get their new one."""
        prefix = self._prefix()
        for name in self._cells:
            delattr(self, name)
        for position, (name, cell) in enumerate(children):
            self._add(str(position) if name.isdecimal() else name, cell, prefix)

    def _position(self, index: Any, past_end: bool = False) -> int:
        index, count = operator.index(index), len(self)
        end = count + 1 if past_end else count
        if not -count <= index < end:
            raise IndexError(
                f"For '{self.cls_name}', the index must be in [{-count}, {end}), but got {index}."
            )
        return index

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._cells.values())

    def __setitem__(self, index: int, cell: Cell) -> None:
        self._add(list(self._cells)[self._position(index)], cell, self._guess_prefix())

    def __delitem__(self, index: int | slice) -> None:
        children = list(self._cells.items())
        del children[index if isinstance(index, slice) else self._position(index)]
        self._arrange(children)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return list(self)[self._position(index)]
        # A slice borrows the children, so their Parameters keep their names.
        part = type(self).__new__(type(self))
        Cell.__init__(part, auto_prefix=False)
        part._arrange(list(self._cells.items())[index])
        return part

    def append(self, cell: Cell) -> Self:
        """Add a Cell at the end."""
        return self._extend([cell])


class SequentialCell(_Ordered):
    """Calls its Cells in order, and gives each the result of the one before.

    It can be indexed, sliced and appended to as a list can.

    Args:
        *args: The Cells, given one by one, in one list, or in one OrderedDict. A Cell is named by
            its key in the OrderedDict, and otherwise by its position.

    Inputs:
        input_data: The one input of the first Cell.

    Outputs:
        The result of the last Cell.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__()
        cells = args[0] if len(args) == 1 and isinstance(args[0], list | tuple | Mapping) else args
        for name, cell in cells.items() if isinstance(cells, Mapping) else enumerate(cells):
            self._add(str(name), cell, "")

    def construct(self, input_data: Any) -> Any:
        for cell in self._cells.values():
            input_data = cell(input_data)
        return input_data


class CellList(_Ordered):
    """A list whose Cells' Parameters belong to its owner."""

    # `vmap` gives each row to its own Cell.
    _is_cell_list = True

    def __init__(self, cells: Iterable[Cell] = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.extend(cells)

    def extend(self, cells: Iterable[Cell]) -> Self:
        """Add these Cells at the end."""
        return self._extend(cells)

    __iadd__ = extend

    def insert(self, index: int, cell: Cell) -> None:
        """Add a Cell before `index`. Those after it, and their Parameters, are renumbered."""
        children = list(self._cells.items())
        children.insert(self._position(index, past_end=True), (str(len(self)), self._checked(cell)))
        self._arrange(children)


class CellDict(_Container):
    """A dict whose Cells' Parameters belong to its owner. It keeps the order of insertion.

    Args:
        cells: A mapping from names to Cells, or pairs of the two.
        auto_prefix: Whether to put each key before the names of its Cell's Parameters.
    """

    # What its owners have put before the names of the Parameters here.
    _owners_prefix = ""

    def __init__(self, cells: Any = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.update(cells)

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        self._owners_prefix = prefix
        super().update_parameters_name(prefix, recurse)

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return vars(self)[key]

    def __setitem__(self, key: str, cell: Cell) -> None:
        self._has_guessed_names = True
        self._add(key, cell, self._prefix() or self._owners_prefix)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and isinstance(vars(self).get(key), Cell)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def keys(self) -> KeysView[str]:
        """The names."""
        return self._cells.keys()

    def values(self) -> ValuesView[Cell]:
        """The Cells."""
        return self._cells.values()

    def items(self) -> ItemsView[str, Cell]:
        """Each name with its Cell."""
        return self._cells.items()

    def pop(self, key: str) -> Cell:
        """Remove a Cell, and return it."""
        cell = self[key]
        delattr(self, key)
        return cell

    def clear(self) -> None:
        """Remove every Cell."""
        for key in self._cells:
            delattr(self, key)

    def update(self, cells: Any) -> None:
        """Add or replace Cells, from a mapping or from pairs of a name and a Cell."""
        for key, cell in dict(() if cells is None else cells).items():
            self[key] = cell


class TimeDistributed(Cell):
    """Applies `layer` to each step along `time_axis`.

    With `reshape_with_axis`, the steps are merged into that axis and the layer is called once.
    """

    @check.arguments
    def __init__(self, layer: Any, time_axis: int, reshape_with_axis: int | None = None) -> None:
        if not isinstance(layer, Cell | Operator):
            check.refuse("layer", "a Cell or an op", check.describe(layer), TypeError)
        super().__init__()
        self.layer, self.time_axis, self.reshape_with_axis = layer, time_axis, reshape_with_axis

    @check.arguments
    def _axes(self, inputs: Tensor) -> tuple[int, int | None]:
        time = check.axis("time_axis", self.time_axis, inputs.ndim)
        if self.reshape_with_axis is None:
            return time, None
        other = check.axis("reshape_with_axis", self.reshape_with_axis, inputs.ndim)
        if other == time:
            check.refuse("reshape_with_axis", "another axis than 'time_axis'", other)
        return time, other

    def construct(self, inputs: Tensor) -> Tensor:
        time, other = self._axes(inputs)
        if other is None:
            before = (slice(None),) * time
            steps = range(inputs.shape[time])
            return stack([self.layer(inputs[(*before, step)]) for step in steps], time)
        # Time moves to just after the other axis, and back again afterwards.
        order = [axis for axis in range(inputs.ndim) if axis != time]
        merged = order.index(other)
        order.insert(merged + 1, time)
        x = inputs.permute(order)
        pair = x.shape[merged : merged + 2]
        y = self.layer(x.reshape(*x.shape[:merged], pair[0] * pair[1], *x.shape[merged + 2 :]))
        y = y.reshape(*y.shape[:merged], *pair, *y.shape[merged + 1 :])
        back = [axis for axis in range(y.ndim) if axis != merged + 1]
        back.insert(time, merged + 1)
        return y.permute(back)
