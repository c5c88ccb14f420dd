# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Optimizers and schedulers with PyTorch's arguments."""
from typing import Any
from . import optim as optim
