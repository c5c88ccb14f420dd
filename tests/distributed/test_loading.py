from tests.distributed import loading
from tests.distributed.launching import succeed


def test_ranks_complete_each_others_checkpoints():
    succeed(2, loading.load_a_part_each)


def test_each_rank_may_have_worker_processes():
    succeed(2, loading.read_shards_with_workers)
