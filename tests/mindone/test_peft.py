"""Unmodified `mindone.peft` gives what Hugging Face's peft gives on PyTorch."""

import pytest

from tests.mindone.comparison import REFERENCES
from tests.mindone.peft_programs import PROGRAMS
from tests.mindone.replay_programs import check


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_pytorch(name):
    check(REFERENCES / "peft.npz", name, PROGRAMS[name])
