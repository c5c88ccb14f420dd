# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Vocabularies, and transforms of arrays of strings."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.dataset._transforms.tokens
import sporule.dataset._transforms.vocabulary
from sporule.dataset._transforms.tokens import AddToken as AddToken
class Lookup(sporule.dataset._transforms.vocabulary.Lookup):
    """Replaces each token with its id. An unknown one gets that of `unknown_token`, or raises."""
    def __init__(self, vocab: sporule.dataset._transforms.vocabulary.Vocab, unknown_token: str | None = None, data_type: _DTypeLike = _dtypes.int32) -> None: ...
from sporule.dataset._transforms.tokens import PythonTokenizer as PythonTokenizer
class ToNumber(sporule.dataset._transforms.tokens.ToNumber):
    """Reads each string as a number. An integer type drops any fraction."""
    def __init__(self, data_type: _DTypeLike) -> None: ...
class Truncate(sporule.dataset._transforms.tokens.Truncate):
    """Keeps the first `max_seq_len` items of a sequence, or of each in a batch."""
    def __init__(self, max_seq_len: SupportsIndex) -> None: ...
from sporule.dataset._transforms.vocabulary import Vocab as Vocab
from sporule.dataset._transforms.tokens import WhitespaceTokenizer as WhitespaceTokenizer
