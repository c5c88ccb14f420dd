"""Transforms that split text into tokens, and that edit or convert the tokens."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule.dataset._transform_base import _Transform

# Python counts four control characters as space, which Unicode does not.
_WORD = re.compile(r"([\S\x1c-\x1f]+)")


def as_strings(owner: str, value: Any) -> NDArray[np.str_]:
    """An array of strings. Bytes are UTF-8."""
    array = np.asarray(value)
    array = np.array(array.tolist()) if array.dtype.kind == "O" else array
    if array.dtype.kind not in "SU" and array.size:
        raise TypeError(f"For '{owner}', the input must be text, but got {check.describe(array)}.")
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array.astype(str)


def _require_sequences(owner: str, array: NDArray[Any]) -> None:
    if array.ndim not in (1, 2):
        raise ValueError(
            f"For '{owner}', the input must be a sequence of tokens or a batch of them, but got "
            f"the shape {array.shape}."
        )


class WhitespaceTokenizer(_Transform):
    """Splits one string at Unicode's white space. A string with no word gives one empty token.

    `with_offsets` adds two columns: where each token starts and ends, in bytes of UTF-8.
    """

    @check.arguments
    def __init__(self, with_offsets: bool = False) -> None:
        self.with_offsets = with_offsets

    def __call__(self, text: Any) -> Any:
        array = as_strings("WhitespaceTokenizer", text)
        if array.ndim:
            raise ValueError(
                f"For 'WhitespaceTokenizer', the input must be one string, but got the shape "
                f"{array.shape}. Tokenize before 'batch'."
            )
        # Each word comes after the space before it, which may be empty.
        pieces = _WORD.split(array.item())[:-1] or ["", ""]
        tokens = np.array(pieces[1::2])
        if not self.with_offsets:
            return tokens
        ends = np.cumsum([len(piece.encode()) for piece in pieces], dtype=np.uint32)
        return tokens, ends[::2].copy(), ends[1::2].copy()


class PythonTokenizer(_Transform):
    """Splits each string with your function, which gives a list of strings."""

    @check.arguments
    def __init__(self, tokenizer: Callable[[str], Any]) -> None:
        self.tokenizer, self._is_builtin = tokenizer, False

    def __call__(self, text: Any) -> Any:
        array = as_strings("PythonTokenizer", text)
        rows = [np.array(self.tokenizer(x), str) for x in array.ravel().tolist()]
        if len(shapes := {row.shape for row in rows}) != 1 or rows[0].ndim != 1:
            raise ValueError(
                "For 'PythonTokenizer', each string must give a list, and all of one length, but "
                f"got the shapes {sorted(shapes)}."
            )
        return np.stack(rows).reshape(*array.shape, len(rows[0]))


class AddToken(_Transform):
    """Puts `token` at the beginning or the end of a sequence, or of each in a batch."""

    @check.arguments
    def __init__(self, token: str, begin: bool = True) -> None:
        self.token, self.begin = token, begin

    def __call__(self, tokens: Any) -> Any:
        _require_sequences("AddToken", array := as_strings("AddToken", tokens))
        added = np.full((*array.shape[:-1], 1), self.token)
        return np.concatenate([added, array] if self.begin else [array, added], -1)


class Truncate(_Transform):
    """Keeps the first `max_seq_len` items of a sequence, or of each in a batch."""

    @check.arguments
    def __init__(self, max_seq_len: Count) -> None:
        self.max_seq_len = max_seq_len

    def __call__(self, tokens: Any) -> Any:
        _require_sequences("Truncate", array := np.asarray(tokens))
        return array[..., : self.max_seq_len].copy()


class ToNumber(_Transform):
    """Reads each string as a number. An integer type drops any fraction."""

    @check.arguments
    def __init__(self, data_type: dtypes.Type) -> None:
        if data_type.numpy.kind not in "iuf":
            check.refuse("data_type", "an integer or float type", data_type, TypeError)
        self.dtype = data_type.numpy
        limits: Any = (np.finfo if self.dtype.kind == "f" else np.iinfo)(self.dtype)
        self.least, self.most = int(limits.min), int(limits.max)

    def _number(self, text: str) -> float:
        try:
            # A float could not hold every int64.
            if self.least <= (number := Decimal(text)) <= self.most:
                return float(number) if self.dtype.kind == "f" else int(number)
        except InvalidOperation:
            raise ValueError(f"For 'ToNumber', {text!r} is not a number.") from None
        raise ValueError(f"For 'ToNumber', {text!r} is outside the range of {self.dtype}.")

    def __call__(self, text: Any) -> Any:
        array = as_strings("ToNumber", text)
        numbers = [self._number(x) for x in array.ravel().tolist()]
        return np.array(numbers, self.dtype).reshape(array.shape)
