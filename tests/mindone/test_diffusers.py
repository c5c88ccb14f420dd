"""Unmodified `mindone.diffusers` gives what Hugging Face's diffusers gives on PyTorch."""

import pytest

from tests.mindone.comparison import REFERENCES
from tests.mindone.diffusers_programs import PROGRAMS
from tests.mindone.replay_programs import check


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_pytorch(name):
    check(REFERENCES / "diffusers.npz", name, PROGRAMS[name])
