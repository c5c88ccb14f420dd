"""Saving and loading Parameters."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sporule import _check as check
from sporule import log
from sporule.common._parameter import Parameter
from sporule.common._tensor import Tensor
from sporule.nn._cell import Cell
from sporule.train import _formats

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
    "name" and its "data". The file is whole when this returns, and an older one stays until then.
    """
    _refuse_encryption("enc_key", enc_key)
    chosen = [pair for pair in _named(save_obj) if choice_func is None or choice_func(pair[0])]
    entries: dict[str, Any] = {}
    for name, value in [*chosen, *(append_dict or {}).items()]:
        check.convert("each name", name, str)
        check.convert(name, value, Tensor | np.ndarray | str | bool | int | float)
        if name in entries:
            check.refuse("save_obj", "made of distinct names", f"'{name}' twice")
        entries[name] = value if isinstance(value, str) else Tensor(value).asnumpy()
    path = Path(ckpt_file_name)
    if path.is_dir():
        raise IsADirectoryError(f"For 'save_checkpoint', {str(path)!r} is a folder, not a file.")
    write = _formats.write_ckpt if format == "ckpt" else _formats.write_safetensors
    with _formats.replacing(
        path if path.suffix == f".{format}" else Path(f"{path}.{format}")
    ) as file:
        write(file, entries, crc_check)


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

    A name that ends in ".safetensors" says the format. A CRC is checked wherever there is one.
    """
    _refuse_encryption("dec_key", dec_key)
    path = Path(ckpt_file_name)
    if not path.is_file():
        check.refuse("ckpt_file_name", "a file that exists", repr(str(path)))
    is_safetensors = format == "safetensors" or path.suffix.lower() == ".safetensors"
    try:
        entries, has_crc = (_formats.read_safetensors if is_safetensors else _formats.read_ckpt)(
            path
        )
    except _formats.DamageError as error:
        raise ValueError(f"The checkpoint {str(path)!r} cannot be loaded: {error}.") from None
    if crc_check and not has_crc:
        log.warning("The checkpoint %r has no CRC to check.", str(path))
    loaded = {
        name: value if isinstance(value, str) else Parameter(value, name)
        for name, value in entries.items()
        if not name.startswith(filter_prefix or ())
        and name.startswith(specify_prefix or "")
        and (choice_func is None or choice_func(name))
    }
    if not loaded:
        cause = "the filters leave none of its entries" if entries else "it is empty"
        raise ValueError(f"The checkpoint {str(path)!r} cannot be loaded: {cause}.")
    if net is not None:
        load_param_into_net(net, loaded, strict_load)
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


@check.arguments
def load_param_into_net(
    net: Cell,
    parameter_dict: dict[str, Any],
    strict_load: bool = False,
    remove_redundancy: bool = False,
) -> tuple[list[str], list[str]]:
    """Copy values into the Parameters of the same names. If one does not fit, none changes.

    Gives the names that were not loaded, and those that were not used. Without `strict_load`, a
    stored name may have a prefix, and a value may be of another type.
    """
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
        if (value.shape != parameter.shape and not is_scalar) or (
            strict_load and value.dtype != parameter.dtype
        ):
            need = f"{parameter.dtype} of shape {parameter.shape}"
            check.refuse(
                parameter.name, need, f"{value.dtype} of shape {value.shape}", RuntimeError
            )
    for parameter, value in pairs:
        parameter.asnumpy()[...] = value.asnumpy().reshape(parameter.shape)
    missing = [x.name for x in parameters if x.name not in sources]
    if missing:
        log.warning("These Parameters are not in the checkpoint, and were not loaded: %s", missing)
    return missing, list(unused)
