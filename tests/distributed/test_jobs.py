"""Jobs of real ranks."""

import os
import sys
import time

import numpy as np
import pytest

from sporule_runtime import launchers
from tests.distributed import collectives, process_groups, training
from tests.distributed.launching import MPIEXEC, launch, program, run, succeed


def test_with_no_launcher_the_world_has_one_rank():
    result = run(program(collectives.check_all, 1))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("size", [2, 3])
def test_collectives_and_groups(size):
    succeed(size, collectives.check_all, size)


@pytest.mark.parametrize("size", [2, 3])
def test_a_large_message_travels_in_pieces(size):
    succeed(size, collectives.check_pieces, size)


def test_process_groups_and_messages():
    succeed(3, process_groups.check_all)


def alone():
    training.with_model(network := training.make_network(), training.shard(0, 1))
    return training.weights_of(network)


def assert_same_training(paths, expected):
    first, *others = map(np.load, paths)
    start = training.weights_of(training.make_network())
    for name, weights in expected.items():
        assert np.abs(weights - start[name]).max() > 1e-4
        np.testing.assert_allclose(first[name], weights, 0, 1e-5, err_msg=name)
        for other in others:
            np.testing.assert_array_equal(other[name], first[name])


@pytest.mark.parametrize("size", [2, 3])
def test_ranks_end_with_the_weights_of_one_process(size, tmp_path):
    succeed(size, training.train_every_way, str(tmp_path))
    expected = alone()
    for mode in training.MODES:
        for way in ("with_model", "with_reducer"):
            paths = [tmp_path / f"{mode}-{way}-{rank}.npz" for rank in range(size)]
            assert_same_training(paths, expected)


def test_a_step_of_ones_own_under_model():
    succeed(2, training.steer_a_step_of_ones_own)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("exception", 'Rank 1 ends the job with KeyError: "the culprit\'s own words"'),
        ("early", "A rank ends the job with FileNotFoundError: no data"),
        ("exit", "rank 1 is at the end of its program"),
        ("return", "rank 1 is at the end of its program"),
        ("path", "rank 1 is at AllGather of float32[1]"),
        ("shape", "'4.weight', float32[8, 288], and rank 1 is at the Parameter '4.weight', float"),
        ("values", "different values of '0.weight'"),
    ],
)
def test_a_fault_on_one_rank_ends_the_job(fault, message):
    result = launch(2, training.go_wrong, fault)
    assert result.returncode != 0
    assert message in result.stderr


def test_a_killed_job_ends_and_resumes(tmp_path):
    broken, whole = str(tmp_path / "broken"), str(tmp_path / "whole")
    assert launch(2, training.train_until_killed, broken, 2 * training.STEPS + 9).returncode != 0
    assert time.time() - float((tmp_path / "broken/died").read_text()) < 30
    for folder in (broken, whole):
        succeed(2, training.train_until_killed, folder, 0)
    resumed, unbroken = (dict(np.load(f"{folder}/end-1.npz")) for folder in (broken, whole))
    assert (resumed.pop("resumed_after"), unbroken.pop("resumed_after")) == (2, 0)
    np.testing.assert_equal(resumed, unbroken)


def test_without_the_extra_the_error_names_it():
    code = "import sys, mindspore; sys.modules['mpi4py'] = None; mindspore.communication.init()"
    assert "pip install 'sporule[mpi]'" in run([sys.executable, "-c", code]).stderr


@pytest.mark.parametrize("variable", ["MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_that_the_library_ignores_is_an_error(variable):
    result = run(program(training.join), **{variable: "4"})
    assert result.returncode != 0
    assert f"several ranks ({variable}=4), but this one is alone" in result.stderr


def test_open_mpis_launcher_is_named_before_mpich_aborts():
    result = run(program(training.join), OMPI_COMM_WORLD_SIZE="2")
    assert result.returncode != 0
    assert "Start the job with that MPI's own 'mpiexec'" in result.stderr


def test_one_process_of_a_batch_script_trains_alone():
    result = run(program(training.join), SLURM_NTASKS="4", SLURM_PROCID="0")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("variables", "sign"),
    [
        ("", None),
        ("SLURM_NTASKS=4 SLURM_PROCID=0", None),
        ("SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0", None),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS"),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=9", None),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2 SLURM_PTY_PORT=9", "SLURM_PROCID"),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2 PMI_SIZE=1", None),
        ("PMI_SIZE=1 OMPI_COMM_WORLD_SIZE=2", "OMPI_COMM_WORLD_SIZE"),
        ("PMIX_RANK=1", "PMIX_RANK"),
        ("MS_WORKER_NUM=2", "MS_WORKER_NUM"),
        ("RANK_SIZE=8", "RANK_SIZE"),
        ("WORLD_SIZE=2", "WORLD_SIZE"),
        ("PMI_SIZE= RANK_SIZE=1 WORLD_SIZE=many", None),
    ],
)
def test_which_environments_have_other_ranks(variables, sign, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(pair.split("=") for pair in variables.split()))
    assert launchers.sign_of_others() == sign


def test_the_example_learns():
    result = run([*MPIEXEC, "-n", "2", sys.executable, "examples/data_parallel.py"])
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.removeprefix("accuracy:")) > 0.93
