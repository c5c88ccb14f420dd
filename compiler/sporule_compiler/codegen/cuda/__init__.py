"""The CUDA back end: which threads do which part of a nest."""
