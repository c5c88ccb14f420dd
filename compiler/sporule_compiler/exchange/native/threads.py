"""A handle's pool of threads: the executor's own loops, on POSIX threads and semaphores."""

from __future__ import annotations

from enum import IntEnum, auto

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.cpu.executor import WorkerLoop, worker_state
from sporule_compiler.exchange.native.libc import as_int, call, give
from sporule_compiler.exchange.native.module import Module, address, symbol_of
from sporule_runtime.abi import LINE, Pool, Worker


class _Thread(IntEnum):
    """The words of a worker's line that the executor leaves free."""

    POOL = len(Worker)
    NUMBER = auto()
    IDENTITY = auto()
    # A `sem_t`, which takes the rest of the line.
    SEMAPHORE = LINE // 2


def pool_bytes(threads: Register) -> Register:
    return (threads * LINE + Pool.WORKERS) * 8


def _worker_loop(module: Module, pool: Register, thread: Register) -> None:
    loop = module.routine(WorkerLoop(), is_kernel=False)
    pool.code.call_routine(address(pool.code, loop), pool, thread)


def start_pool(module: Module, code: Code, pool: Register, threads: Register) -> None:
    """Start workers in a pool of zeros. Its `THREADS` then says how many could be."""
    with module.function("work", 1) as (worker, (line,)):
        _worker_loop(module, worker.load(line, _Thread.POOL), worker.load(line, _Thread.NUMBER))
    # A wait that a signal ends early only makes the worker look for tasks once more.
    for word, name in ((Pool.ACQUIRE_LOCK, "sem_wait"), (Pool.RELEASE_LOCK, "sem_post")):
        with module.function(name, 1) as (inner, (semaphore,)):
            give(inner, call(inner, name, semaphore))
        code.store(pool, word, address(code, symbol_of(inner)))
    with module.function("yield", 0) as (inner, _):
        call(inner, "sched_yield", 0)
    code.store(pool, Pool.YIELD, address(code, symbol_of(inner)))
    code.store(pool, Pool.THREADS, 1)
    code.store(pool, Pool.ACTIVE, 1)
    with code.block() as give_up_if, code.loop(1, threads) as thread:
        line = worker_state(pool, thread)
        semaphore, identity = line + 8 * _Thread.SEMAPHORE, line + 8 * _Thread.IDENTITY
        code.store(line, _Thread.POOL, pool)
        code.store(line, _Thread.NUMBER, thread)
        code.store(line, Worker.LOCK, semaphore)
        call(code, "sem_init", semaphore, 0, 0)
        work = address(code, symbol_of(worker))
        give_up_if(as_int(call(code, "pthread_create", identity, 0, work, line)).differs(0))
        code.store(pool, Pool.THREADS, thread + 1)


def stop_pool(module: Module, code: Code, pool: Register) -> None:
    _worker_loop(module, pool, code.constant(0))
    with code.loop(1, code.load(pool, Pool.THREADS)) as thread:
        line = worker_state(pool, thread)
        call(code, "pthread_join", code.load(line, _Thread.IDENTITY), 0)
        call(code, "sem_destroy", code.load(line, Worker.LOCK))
