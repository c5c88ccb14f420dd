"""The CUDA back end, proved as far as it can be without a card."""
