"""What the environment says of how this process was started.

An MPI that does not understand its launcher makes each process a world of one rank, with no error.
"""

from __future__ import annotations

import os

OPEN_MPI = "OMPI_COMM_WORLD_SIZE"
# Where MPICH's, Open MPI's and MVAPICH's launchers put the world's size.
_MPI_SIZES = "PMI_SIZE", OPEN_MPI, "MV2_COMM_WORLD_SIZE"
# The same for srun, msrun, a rank table and torchrun. SLURM_NTASKS will not do: sbatch sets it
# too, for a script that is one process.
_OTHER_SIZES = "SLURM_STEP_NUM_TASKS", "MS_WORKER_NUM", "RANK_SIZE", "WORLD_SIZE"
# Some launchers give a process only its own number, from 0.
_RANKS = "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"


def number(variable: str) -> int:
    """A variable's value, or 0 where it holds no count."""
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else 0


def mpi_size() -> int:
    """How many ranks an MPI's own launcher has started, or 0 if none has."""
    return max(map(number, _MPI_SIZES))


def sign_of_others() -> str | None:
    """A variable which shows that this process was started as one of several."""
    if mpi_size():
        # It may run inside a step of Slurm's, whose variables then count other things.
        return next((name for name in _MPI_SIZES if number(name) > 1), None)
    # Of the tasks of `srun --pty`, only the first has the terminal, and runs what is typed there.
    sizes = _OTHER_SIZES[1:] if "SLURM_PTY_PORT" in os.environ else _OTHER_SIZES
    signs = [name for name in sizes if number(name) > 1] + [name for name in _RANKS if number(name)]
    return next(iter(signs), None)
