"""Tells the user's code from ours and from Python's, and finds the user's line."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

import sporule_compiler
import sporule_runtime

_FOLDERS = [
    os.path.dirname(os.path.dirname(__file__)),
    *(os.path.dirname(package.__file__ or "") for package in (sporule_compiler, sporule_runtime)),
]
_OURS = tuple(folder + os.sep for folder in _FOLDERS)
_NUMPY = os.path.dirname(np.__file__) + os.sep
_PYTHON = os.path.dirname(os.__file__) + os.sep


@functools.lru_cache(1024)
def is_library_file(path: str) -> bool:
    """Whether code from `path` is Sporule's, NumPy's or Python's, rather than the user's."""
    is_standard = path.startswith((_PYTHON, "<frozen")) and "-packages" not in path
    return is_standard or path.startswith(_OURS) or path.startswith(_NUMPY)


def is_our_file(path: str) -> bool:
    return path.startswith(_OURS) or path == contextlib.__file__


def _users_frame() -> Any:
    frame: Any = sys._getframe(1)
    while frame.f_back is not None and is_library_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def users_code() -> CodeType:
    return _users_frame().f_code


def users_line() -> tuple[str, int]:
    frame = _users_frame()
    return frame.f_code.co_filename, frame.f_lineno


class Site(NamedTuple):
    """A branch or a loop in the user's code. One line may have several."""

    place: tuple[str, int]
    instruction: tuple[int, int]
    role: str


def users_site(role: str = "") -> Site:
    frame = _users_frame()
    return Site(users_line(), (id(frame.f_code), frame.f_lasti), role)
