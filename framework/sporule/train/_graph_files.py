"""Saving and loading MindIR files. See docs/mindir.md."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sporule._core import check
from sporule.nn._cell import Cell
from sporule.train._formats import _bytes_of, replacing

# As in MindSpore, more weights than this go in a file of their own. A message holds under 2 GiB.
_MOST_BYTES_INSIDE = 1 << 30
# That file starts with one such unit, whose first byte says that it is little-endian.
_ALIGNMENT = 64


@check.arguments
def load(
    file_name: str | os.PathLike[str], *, dec_key: bytes | None = None, dec_mode: Any = None
) -> Any:
    """Read a MindIR file, from Sporule or from MindSpore, for `nn.GraphCell` to run.

    Encrypted files are not supported, so `dec_key` and `dec_mode` must be None.
    """
    if dec_key is not None or dec_mode is not None:
        raise NotImplementedError("For 'load', encrypted files are not supported.")
    path = Path(file_name)
    if path.suffix != ".mindir" or not path.is_file():
        check.refuse("file_name", "an existing file that ends in '.mindir'", repr(str(path)))
    from sporule._mindir.reading import read

    return read(path)


def _save_mindir(
    net: Cell,
    inputs: Sequence[Any],
    declared: Mapping[int | str, Any],
    names: Sequence[str],
    path: Path,
) -> None:
    from sporule._mindir.writing import to_mindir

    model, weights = to_mindir(net, inputs, declared, names)
    stem, pairs = path.name.removesuffix(".mindir"), zip(model.graph.parameter, weights)
    if sum(data.nbytes for data in weights) <= _MOST_BYTES_INSIDE:
        for tensor, data in pairs:
            tensor.raw_data = data.tobytes()
        with replacing(path.with_name(f"{stem}.mindir")) as file:
            file.write(model.SerializeToString())
        return
    location = f"{stem}_variables/data_0"
    # Neither file replaces an earlier one until both are written.
    with (
        replacing(path.with_name(f"{stem}_graph.mindir")) as file,
        replacing(path.parent / location) as beside,
    ):
        beside.write(b"\1".ljust(_ALIGNMENT, b"\0"))
        for tensor, data in pairs:
            place = tensor.external_data
            place.location, place.offset, place.length = location, beside.tell(), data.nbytes
            beside.write(_bytes_of(data).data)
            beside.write(bytes(-data.nbytes % _ALIGNMENT))
        file.write(model.SerializeToString())
