"""Lets a program import MindRecord's names, which raise an error when they are used."""

from typing import Any

from sporule.dataset._sources import _NO_MINDRECORD


class FileWriter:
    """MindRecord files cannot be written or read yet."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(_NO_MINDRECORD)


FileReader = FileWriter
