import collections
import contextlib
import os
import re
import shutil
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sporule import dataset
from sporule.dataset._records import integers
from sporule.mindrecord import FileReader, FileWriter
from tests.fresh_process import run_code
from tests.oracle.compare_data_files import FIELDS, sample, summary

NUMBER = {"n": {"type": "int32"}}


def writer_for(path, schema=NUMBER, shards=1, overwrite=False):
    writer = FileWriter(path, shards, overwrite)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema(schema)
    return writer


def write(path, samples, schema=NUMBER, **options):
    writer = writer_for(path, schema, **options)
    writer.write_raw_data(list(samples))
    writer.commit()
    return path


def numbered(numbers):
    return [{"n": n} for n in numbers]


def rows_of(data):
    return list(data.create_tuple_iterator(output_numpy=True))


def numbers_in(path, **options):
    options = options if "sampler" in options else {"shuffle": False} | options
    return [row[0].item() for row in rows_of(dataset.MindDataset(path, **options))]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-(2**16), 2**16), max_size=30))
def test_compressed_integers_come_back(values):
    packed = integers.compressed(np.array(values, np.int64))
    assert integers.expanded(memoryview(packed), "int64").tolist() == values


@pytest.mark.parametrize("shards", [1, 4])
def test_every_kind_of_field_comes_back(tmp_path, shards):
    samples = [sample(n) for n in range(40)]
    samples[3] |= {"text": "", "data": b"", "ids": np.zeros(0, np.int32), "double": float("inf")}
    write(tmp_path / "a", samples, FIELDS, shards=shards)
    reader = FileReader(tmp_path / ("a" if shards == 1 else "a2"))
    assert (reader.schema(), reader.len()) == (FIELDS, 40)
    for found, written in zip(reader.get_next(), samples, strict=True):
        assert {x: summary(found[x]) for x in found} == {x: summary(written[x]) for x in written}


def test_bytes_keep_their_last_zeros_through_a_dataset_and_save(tmp_path):
    samples = [{"x": b"a\0\0"}, {"x": b""}]
    data = dataset.MindDataset(write(tmp_path / "a", samples, {"x": FIELDS["data"]}), shuffle=False)
    assert data[0][0].tobytes() == b"a\0\0"
    data.save(tmp_path / "b")
    assert list(FileReader(tmp_path / "b").get_next()) == samples


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": 2**31}, "'label' must fit int32"),
        ({"label": 1.5}, "'label' must fit int32"),
        ({"large": 2**63}, "'large' must fit int64"),
        ({"single": 1e39}, "'single' must fit float32"),
        ({"text": b"x"}, "'text' must fit string"),
        ({"data": "x"}, "'data' must fit bytes"),
        ({"grid": np.zeros(5, np.float32)}, "'grid' must fit float32 of the shape [2, 3]"),
        ({"ids": np.array([2**40])}, "'ids' must fit int32"),
        ({"data": bytes(1 << 15)}, "set_page_size"),
    ],
)
def test_a_misfit_is_named_and_the_writer_goes_on(tmp_path, change, cause):
    writer = writer_for(tmp_path / "a", FIELDS)
    with pytest.raises(ValueError, match=f"sample 1: .*{re.escape(cause)}"):
        writer.write_raw_data([sample(0), sample(1) | change])
    writer.write_raw_data([sample(2)])
    writer.commit()
    assert [x["label"] for x in FileReader(tmp_path / "a").get_next()] == [1]


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {'a" INT); DROP TABLE INDEXES; --': {"type": "int32"}},
        {"a": {"type": "uint8"}},
        {"a": {"type": "string", "shape": [-1]}},
        {"a": {"type": "int32", "shape": [-1, -1]}},
        {"a": {"type": "int32", "shape": [0]}},
        {"a": {"type": "int32", "shape": []}},
    ],
)
def test_a_bad_schema_is_refused(tmp_path, schema):
    with pytest.raises(ValueError, match="add_schema"):
        FileWriter(tmp_path / "a").add_schema(schema)


def test_what_would_fail_at_commit_fails_early(tmp_path):
    writer = writer_for(tmp_path / "a", {"n": NUMBER["n"], "N": NUMBER["n"]})
    with pytest.raises(ValueError, match="add_index"):
        writer.write_raw_data([{"n": 1, "N": 2}])
    writer = writer_for(tmp_path / "a", {"x": FIELDS["data"]})
    with pytest.raises(ValueError, match="set_header_size"):
        writer.write_raw_data([{"x": bytes(20000)}] * 200)
    with pytest.raises(RuntimeError, match="failed"):
        writer.commit()
    assert not os.listdir(tmp_path)


def test_old_files_stay_until_commit_and_go_only_with_overwrite(tmp_path):
    path = write(tmp_path / "a", numbered([1]))
    with pytest.raises(FileExistsError, match="overwrite"):
        write(path, numbered([2]))
    writer = writer_for(path, overwrite=True)
    writer.write_raw_data(numbered([3, 4]))
    assert numbers_in(path) == [1]
    writer.commit()
    assert numbers_in(path) == [3, 4]
    with pytest.raises(RuntimeError, match="open_for_append"):
        writer.write_raw_data(numbered([5]))
    writer_for(tmp_path / "abandoned").write_raw_data(numbered([6]))
    assert sorted(os.listdir(tmp_path)) == ["a", "a.db"]


def test_appending_commits_many_times_and_makes_a_lost_index_again(tmp_path):
    write(tmp_path / "a", numbered(range(2)), shards=2)
    (tmp_path / "a1.db").unlink()
    writer = FileWriter.open_for_append(tmp_path / "a0")
    for end in (4, 6):
        writer.write_raw_data(numbered(range(end - 2, end)))
        writer.commit()
        assert sorted(numbers_in(tmp_path / "a0")) == list(range(end))


@pytest.mark.parametrize("way", ["new", "overwrite", "append"])
def test_a_killed_writer_leaves_the_old_samples_the_new_ones_or_an_error(tmp_path, way):
    """A child is killed before each call that changes a name or waits for the disk."""
    printed = run_code(f"""
        import itertools, os, signal
        from pathlib import Path
        from tests.dataset.test_mindrecord import *

        def dying(call, steps):
            def stand_in(*arguments):
                if next(steps) == 0:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*arguments)
            return stand_in

        for step in itertools.count():
            path = Path({str(tmp_path)!r}, str(step), "a")
            if {way!r} != "new":
                write(path, numbered([0, 1]), shards=2)
            if os.fork() == 0:
                steps = itertools.count(-step)
                for name in ("fsync", "replace", "unlink"):
                    setattr(os, name, dying(getattr(os, name), steps))
                if {way!r} == "append":
                    writer = FileWriter.open_for_append(f"{{path}}0")
                else:
                    writer = writer_for(path, shards=2, overwrite=True)
                writer.write_raw_data(numbered([2, 3]))
                writer.commit()
                os._exit(0)
            status = os.wait()[1]
            try:
                print(sorted(x["n"] for x in FileReader(f"{{path}}0").get_next()))
            except ValueError:
                print("refused")
            if status == 0:
                break
    """)
    new = "[0, 1, 2, 3]" if way == "append" else "[2, 3]"
    outcomes = ["refused", new] if way == "new" else ["[0, 1]", "refused", new]
    assert list(dict.fromkeys(printed.splitlines())) == outcomes


def test_shards_stay_level_and_are_found_from_any_of_them(tmp_path):
    writer = writer_for(tmp_path / "a", shards=12)
    for n in range(24):
        writer.write_raw_data(numbered([n]))
    writer.commit()
    assert numbers_in([tmp_path / "a03", tmp_path / "a00"]) == [3, 15, 0, 12]
    assert sorted(numbers_in(tmp_path / "a11")) == list(range(24))
    (tmp_path / "a05").unlink()
    with pytest.raises(ValueError, match="a00: its fellow shard 'a05' is missing"):
        dataset.MindDataset(tmp_path / "a00")


def test_a_lone_file_may_be_renamed_to_anything(tmp_path):
    write(tmp_path / "a", numbered([7]))
    for suffix in ("", ".db"):
        (tmp_path / f"a{suffix}").rename(tmp_path / f"é ?#%20{suffix}")
    assert numbers_in(tmp_path / "é ?#%20") == [7]


def test_the_kinds_of_shuffle(tmp_path):
    write(tmp_path / "a", numbered(range(60)), shards=6)
    files = np.arange(60).reshape(6, 10).tolist()

    def passes(shuffle):
        data = dataset.MindDataset(tmp_path / "a0", shuffle=shuffle)
        found = [np.reshape(rows_of(data), (6, 10)).tolist() for _ in range(4)]
        assert any(x != found[0] for x in found)
        return found

    assert all(sorted(x) == files for x in passes(dataset.Shuffle.FILES))
    assert all(list(map(sorted, x)) == files for x in passes(dataset.Shuffle.INFILE))
    assert all(sorted(np.ravel(x)) == list(range(60)) for x in passes(None))


@pytest.mark.parametrize("shuffle", [True, False, dataset.Shuffle.FILES])
def test_padded_shards_hold_each_sample_once(tmp_path, shuffle):
    write(tmp_path / "a", numbered(range(10)), shards=3)
    options = {"shuffle": shuffle, "num_shards": 4, "padded_sample": {"n": -1}}
    shards = [numbers_in(tmp_path / "a0", shard_id=n, num_padded=2, **options) for n in range(4)]
    assert sorted(np.ravel(shards)) == [-1, -1, *range(10)]
    with pytest.raises(ValueError, match="4 equal shards"):
        dataset.MindDataset(tmp_path / "a0", shard_id=0, num_padded=1, **options)


def test_pk_sampler_takes_as_many_of_each_class(tmp_path):
    kinds = [*"bbbbbaaaac"]
    samples = [{"n": n, "kind": kind} for n, kind in enumerate(kinds)]
    path = write(tmp_path / "a", samples, NUMBER | {"kind": FIELDS["text"]})
    sampler = dataset.PKSampler(3, class_column="kind")
    chosen = numbers_in(path, columns_list=["n"], sampler=sampler)
    assert [kinds[n] for n in chosen] == [*"aaabbbccc"] and len(set(chosen)) == 7
    sampler.add_child(dataset.SubsetSampler([9, 0]))
    assert numbers_in(path, columns_list=["n"], sampler=sampler) == [0, 0, 0, 9, 9, 9]
    with pytest.raises(ValueError, match="class_column"):
        numbers_in(path, sampler=dataset.PKSampler(3))


def test_pk_sampler_serves_other_sources(tmp_path):
    for name in ("x/1.png", "x/2.png", "y/1.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"0")
    sampler = dataset.PKSampler(2, shuffle=True)
    arrays = dataset.NumpySlicesDataset({"x": [5, 6, 7], "label": [1, 0, 1]}, sampler=sampler)
    for data in (dataset.ImageFolderDataset(tmp_path, sampler=sampler), arrays):
        assert collections.Counter(row[1].item() for row in rows_of(data)) == {0: 2, 1: 2}


def test_save_widens_types_and_refuses_what_would_change(tmp_path):
    def save(name, *values):
        dataset.GeneratorDataset(lambda: ((x,) for x in values), ["x/y"]).save(tmp_path / name, 2)

    save("a", np.ones((1, 2), np.uint8), np.ones((3, 2), np.uint8))
    data = dataset.MindDataset(tmp_path / "a0", ["x_y"], shuffle=False)
    assert [(x.dtype, x.shape) for (x,) in rows_of(data)] == [("i4", (1, 2)), ("i4", (3, 2))]
    for values, cause in [
        ([np.ones((2, 2)), np.ones((1, 4))], "in row 1"),
        ([np.uint64(1), np.uint64(2**63)], "sample 1: 'x_y' must fit int64"),
        ([np.array(["a", "b"])], "one text"),
        ([], "no rows"),
    ]:
        with pytest.raises(ValueError, match=cause):
            save("b", *values)
    assert len(os.listdir(tmp_path)) == 4


def execute(path, script):
    with contextlib.closing(sqlite3.connect(f"{path}.db")) as database:
        database.executescript(script)


def overwrite(path, start, data):
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(data)


ENDLESS_VIEW = """
    ALTER TABLE INDEXES RENAME TO OLD;
    CREATE VIEW INDEXES AS WITH RECURSIVE C(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM C)
    SELECT OLD.* FROM C CROSS JOIN OLD WHERE x < 0
"""
DAMAGE = {
    "cut": (lambda x: os.truncate(x, x.stat().st_size - 1), "a0: it is cut short"),
    "empty": (lambda x: x.write_bytes(b""), "a0: it does not start with a MindRecord header"),
    "long header": (lambda x: overwrite(x, 2, b"\xff"), "a0: it is cut short"),
    "no index": (lambda x: os.remove(f"{x}.db"), "a0.db: no such file"),
    "cut index": (lambda x: os.truncate(f"{x}.db", 5000), "a0.db: the index is damaged"),
    "other index": (lambda x: shutil.copy(x.with_name("a1.db"), f"{x}.db"), "another data file"),
    "lost row": (lambda x: execute(x, "DELETE FROM INDEXES WHERE ROW_ID = 1"), "the 2 samples"),
    "far end": (lambda x: execute(x, "UPDATE INDEXES SET PAGE_OFFSET_RAW_END = 1e15"), "outside"),
    "endless view": (lambda x: execute(x, ENDLESS_VIEW), "a0.db: the index is damaged"),
    "long record": (lambda x: overwrite(x, 1 << 14, b"\xff" * 8), "a0: sample 0 cannot be read"),
    "many integers": (lambda x: overwrite(x, (1 << 14) + 8, b"\xff" * 4), "cannot hold 4294967295"),
}


@pytest.mark.parametrize(("damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_a_value_error_that_names_the_file(tmp_path, damage, cause):
    write(tmp_path / "a", [{"n": [1, 2]}] * 4, {"n": FIELDS["ids"]}, shards=2)
    damage(tmp_path / "a0")
    with pytest.raises(ValueError, match=cause) as caught:
        rows_of(dataset.MindDataset(tmp_path / "a1").map(lambda x: x).batch(2))
    assert str(tmp_path / "a0") in str(caught.value)


def test_threads_share_a_dataset(tmp_path):
    data = dataset.MindDataset(write(tmp_path / "a", numbered(range(300))))
    with ThreadPoolExecutor(4) as pool:
        assert [row[0] for row in pool.map(data.__getitem__, range(300))] == list(range(300))


def test_ten_times_the_samples_take_no_more_memory_than_their_index(tmp_path):
    def peak(count):
        path = tmp_path / str(count)
        writer = FileWriter(path)
        writer.add_schema({"x": FIELDS["data"], "text": FIELDS["text"]})
        writer.add_index(["text"])
        writer.write_raw_data([{"x": bytes(8000), "text": "a" * 2000}] * count)
        writer.commit()
        tracemalloc.start()
        try:
            rows = dataset.MindDataset(path).create_tuple_iterator(output_numpy=True)
            assert sum(1 for _ in rows) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The larger has 18 MB more. How many rows wait in the pipeline varies a little.
    assert peak(2000) - peak(200) < 1800 * 200 + 500_000


def test_the_module_loads_when_it_is_named():
    run_code(
        "import mindspore as ms; assert (ms.mindrecord.SUCCESS, ms.mindrecord.FAILED) == (0, 1)"
    )
