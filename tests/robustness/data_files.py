"""The MindRecord files, tables and annotations that `readers` damages."""

import contextlib
import functools
import json
import re
import sqlite3

from sporule import dataset, mindrecord
from tests.oracle import compare_data_files as sound
from tests.robustness import mutations
from tests.robustness.readers import Subject

ODD_VALUES = [*mutations.EXTREMES, None, True, 1.5, "", "x", "../x", "\0", [], [[]], {}, [-1, -1]]
HEADER_SIZE, PAGE_SIZE = 1 << 14, 1 << 15


def with_odd_value(content, random):
    """Replace one value, at any depth, in parsed JSON."""
    holder = content
    while True:
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key]) or random.random() < 0.1:
            holder[key] = random.choice(ODD_VALUES)
            return json.dumps(content).encode()
        holder = holder[key]


def record_claims(data, random):
    """Most of a file is padding, so this aims at its header and its records, and moves nothing."""
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    if random.random() < 0.4:
        text = with_odd_value(header, random)
        return mutations.replaced(data, 0, 8 + len(text), len(text).to_bytes(8, "little") + text)
    page = random.choice(header["page"])
    start, size = HEADER_SIZE + PAGE_SIZE * page["page_id"], page["page_size"]
    new = mutations.damaged(data[start : start + size], random)
    return mutations.replaced(data, start, size, new.ljust(size)[:size])


def index_claims(data, random):
    if random.random() < 0.5:
        # SQLite fills each page from its end.
        end = 4096 * random.randint(1, len(data) // 4096)
        new = mutations.damaged(data[end - 400 : end], random)
        return mutations.replaced(data, end - 400, 400, new.ljust(400)[:400])
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        column = random.choice(database.execute("PRAGMA table_info(INDEXES)").fetchall()[:8])[1]
        value = random.choice([*mutations.EXTREMES, *range(0, 300, 7), 1.5, "x", b"x"])
        change = f"UPDATE OR REPLACE INDEXES SET {column} = ? WHERE ROW_ID = ?"
        database.execute(change, [value, random.randrange(3)])
        database.commit()
        return database.serialize()


def read_all(source, folder):
    data = source(folder)
    rows = list(data.create_tuple_iterator(num_epochs=1, output_numpy=True))
    assert len(rows) == data.get_dataset_size()
    assert all(len(row) == len(data.get_col_names()) for row in rows)
    return dict(enumerate(rows))


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def subject(files, name, source, claims=None):
    beside = tuple(item for item in files.items() if item[0] != name)
    read = functools.partial(read_all, source)
    return Subject(name, files[name], read, claims, beside=beside, claims_in_four=3)


def records(root):
    sets = [("all", sound.FIELDS, 1), ("ids", ["ids"], 1), ("two", ["label", "text", "data"], 2)]
    for name, fields, shards in sets:
        writer = mindrecord.FileWriter(root / name / f"{name}.mindrecord", shards)
        writer.set_header_size(HEADER_SIZE)
        writer.set_page_size(PAGE_SIZE)
        writer.add_schema({x: sound.FIELDS[x] for x in fields})
        writer.write_raw_data([sound.sample(28 * n, fields) for n in range(3 * shards)])
        writer.commit()
        files = files_in(root / name)
        first, last = min(files), max(files).removesuffix(".db")

        def source(folder, first=first):
            return dataset.MindDataset(folder / first, shuffle=False)

        yield subject(files, last, source, record_claims)
        yield subject(files, f"{last}.db", source, index_claims)


def others(root):
    def coco(folder):
        for task in ("Stuff", "Keypoint", "Captioning", "Panoptic", "Detection"):
            dataset.CocoDataset(folder / "voc/JPEGImages", folder / "coco.json", task)
        # A damaged name of a picture is found only when that picture is read.
        return dataset.NumpySlicesDataset([0])

    def coco_claims(data, random):
        return with_odd_value(json.loads(data), random)

    def csv_claims(data, random):
        mark = random.choice(list(re.finditer(rb'[,"\n]', data))).start()
        return mutations.replaced(data, mark, 1, random.choice([b"", b";", b'"', b"\r", b",,"]))

    sound.write_others(root / "others")
    files = files_in(root / "others")
    yield subject(files, "a.csv", lambda x: dataset.CSVDataset(x / "a.csv", ",", [0]), csv_claims)
    yield subject(files, "a.txt", lambda x: dataset.TextFileDataset(x / "a.txt"))
    yield subject(files, "coco.json", coco, coco_claims)
    yield subject(
        files, "voc/Annotations/2.xml", lambda x: dataset.VOCDataset(x / "voc", "Detection")
    )
