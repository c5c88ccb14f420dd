"""Saving and loading Parameters."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from sporule import _quantization, communication, log
from sporule._core import check
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.training.collectives import AllGather, Broadcast
from sporule.nn._cell import Cell
from sporule.train import _background, _formats
from sporule_runtime.dtypes import HALVES
from sporule_runtime.memory import Array

_Format = Literal["ckpt", "safetensors"]
_Path = str | os.PathLike[str]
_Prefixes = str | tuple[str, ...] | None


def _refuse_encryption(name: str, key: Any) -> None:
    if key is not None:
        check.refuse(name, "None, as Sporule does not encrypt. Use an encrypted disk", "a key")


def _named(save_obj: Any) -> list[tuple[Any, Any]]:
    if isinstance(save_obj, Cell):
        return [(parameter.name, parameter) for parameter in save_obj._stored_parameters()]
    if isinstance(save_obj, Mapping):
        return list(save_obj.items())
    items = check.convert(
        "save_obj", save_obj, Cell | dict | tuple[Parameter | dict[str, Any], ...]
    )
    if any(isinstance(item, dict) and not item.keys() >= {"name", "data"} for item in items):
        check.refuse(
            "save_obj", "made of dicts of a 'name' and its 'data'", "other keys", TypeError
        )
    return [(x.name, x) if isinstance(x, Parameter) else (x["name"], x["data"]) for x in items]


def _save(
    named: Sequence[tuple[Any, Any]],
    path: Path,
    format: _Format,
    with_crc: bool,
    in_background: bool,
    replaced: Sequence[Path] = (),
) -> None:
    """The `replaced` files are deleted once this one is whole."""

    def values_of(x: Any) -> Any:
        values = (x if isinstance(x, Tensor) else Tensor(x)).asnumpy()
        return values.copy() if in_background else values

    def write() -> None:
        with _formats.replacing(path) as file:
            file.writelines(parts)
        for old in replaced:
            old.unlink(missing_ok=True)

    # Waiting first keeps saves in order, and at most one snapshot in memory.
    with _background.after_earlier_saves():
        entries: dict[str, Any] = {}
        for name, value in named:
            check.convert("each name", name, str)
            check.convert(name, value, Tensor | np.ndarray | str | bool | int | float)
            if name in entries:
                check.refuse("save_obj", "made of distinct names", f"'{name}' twice")
            entries[name] = value if isinstance(value, str) else values_of(value)
        encode = _formats.ckpt_parts if format == "ckpt" else _formats.safetensors_parts
        parts = encode(entries, with_crc)
        if in_background:
            # The program may change its working folder meanwhile.
            path, replaced = path.absolute(), [old.absolute() for old in replaced]
            path.parent.mkdir(parents=True, exist_ok=True)
            _background.start(path, write)
        else:
            write()


@check.arguments
def save_checkpoint(
    save_obj: Any,
    ckpt_file_name: _Path,
    integrated_save: bool = True,
    async_save: bool | str = False,
    append_dict: dict[str, Any] | None = None,
    enc_key: Any = None,
    enc_mode: str = "AES-GCM",
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    format: _Format = "ckpt",
) -> None:
    """Save a Cell's Parameters, a dict of tensors, or a list of Parameters or of dicts with a
    "name" and its "data". An older file stays until the new one is whole.

    With `async_save`, this returns once the values are copied, and a thread writes the file.
    """
    _refuse_encryption("enc_key", enc_key)
    chosen = [pair for pair in _named(save_obj) if choice_func is None or choice_func(pair[0])]
    path = Path(ckpt_file_name)
    if path.is_dir():
        raise IsADirectoryError(f"For 'save_checkpoint', {str(path)!r} is a folder, not a file.")
    path = path if path.suffix == f".{format}" else Path(f"{path}.{format}")
    _save([*chosen, *(append_dict or {}).items()], path, format, crc_check, bool(async_save))


@contextlib.contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except _formats.CorruptFileError as error:
        raise ValueError(f"The checkpoint {str(path)!r} cannot be loaded: {error}.") from None


def _chosen(names: Mapping[str, Any], is_wanted: Callable[[str], bool]) -> list[str]:
    if chosen := list(filter(is_wanted, names)):
        return chosen
    raise _formats.CorruptFileError(
        "the filters leave none of its entries" if names else "it is empty"
    )


def _listed(file: BinaryIO, is_safetensors: bool, expects_crc: bool) -> dict[str, _formats.Stored]:
    entries, has_crc = (_formats.list_safetensors if is_safetensors else _formats.list_ckpt)(file)
    if expects_crc and not has_crc:
        log.warning("The checkpoint %r has no CRC to check.", file.name)
    return entries


def _read_shards(
    path: Path, is_wanted: Callable[[str], bool], expects_crc: bool
) -> dict[str, Array | str]:
    index = _formats.read_index(path)
    chosen, found = _chosen(index, is_wanted), dict[str, Array | str]()
    shards: dict[Path, list[str]] = {}
    for name in chosen:
        shards.setdefault(path.parent / index[name], []).append(name)
    for shard, (name, *_) in shards.items():
        if not os.path.isfile(shard):
            raise _formats.CorruptFileError(f"the shard {index[name]!r}, with '{name}', is missing")
    for shard, names in shards.items():
        with _naming_in_errors(shard), shard.open("rb") as file:
            entries = _listed(file, True, expects_crc)
            for name in names:
                if name not in entries:
                    raise _formats.CorruptFileError(
                        f"it lacks '{name}', which {path.name!r} places there"
                    )
            found |= {name: _formats.read(file, name, entries[name]) for name in names}
    return {name: found[name] for name in chosen}


def _parameter_over(array: Array, name: str) -> Parameter:
    """A Parameter that owns this array, whose values the constructor would copy."""
    parameter = Parameter(0, name)
    parameter._hold(array)
    return parameter


@check.arguments
def load_checkpoint(
    ckpt_file_name: _Path,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: _Prefixes = None,
    dec_key: Any = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: _Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
    remove_redundancy: bool = False,
    format: _Format = "ckpt",
) -> dict[str, Any]:
    """A file's Parameters and texts by name, which are also loaded into `net` if it is given.

    A name that ends in ".safetensors" says the format, and one that ends in ".json" is the index
    of several such shards. A CRC is checked wherever there is one.
    """
    _refuse_encryption("dec_key", dec_key)
    _background.finish()
    path = Path(ckpt_file_name)
    if not path.is_file():
        check.refuse("ckpt_file_name", "a file that exists", repr(str(path)))

    def is_wanted(name: str) -> bool:
        return (
            not name.startswith(filter_prefix or ())
            and name.startswith(specify_prefix or "")
            and (choice_func is None or choice_func(name))
        )

    with _naming_in_errors(path):
        if path.suffix.lower() == ".json":
            found = _read_shards(path, is_wanted, crc_check)
        else:
            is_safetensors = format == "safetensors" or path.suffix.lower() == ".safetensors"
            with path.open("rb") as file:
                entries = _listed(file, is_safetensors, crc_check)
                found = {x: _formats.read(file, x, entries[x]) for x in _chosen(entries, is_wanted)}
    loaded = {
        name: x if isinstance(x, str) else _parameter_over(x, name) for name, x in found.items()
    }
    if net is not None:
        load_param_into_net(net, loaded, strict_load, remove_redundancy)
    return loaded


def _with_prefixes(missing: list[str], stored: Mapping[str, Any]) -> dict[str, str]:
    """The stored name for each missing one that is there under a prefix, such as "network."."""
    found: dict[str, str] = {}
    for name in missing:
        longer = next((key for key in stored if key.endswith(f".{name}")), None)
        if longer is not None and name not in found:
            prefix = longer.removesuffix(name)
            found = {x: prefix + x for x in missing if prefix + x in stored} | found
    return found


def _fetch_from_other_ranks(parameters: Sequence[Parameter], has: list[bool]) -> list[bool]:
    """Fill what this rank lacks from the first that has it. Says which are filled."""
    table = AllGather()(Tensor([has])).asnumpy()
    for parameter, holders, is_loaded in zip(parameters, table.T, has):
        if holders.any() and not holders.all():
            (value,) = Broadcast(int(holders.argmax()))((parameter,))
            if not is_loaded:
                parameter.set_data(value)
    return list(table.any(0))


@check.arguments
def load_param_into_net(
    net: Cell,
    parameter_dict: dict[str, Any],
    strict_load: bool = False,
    remove_redundancy: bool = False,
) -> tuple[list[str], list[str]]:
    """Copy values into the Parameters of the same names. If one does not fit, none changes.

    Gives the names that were not loaded, and those that were not used. Without `strict_load`, a
    stored name may have a prefix, and a value may be of another type. With `remove_redundancy`,
    every rank of a job calls this, and gets what it lacks from the others.

    A layer ends up quantised if either it or its stored weight is.
    """
    with _quantization.matching(net, parameter_dict, strict_load) as entries:
        return _load(net, entries, strict_load, remove_redundancy)


def _load(
    net: Cell, parameter_dict: Mapping[str, Any], strict_load: bool, remove_redundancy: bool
) -> tuple[list[str], list[str]]:
    parameters = net._stored_parameters()
    own = {x.name for x in parameters}
    sources = {name: name for name in own if name in parameter_dict}
    unused = {name: x for name, x in parameter_dict.items() if name not in own}
    if not strict_load:
        sources |= _with_prefixes([x.name for x in parameters if x.name not in sources], unused)
    pairs = [(x, parameter_dict[sources[x.name]]) for x in parameters if x.name in sources]
    for parameter, value in pairs:
        check.convert(parameter.name, value, Tensor)
        is_scalar = {value.shape, parameter.shape} == {(), (1,)}
        # Older checkpoints have the optimizer's state in the 16 bits of its weights.
        was_narrow = getattr(parameter, "_widened", False) and value.dtype.numpy in HALVES
        if (value.shape != parameter.shape and not is_scalar) or (
            strict_load and value.dtype != parameter.dtype and not was_narrow
        ):
            need = f"{parameter.dtype} of shape {parameter.shape}"
            check.refuse(
                parameter.name, need, f"{value.dtype} of shape {value.shape}", RuntimeError
            )
    for parameter, value in pairs:
        values = value.asnumpy().reshape(parameter.shape)
        parameter._skip_initializer()
        parameter.asnumpy()[...] = values
    has = [x.name in sources for x in parameters]
    if remove_redundancy and communication.GlobalComm.INITED:
        has = _fetch_from_other_ranks(parameters, has)
    missing = [x.name for x, is_loaded in zip(parameters, has) if not is_loaded]
    if missing:
        log.warning("These Parameters are not in the checkpoint, and were not loaded: %s", missing)
    return missing, list(unused)
