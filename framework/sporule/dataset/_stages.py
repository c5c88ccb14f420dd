"""Stages: runs of steps that one thread or process does to a row, with no stop between them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sporule.dataset import _prefetch, config
from sporule.dataset._streams import Row, mapped
from sporule.dataset._workers import in_processes
from sporule_runtime import system


@dataclass(frozen=True)
class Workers:
    """Who may do a step: so many threads, or so many processes if it `forks`.

    A step that `is_pinned` may have state or side effects, as a user's function may. It stays in
    this process, and gets every row in order.
    """

    count: int = 1
    forks: bool = False
    is_pinned: bool = False

    @staticmethod
    def threads(count: int | None) -> Workers:
        return Workers(min(count or config.get_num_parallel_workers(), len(system.usable_cores())))

    @staticmethod
    def processes(count: int | None) -> Workers | None:
        """None where the work stays in this process."""
        count = count or Workers.threads(None).count
        return Workers(count, forks=True) if count > 1 and system.can_fork() else None

    def joined(self, other: Workers) -> Workers | None:
        """Those who may do both steps, if any."""
        count, is_pinned = max(self.count, other.count), self.is_pinned or other.is_pinned
        if is_pinned and count > 1:
            return None
        return Workers(count, self.forks or other.forks, is_pinned)


PINNED = Workers(is_pinned=True)


def _finished(row: Row) -> Row:
    return row


@dataclass(frozen=True)
class Stage:
    """Rows that are yet to be made, one from each task. By default the tasks are the rows.

    A task is often only a position, so it costs little to drop, to shuffle or to send.
    """

    tasks: Iterator[Any]
    make: Callable[[Any], Row] = _finished
    workers: Workers = dataclasses.field(default_factory=Workers)

    def rows(self, copy: Callable[[Row], Row] | None = None) -> Iterator[Row]:
        """A caller that would copy each row passes its way to do so, which may spare a copy."""
        if self.workers.forks and _prefetch.may_fork():
            return in_processes(self.make, self.tasks, self.workers.count, copy)
        rows = self.tasks
        if self.make is not _finished:
            rows = mapped(self.make, rows, 1 if self.workers.forks else self.workers.count)
        return rows if copy is None else map(copy, rows)

    def then(
        self, step: Callable[[Row, Any], Row], labels: Iterable[Any], workers: Workers
    ) -> Stage:
        """With one more step, which gets each row and its label."""
        joined = self.workers.joined(workers)
        stage = self if joined else Stage(self.rows())
        make = stage.make
        return Stage(
            zip(stage.tasks, labels), lambda task: step(make(task[0]), task[1]), joined or workers
        )

    def with_tasks(self, tasks: Iterator[Any]) -> Stage:
        return dataclasses.replace(self, tasks=tasks)

    def sliced(self, start: int, stop: int | None = None) -> Stage:
        return self.with_tasks(itertools.islice(self.tasks, start, stop))

    def settled(self) -> Stage:
        """A stage whose tasks can be dropped or reordered without a user's function noticing."""
        return Stage(self.rows()) if self.workers.is_pinned else self
