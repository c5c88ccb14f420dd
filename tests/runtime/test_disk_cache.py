import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sporule_runtime import cache
from tests.fresh_process import run_code

PROGRAM = """
    import json
    import sys

    import sporule

    x = sporule.Tensor([[1.0, -2.0]])
    for mode in (sporule.GRAPH_MODE, sporule.PYNATIVE_MODE):
        sporule.set_context(mode=mode)
        assert sporule.nn.Dense(2, 1, -2, 1, activation="relu")(x).item() == 3
    print(json.dumps([sporule.stats()["kernels_compiled"], "numba" in sys.modules]))
"""


def start(folder):
    """How many kernels a new process compiles, and whether it imports Numba."""
    return tuple(json.loads(run_code(PROGRAM, SPORULE_CACHE_DIR=folder)))


def entries(folder):
    return sorted((folder / "kernels").iterdir())


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "not" / "there"
    return folder, start(folder)


@pytest.fixture
def warm_folder(first_start, tmp_path):
    return shutil.copytree(first_start[0], tmp_path / "copy")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SPORULE_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_the_first_process_fills_the_chosen_folder(first_start):
    folder, (compiled, imported_numba) = first_start
    assert len(entries(folder)) == compiled > 0 and imported_numba


def test_a_second_process_compiles_nothing_and_needs_no_numba(warm_folder):
    assert start(warm_folder) == (0, False)


def test_damaged_entries_are_compiled_again_and_replaced(warm_folder):
    flipped, cut, emptied, misplaced, whole, *_ = entries(warm_folder)
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    cut.write_bytes(cut.read_bytes()[:100])
    emptied.write_bytes(b"")
    shutil.copy(whole, misplaced)
    assert start(warm_folder) == (4, True)
    assert start(warm_folder) == (0, False)


def test_the_usual_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("SPORULE_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache.folder() == tmp_path / "sporule"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache.folder().is_relative_to(Path.home())


def test_a_write_leaves_only_its_entry(empty_folder):
    assert cache.read("key") is None
    cache.write("key", b"old")
    cache.write("key", b"new")
    assert cache.read("key") == b"new"
    assert [path.name for path in entries(empty_folder)] == ["key"]


def test_a_folder_that_cannot_be_made_is_no_error(empty_folder):
    (empty_folder / "kernels").write_text("a file is in the way")
    cache.write("key", b"code")
    assert cache.read("key") is None


def test_a_folder_that_others_can_write_to_is_not_read(empty_folder):
    cache.write("key", b"code")
    (empty_folder / "kernels").chmod(0o777)
    with pytest.warns(UserWarning, match="Others can write"):
        assert cache.read("key") is None


def test_the_folder_is_private(first_start):
    assert (first_start[0] / "kernels").stat().st_mode & 0o777 == 0o700


def test_a_full_disk_only_costs_a_compile(tmp_path):
    limit = """
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    """
    assert json.loads(run_code(limit + PROGRAM, SPORULE_CACHE_DIR=tmp_path))[0] > 0
    assert entries(tmp_path) == []


def test_processes_that_write_at_once_leave_whole_entries(empty_folder):
    code = """
        import os
        from sporule_runtime import cache

        for _ in range(1000):
            cache.write("key", bytes([os.getpid() % 256]) * 100_000)
            assert len(cache.read("key")) == 100_000
    """
    with ThreadPoolExecutor() as threads:
        list(threads.map(run_code, [code] * 3))
    assert [path.name for path in entries(empty_folder)] == ["key"]


def test_another_processor_uses_none_of_the_entries(first_start, warm_folder):
    output = run_code(PROGRAM, SPORULE_CACHE_DIR=warm_folder, NUMBA_CPU_NAME="generic")
    assert len(entries(warm_folder)) - first_start[1][0] == json.loads(output)[0] > 0
    assert start(warm_folder) == (0, False)


def test_past_the_limit_the_longest_unused_entries_go(empty_folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 20_000)
    monkeypatch.setattr(cache, "_unmeasured_bytes", 0)
    cache.write("favourite", b"code")
    (abandoned := empty_folder / "kernels" / "staging").mkdir()
    os.utime(abandoned, (0, 0))
    for number in range(100):
        cache.write(str(number), bytes(500))
        os.utime(empty_folder / "kernels" / str(number), (number, number))
        assert sum(x.stat().st_size for x in entries(empty_folder) if x.is_file()) <= 20_000
    assert cache.read("favourite") and cache.read("99") and not cache.read("0")
    assert not abandoned.exists()


def test_kernels_built_with_other_settings_of_numbas_are_kept_apart(first_start, tmp_path):
    folder, (count, _) = first_start
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    assert json.loads(run_code(PROGRAM, SPORULE_CACHE_DIR=tmp_path, NUMBA_OPT=0))[0] == count
    assert start(tmp_path) == (0, False)


def test_many_kernels_are_shared_with_other_processes_and_shown_on_a_terminal(tmp_path):
    code = """
        import io, sys
        import sporule as ms
        from sporule import ops
        from sporule_compiler.codegen import batches, routines

        class Terminal(io.StringIO):
            def isatty(self):
                return True

        def compile_after_the_workers(routine, target, name):
            for worker in workers:
                assert worker.wait() == 0
            own.append(routine)
            return compile_here(routine, target, name)

        own, workers, compile_here, start = [], [], routines._compile, batches.subprocess.Popen
        batches.subprocess.Popen = lambda *a, **k: workers.append(start(*a, **k)) or workers[-1]
        routines._compile, batches._QUIET_SECONDS = compile_after_the_workers, -1
        ms.set_context(runtime_num_threads=2)
        x, sys.stderr = ms.Tensor([0.5]), Terminal()
        names = "sin cos tan exp log sqrt tanh sigmoid erf abs neg floor".split()
        results = ms.jit(lambda x: [getattr(ops, name)(x) for name in names])(x)
        shown, sys.stderr = sys.stderr.getvalue(), sys.__stderr__
        assert [x.item() for x in results[-3:]] == [0.5, -0.5, 0]
        assert len(workers) == 1 and len(own) < 6 and ms.stats()["kernels_compiled"] >= 12
        assert "Compiling kernel 12 of 12" in shown and shown.endswith(" \\r")
    """
    run_code(code, SPORULE_CACHE_DIR=tmp_path)
