"""Counts bank conflicts and wasted sectors, in the simulator's log of a launch.

A request is one execution of one instruction by one warp.
"""

import numpy as np

from sporule_runtime.cuda.simulator import Access

WARP, BANKS, SECTOR = 32, 32, 32


def _numbered(*columns):
    """A number for each different row."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = np.unique(keys * (column.max() + 1) + column, return_inverse=True)[1]
    return keys


def _requests(log):
    owner = _numbered(log[:, Access.SITE], log[:, Access.THREAD])
    order, occurrence = np.argsort(owner, kind="stable"), np.empty(len(log), np.int64)
    occurrence[order] = np.arange(len(log)) - np.searchsorted(owner[order], owner[order])
    return _numbered(log[:, Access.SITE], log[:, Access.THREAD] // WARP, occurrence)


def _distinct(groups, values):
    """The positions of one example of each value in each group."""
    return np.unique(_numbered(groups, values - values.min()), return_index=True)[1]


def worst_conflict(log):
    """The most different words that one bank is asked for at once. 1 means no conflict.

    Accesses of 8 bytes are served half a warp at a time, and those of 16 a quarter.
    """
    log = log[log[:, Access.IS_SHARED] == 1]
    if not len(log):
        return 1
    nbytes, words = np.maximum(log[:, Access.BYTES], 4), log[:, Access.ADDRESS] // 4
    phases = _numbered(_requests(log), log[:, Access.THREAD] % WARP * nbytes // (4 * BANKS))
    # An access is aligned to its size, so its first word stands for the others.
    kept = _distinct(phases, words)
    return np.bincount(_numbered(phases[kept], words[kept] % BANKS)).max()


def sector_efficiency(log):
    """The fewest sectors that could hold what each request needs, over those that it touches."""
    log = log[log[:, Access.IS_SHARED] == 0]
    requests, addresses = _requests(log), log[:, Access.ADDRESS]
    kept = _distinct(requests, addresses)
    needed = np.ceil(np.bincount(requests[kept], log[kept, Access.BYTES]) / SECTOR)
    # What a whole warp reads from one place, such as an argument, would only dilute the figure.
    counts = np.bincount(requests[kept]) > 1
    touched = np.bincount(requests[_distinct(requests, addresses // SECTOR)])
    return needed[counts].sum() / touched[counts].sum() if counts.any() else 1
