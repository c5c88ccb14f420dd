"""Vocabularies, and transforms of arrays of strings."""

from sporule._core import exports

exports.gather_on_demand(
    globals(),
    "sporule.dataset._transforms",
    tokens="AddToken PythonTokenizer ToNumber Truncate WhitespaceTokenizer",
    vocabulary="Lookup Vocab",
)
