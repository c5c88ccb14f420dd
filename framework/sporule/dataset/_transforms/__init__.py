"""The transforms that `audio`, `text`, `transforms` and `vision` import when first named."""
