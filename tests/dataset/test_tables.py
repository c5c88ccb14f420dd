import re

import numpy as np
import pytest

from sporule import dataset

CLEAN = 'n,x,name\n1,2.5,"a, b"\n-2,3,"two\nlines"\n30,0.5,Zoë\n'
ROWS = [[1, 2.5, "a, b"], [-2, 3, "two\nlines"], [30, 0.5, "Zoë"]]


def rows_of(data):
    return [[x.item() for x in row] for row in data.create_tuple_iterator(output_numpy=True)]


def table(folder, content, defaults=(0, 0.0), **options):
    (folder / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return dataset.CSVDataset(folder / "t.csv", column_defaults=defaults, shuffle=False, **options)


def separated(mark):
    return re.sub(",(?! b)", mark, CLEAN)


SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN.replace("n,", '"n",', 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN[:-1],
    "empty rows": "\n" + CLEAN.replace("\n-2", "\n\n,,\n  \n-2") + ",,\n\n",
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces after commas": separated(", "),
    "Excel's first line": "sep=;\n" + separated(";"),
    "title": "Sales\n\n" + CLEAN,
    "titles with empty cells": "Sales,,\nMarch 2024,,\n,,\n" + CLEAN,
    "title and semicolons": "Sales;;\n" + separated(";"),
    "empty columns": ',n,x,name,\n,1,2.5,"a, b",\n,-2,3,"two\nlines",\n,30,0.5,Zoë,\n',
    "repeated header": CLEAN.replace("\n30", "\nn,x,name\n30"),
    "whole floats": CLEAN.replace("30,", "30.0,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(tmp_path, content):
    data = table(tmp_path, content)
    assert (data.get_col_names(), rows_of(data), len(data)) == (["n", "x", "name"], ROWS, 3)
    assert data.output_types()[:2] == [np.int32, np.float32]


REFUSED = {
    "UTF-16": (CLEAN.encode("utf-16"), "line 1: it is not UTF-8"),
    "Windows-1252": (CLEAN.encode("cp1252"), "line 5: it is not UTF-8"),
    "decimal comma": ("n;x\n1;2,5\n", "line 2: 'x' must be a number"),
    "fraction": ("n,x\n1.000,2\n", "line 2: 'n' must be a whole number"),
    "large": ("n,x\n2147483648,2\n", "line 2: 'n' must be a whole number"),
    "gap": ("n,x\n1,2\n3,\n", "line 3: 'x' must be a number"),
    "short row": (CLEAN + "4,5\n", "line 6: its cells ['4', '5'] do not fit"),
    "long row": (CLEAN + "4,5,a,b\n", "line 6: its cells"),
    "open quote": (CLEAN + '4,5,"a\n6,7,b\n', "line 6: unexpected end of data"),
    "open quote in the header": ('"n,x\n1,2\n', "line 1: unexpected end of data"),
    "one name twice": ("n,n\n1,2\n", "line 1: two columns are named 'n'"),
    "title and no header": ("Sales\n1,2\n3,4\n", "line 1: it is either a title"),
    "title of two cells": ("Sales,2024\n" + CLEAN, "the header on line 1"),
    "title above one column": ("Sales\n\nn\n1\n", "line 1: it is either a title or the header"),
    "one column or a title": ("tags\na;b\nc;d\n", "line 1: it is either the header of one"),
    "two separators": ("n;x|y\n1;2|3\n", "line 1: the separator may be any of"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_is_wrong_or_ambiguous_is_named_with_its_line(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"t.csv.*{re.escape(cause)}"):
        table(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("text\na; b\nc; d\n", ["text"], [["a; b"], ["c; d"]]),
        (",a\n0,x\n", ["", "a"], [["0", "x"]]),
        ("a,b\n1,\n2,\n", ["a", "b"], [["1", ""], ["2", ""]]),
        ("a,b\n", ["a", "b"], []),
        ("a,b\n x ," + "y" * 200_000, ["a", "b"], [[" x ", "y" * 200_000]]),
    ],
    ids=["sentences", "pandas", "empty column", "no rows", "long cell"],
)
def test_clean_files_that_look_odd(tmp_path, content, names, rows):
    data = table(tmp_path, content, None)
    assert (data.get_col_names(), rows_of(data)) == (names, rows)


def test_with_column_names_every_line_is_a_row(tmp_path):
    assert rows_of(table(tmp_path, "\ufeff1;2\n3;4\n", column_names=["a", "b"])) == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="line 1: 'a' must be a whole number"):
        table(tmp_path, "a,b\n1,2\n", column_names=["a", "b"])


def test_the_columns_of_several_files_are_matched_by_name(tmp_path):
    for name, content in {"a": "x,y\n1,2\n", "b": "", "c": "y;x\n4;3\n"}.items():
        (tmp_path / f"{name}.csv").write_text(content)
    assert rows_of(dataset.CSVDataset(tmp_path / "*", ",", [0, 0], shuffle=False)) == [
        [1, 2],
        [3, 4],
    ]
    (tmp_path / "b.csv").write_text("x,z\n1,2\n")
    with pytest.raises(ValueError, match=r"b.csv, line 1: its columns are \['x', 'z'\]"):
        dataset.CSVDataset(tmp_path / "*")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_keeps_all_but_its_line_endings(tmp_path, ending):
    path = tmp_path / "[a].txt"
    path.write_bytes(ending.join(["\ufeffZoë", "", " b\u2028c ", '"d']).encode())
    assert rows_of(dataset.TextFileDataset(path, shuffle=False)) == [
        ["Zoë"],
        [" b\u2028c "],
        ['"d'],
    ]


@pytest.mark.parametrize("shuffle", [True, False, dataset.Shuffle.FILES])
def test_shards_of_text_hold_each_line_once(tmp_path, shuffle):
    for start in (0, 4, 8):
        (tmp_path / f"{start}.txt").write_text("\n".join(map(str, range(start, start + 4))))
    options = {"shuffle": shuffle, "num_shards": 2}
    shards = [dataset.TextFileDataset(tmp_path / "*", shard_id=n, **options) for n in (0, 1)]
    assert sorted(int(x) for shard in shards for (x,) in rows_of(shard)) == list(range(12))


def test_a_missing_or_changed_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"dataset_files.*none\*"):
        dataset.TextFileDataset(tmp_path / "none*")
    data = table(tmp_path, CLEAN)
    (tmp_path / "t.csv").write_text("n\n")
    with pytest.raises(ValueError, match=r"t.csv, line 2: it has changed"):
        rows_of(data)


def test_padded_samples_must_be_alike():
    assert rows_of(dataset.PaddedDataset([{"a": 1, "b": 2}, {"b": 4, "a": 3}])) == [[1, 2], [3, 4]]
    for samples in ([], [{"a": 1}, {"b": 2}]):
        with pytest.raises(ValueError, match="padded_samples"):
            dataset.PaddedDataset(samples)
