"""Vocabularies, which number tokens."""

from __future__ import annotations

import collections
import itertools
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from sporule._core import check, dtypes
from sporule._core.check import Count, Index
from sporule.dataset._transform_base import _ordered, _pair, _Transform
from sporule.dataset._transforms.tokens import as_strings

_Tokens = Sequence[str]


def _tokens_in(path: str | os.PathLike[str], delimiters: str) -> list[str]:
    """The token on each line, without the empty lines at the end."""
    try:
        text = Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"Cannot read the vocabulary '{path}': save it as UTF-8. {error}"
        ) from None
    tokens = []
    # `splitlines` would also split at characters that large vocabularies hold as tokens.
    for line in text.split("\n"):
        token = "".join(itertools.takewhile(lambda character: character not in delimiters, line))
        # A vocabulary of characters has a line for the space.
        tokens.append(token if len(token) == 1 else token.rstrip(" \t"))
    while tokens and not tokens[-1]:
        tokens.pop()
    if not tokens:
        raise ValueError(f"The vocabulary '{path}' has no tokens.")
    return tokens


class Vocab:
    """Tokens and their ids. Make one with `from_list`, `from_dict`, `from_file` or `from_dataset`.

    Special tokens get the first ids, or the last ones if `special_first` is off.
    """

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._tokens: dict[int, str] = {}

    @classmethod
    def _of(cls, ids: dict[str, int]) -> Self:
        made = cls()
        made._ids, made._tokens = ids, {number: token for token, number in ids.items()}
        return made

    @classmethod
    def _numbered(cls, words: Iterable[str], specials: _Tokens | None, first: bool) -> Self:
        tokens = [*(specials or ()), *words] if first else [*words, *(specials or ())]
        ids = {token: number for number, token in enumerate(tokens)}
        if len(ids) < len(tokens):
            repeated = next(token for number, token in enumerate(tokens) if ids[token] != number)
            raise ValueError(
                f"For 'Vocab', {repeated!r} is twice among the tokens, special or not."
            )
        return cls._of(ids)

    @classmethod
    @check.arguments
    def from_list(
        cls, word_list: _Tokens, special_tokens: _Tokens | None = None, special_first: bool = True
    ) -> Self:
        """Number the tokens in their order."""
        return cls._numbered(word_list, special_tokens, special_first)

    @classmethod
    @check.arguments
    def from_dict(cls, word_dict: dict[str, int]) -> Self:
        """Take the ids as they are given."""
        tokens = check.convert("word_dict", list(word_dict), _Tokens)
        ids = check.convert("word_dict", list(word_dict.values()), tuple[Index, ...])
        return cls._of(dict(zip(tokens, ids)))

    @classmethod
    @check.arguments
    def from_file(
        cls,
        file_path: str | os.PathLike[str],
        delimiter: str = "",
        vocab_size: Count | None = None,
        special_tokens: _Tokens | None = None,
        special_first: bool = True,
    ) -> Self:
        """Number the first `vocab_size` lines of a UTF-8 file.

        A token ends before the first of any of the characters in `delimiter`.
        """
        lines: dict[str, int] = {}
        for number, token in enumerate(_tokens_in(file_path, delimiter)[:vocab_size], 1):
            if lines.setdefault(token, number) != number:
                raise ValueError(
                    f"The vocabulary '{file_path}' has {token!r} on line {lines[token]}, and again "
                    f"on line {number}."
                )
        return cls._numbered(lines, special_tokens, special_first)

    @classmethod
    @check.arguments
    def from_dataset(
        cls,
        dataset: Any,
        columns: str | _Tokens | None = None,
        freq_range: tuple[Index | None, ...] | None = None,
        top_k: Count | None = None,
        special_tokens: _Tokens | None = None,
        special_first: bool = True,
    ) -> Self:
        """Number the tokens of some columns, the most frequent first, and ties alphabetically.

        Of those whose count is within `freq_range`, it keeps the first `top_k`.
        """
        least, most = _pair("freq_range", freq_range or (None, None))
        least, most = _ordered("freq_range", (least or 0, math.inf if most is None else most))
        counts = collections.Counter[str]()
        source = dataset.project(columns) if columns else dataset
        for row in source.create_tuple_iterator(num_epochs=1, output_numpy=True):
            for column in row:
                counts.update(as_strings("Vocab.from_dataset", column).ravel().tolist())
        ranked = sorted(
            (-count, token) for token, count in counts.items() if least <= count <= most
        )
        return cls._numbered([token for _, token in ranked[:top_k]], special_tokens, special_first)

    def vocab(self) -> dict[str, int]:
        """The id of each token."""
        return dict(self._ids)

    def tokens_to_ids(self, tokens: Any) -> Any:
        """The ids of some tokens, with -1 for an unknown one. One token gives an int."""
        strings = as_strings("Vocab.tokens_to_ids", tokens).ravel().tolist()
        ids = [self._ids.get(token, -1) for token in strings]
        return ids[0] if len(ids) == 1 else ids

    def ids_to_tokens(self, ids: Any) -> Any:
        """The tokens of some ids, with "" for an unknown one. One id gives a string."""
        numbers = np.asarray(ids).ravel()
        if numbers.size and numbers.dtype.kind not in "iu":
            raise TypeError(
                f"For 'Vocab.ids_to_tokens', ids must be integers, not {numbers.dtype}."
            )
        tokens = [self._tokens.get(number, "") for number in numbers.tolist()]
        return tokens[0] if len(tokens) == 1 else tokens


class Lookup(_Transform):
    """Replaces each token with its id. An unknown one gets that of `unknown_token`, or raises."""

    @check.arguments
    def __init__(
        self, vocab: Vocab, unknown_token: str | None = None, data_type: dtypes.Type = dtypes.int32
    ) -> None:
        self.ids, self.dtype = vocab._ids, data_type.numpy
        if unknown_token is not None and unknown_token not in self.ids:
            check.refuse("unknown_token", "in the vocabulary", repr(unknown_token))
        self.unknown = None if unknown_token is None else self.ids[unknown_token]
        ids = np.array(list(self.ids.values()))
        if (ids.astype(self.dtype) != ids).any():
            check.refuse("data_type", f"a type that holds every id up to {ids.max()}", data_type)

    def __call__(self, tokens: Any) -> Any:
        array = as_strings("Lookup", tokens)
        ids = [self.ids.get(token, self.unknown) for token in array.ravel().tolist()]
        if None in ids:
            raise ValueError(
                f"For 'Lookup', {array.item(ids.index(None))!r} is not in the vocabulary, and "
                "there is no 'unknown_token'."
            )
        return np.array(ids, self.dtype).reshape(array.shape)
