"""Has Sporule and MindSpore read each other's MindRecord files, and the same CSV, COCO and so on.

    python -m tests.oracle.compare_data_files PYTHON [--record]

PYTHON is an interpreter that has MindSpore 2.10. Each case that disagrees is printed. `--record`
keeps MindSpore's files and what it read from them in data_files.zip, which the tests use.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from mindspore import dataset, mindrecord

ARCHIVE = Path(__file__).with_name("data_files.zip")
EDGES = [x for bits in (7, 15, 31) for x in (2**bits - 1, 2**bits, -(2**bits), -(2**bits) - 1)]
FIELDS = {
    "label": {"type": "int32"},
    "large": {"type": "int64"},
    "single": {"type": "float32"},
    "double": {"type": "float64"},
    "text": {"type": "string"},
    "data": {"type": "bytes"},
    "Mask": {"type": "bytes"},
    "ids": {"type": "int32", "shape": [-1]},
    "edges": {"type": "int64", "shape": [-1, 2]},
    "grid": {"type": "float32", "shape": [2, 3]},
    "points": {"type": "float64", "shape": [2, -1]},
}
# For each set of files: its fields, the number of shards, and the samples in each call.
SETS = {
    "all": (list(FIELDS), 1, [9, 1, 20]),
    "sharded": (list(FIELDS), 3, [7, 1, 23]),
    "many": (["label", "ids"], 11, [10]),
    "scalars": (["label", "text", "single"], 1, [40, 3]),
    "bytes": (["data"], 1, [5, 30]),
    "integers": (["edges"], 1, [4]),
    "floats": (["grid"], 2, [4]),
    "parallel": (["label", "data"], 2, [2, 3, 1]),
    "empty": (["label"], 1, []),
}
APPENDED = {"all": range(100, 115), "sharded0": range(100, 112)}


def sample(number, names=FIELDS):
    """Some are large, so that both kinds of page fill up."""
    values = {
        "label": number % 5 - 1,
        "large": -(2**40) * number,
        "single": number / 8,
        "double": number / 3,
        "text": f"{number} naïve 'x'; 中文 " * (1 + number % 4 * 90),
        "data": bytes([number + 1, 0]) * (1 + number % 7 * 600),
        "Mask": b"\xff" * (1 + number % 3),
        "ids": np.array([number, -300, 70000, -(2**31), 0][: 1 + number % 5], np.int32),
        "edges": np.array([*EDGES, 2**63 - 1, -(2**63)][2 * (number % 6) :]).reshape(-1, 2),
        "grid": np.arange(6, dtype=np.float32).reshape(2, 3) / (number + 1),
        "points": np.linspace(0, number, 2 + 2 * (number % 3)).reshape(2, -1),
    }
    return {name: values[name] for name in names}


def saved_rows():
    for n in range(1, 6):
        numbers = [np.full((n, 2), n, x) for x in ("?", "u1", "i2", "u4", "u8", "f2", "f8")]
        yield *numbers, np.array(n, np.int8), np.array(f"row {n}"), np.array(b"ab" * n)


def write_records(folder):
    for name, (names, shards, calls) in SETS.items():
        writer = mindrecord.FileWriter(f"{folder}/{name}", shards)
        writer.set_header_size(1 << 14)
        writer.set_page_size(1 << 15)
        writer.add_schema({x: FIELDS[x] for x in names}, "A description")
        if name == "sharded":
            writer.add_index(["text", "label"])
        for start, count in zip(np.cumsum([0, *calls]).tolist(), calls):
            samples = [sample(n, names) for n in range(start, start + count)]
            writer.write_raw_data(samples, parallel_writer=name == "parallel")
        writer.commit()


def save(folder):
    dataset.GeneratorDataset(saved_rows, [*"abcdefgh", "i/j", "k"]).save(f"{folder}/saved")


def append(folder):
    for name, numbers in APPENDED.items():
        writer = mindrecord.FileWriter.open_for_append(f"{folder}/{name}")
        writer.write_raw_data([sample(n) for n in numbers])
        writer.commit()


def write_others(folder):
    texts = {
        "a.csv": 'n,x,name\n1,2.5,"a, ""b"""\n-7,1e-3,"two\nlines"\n\n3,4, é \n',
        "b.csv": "n,x,name\n8,0.1,\n9,-2,last",
        "tabs.tsv": "1\ta,b\n2\tc;d\n",
        "a.txt": "one\n\n two \n \nthree é\nfour",
        "b.txt": "five\nsix\n",
    }
    mask = {"counts": [1, 2, 3], "size": [2, 3]}
    segment = {"category_id": 7, "iscrowd": 0, "bbox": [1, 2, 3, 4.5], "area": 9}
    common = segment | {"keypoints": [1, 2, 2, 3, 4, 1], "num_keypoints": 2, "caption": "A cat."}
    common |= {"segmentation": [[1, 2, 3, 4, 5, 6], [1, 2, 3, 4]], "segments_info": [segment] * 2}
    coco = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in (3, 1, 2)],
        "annotations": [
            common | {"id": 1, "image_id": 1},
            common | {"id": 2, "image_id": 3, "iscrowd": 1, "segmentation": mask},
            common | {"id": 3, "image_id": 1, "category_id": 2, "segmentation": [[9, 8]]},
        ],
        "categories": [
            {"id": n, "name": name, "supercategory": "all", "isthing": n % 2}
            for n, name in ((7, "cat"), (2, "sky"))
        ],
    }
    texts["coco.json"] = json.dumps(coco)
    box = "<bndbox><xmin>2</xmin><ymin>3.5</ymin><xmax>10</xmax><ymax>20</ymax></bndbox>"
    objects = {
        1: [("ant", "<part><name>leg</name></part>")],
        2: [("dog", "<difficult>1</difficult>"), ("cat", "<truncated>1</truncated>")],
    }
    for number, found in objects.items():
        body = "".join(f"<object><name>{name}</name>{rest}{box}</object>\n" for name, rest in found)
        texts[f"voc/Annotations/{number}.xml"] = f"<annotation>\n{body}</annotation>\n"
    texts |= {f"voc/ImageSets/{x}/train.txt": "2\n1\n" for x in ("Main", "Segmentation")}
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    for place, suffix, mode in (("JPEGImages", "jpg", "RGB"), ("SegmentationClass", "png", "P")):
        (folder / "voc" / place).mkdir()
        for number in (1, 2, 3):
            picture = Image.new("RGB", (3, 2), (51 * number,) * 3).convert(mode)
            picture.save(folder / "voc" / place / f"{number}.{suffix}")


def summary(value):
    if isinstance(value, np.ndarray):
        # A text's size in memory may include padding.
        content = repr(value.tolist()).encode() if value.dtype.kind == "U" else value.tobytes()
        kind = "text" if value.dtype.kind == "U" else value.dtype.str
        return f"{kind} {value.shape} {zlib.crc32(content):x}"
    # MindSpore's FileReader gives a whole float as an int.
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return f"{type(value).__name__} {zlib.crc32(repr(value).encode()):x}"


def described(data):
    rows = data.create_tuple_iterator(num_epochs=1, output_numpy=True)
    return [data.get_col_names(), data.get_dataset_size(), [list(map(summary, x)) for x in rows]]


def record_cases(folder):
    def read(name, *columns, **options):
        paths = [f"{folder}/{x}" for x in name] if isinstance(name, list) else f"{folder}/{name}"
        order = {} if "sampler" in options else {"shuffle": False}
        return described(dataset.MindDataset(paths, list(columns) or None, **order, **options))

    for name, (_, shards, _) in SETS.items():
        first = name + "0" * len(str(shards - 1)) * (shards > 1)
        if not Path(folder, first).exists():
            continue
        yield name, read(first)
        reader = mindrecord.FileReader(f"{folder}/{first}", 1)
        samples = [{x: summary(row[x]) for x in sorted(row)} for row in reader.get_next()]
        yield f"{name} by FileReader", [reader.schema(), reader.len(), samples]
        reader.close()
    yield "the last shard", read("sharded2", "label")
    yield "a list", read(["sharded2", "sharded0"], "text", "ids")
    yield "some samples", read("all", "grid", num_samples=4)
    yield "a subset", read("sharded0", "large", sampler=dataset.SubsetSampler([30, 2, 11]))
    yield "a range", read("sharded0", "large", sampler=dataset.SequentialSampler(25, 3))
    padding = sample(200, ["label", "text", "data", "grid", "ids"])
    count = -dataset.MindDataset(f"{folder}/sharded0").get_dataset_size() % 4
    for number in range(4):
        shard = {"num_shards": 4, "shard_id": number}
        yield f"shard {number}", read("sharded0", "large", **shard)
        padded = {"padded_sample": padding, "num_padded": count}
        yield f"padded shard {number}", read("sharded0", *padding, **shard, **padded)
    if Path(folder, "saved").exists():
        yield "saved", read("saved")
    if Path(folder, "parallel0").exists():
        yield "a parallel list", read(["parallel0", "parallel1"])


def other_cases(folder):
    plain = {"shuffle": False, "num_parallel_workers": 1}
    yield "CSV", described(dataset.CSVDataset(f"{folder}/*.csv", **plain))
    yield "typed CSV", described(dataset.CSVDataset(f"{folder}/*.csv", ",", [0, 0.0], **plain))
    tabs = dataset.CSVDataset(f"{folder}/tabs.tsv", "\t", [0, ""], ["n", "text"], **plain)
    yield "CSV with no header", described(tabs)
    yield "text", described(dataset.TextFileDataset(f"{folder}/*.txt", 6, **plain))
    for number in range(3):
        shard = plain | {"num_shards": 3, "shard_id": number}
        yield f"text {number}", described(dataset.TextFileDataset(f"{folder}/*.txt", **shard))
        yield f"CSV {number}", described(dataset.CSVDataset(f"{folder}/*.csv", **shard))
        padded = dataset.TextFileDataset(f"{folder}/*.txt", **plain)
        padded += dataset.PaddedDataset([{"text": np.array("filler")}] * 2)
        padded.use_sampler(dataset.DistributedSampler(3, number, shuffle=False))
        yield f"padded text {number}", described(padded)
    named = plain | {"extra_metadata": True}
    sources = {
        f"COCO {task}": dataset.CocoDataset(
            f"{folder}/voc/JPEGImages", f"{folder}/coco.json", task, **named
        )
        for task in ("Detection", "Panoptic", "Stuff", "Keypoint", "Captioning")
    }
    sources |= {
        "VOC Detection": dataset.VOCDataset(f"{folder}/voc", "Detection", **named),
        "VOC cat Detection": dataset.VOCDataset(
            f"{folder}/voc", "Detection", "train", {"cat": 5}, **named
        ),
        "VOC Segmentation": dataset.VOCDataset(f"{folder}/voc", decode=True, **named),
    }
    for name, source in sources.items():
        data = source.rename("_meta-filename", "name")
        yield name, described(data)
        if name.endswith(("Detection", "Panoptic")):
            yield f"classes of {name}", [data.get_class_indexing(), data.num_classes()]


def results(folder):
    cases = other_cases if Path(folder).name == "others" else record_cases
    return json.loads(json.dumps(dict(cases(folder))))


def mindspore_side(root):
    write_records(root / "theirs")
    save(root / "theirs")
    append(root / "ours appended by them")
    for folder in root.iterdir():
        (folder / "read.json").write_text(json.dumps(results(folder)))


def main(python, *options):
    def run_mindspore(*arguments):
        quiet = os.environ | {"GLOG_v": "3"}
        subprocess.run([python, "-I", __file__, *arguments], check=True, cwd=root, env=quiet)

    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "theirs").mkdir()
        write_others(root / "others")
        for name in ("ours", "ours appended by them", "ours appended by us"):
            write_records(root / name)
        save(root / "ours")
        append(root / "ours appended by us")
        run_mindspore("--write", root)
        # These have pages of the default size, so each is 50 MB, nearly all zeros.
        large = shutil.ignore_patterns("saved*", "parallel*")
        mixed = shutil.copytree(root / "theirs", root / "theirs appended by us", ignore=large)
        append(mixed)
        run_mindspore("--read", mixed)
        found = {x.name: json.loads((x / "read.json").read_text()) for x in root.iterdir()}
        for name, theirs in sorted(found.items()):
            ours = results(root / name)
            wrong = [case for case in theirs if ours[case] != theirs[case]]
            print(f"{name}: {len(theirs) - len(wrong)} of {len(theirs)} cases agree", *wrong)
        # MindSpore gives the odd samples to shards at random, so only lone files must be alike.
        for case in ("saved", *(name for name, (_, shards, _) in SETS.items() if shards == 1)):
            if found["ours"][case] != found["theirs"][case]:
                print(f"MindSpore reads other samples from our {case!r} than from its own.")
        if "--record" in options:
            small = {x: y for x, y in found["theirs"].items() if not re.search("saved|parallel", x)}
            (root / "theirs/read.json").write_text(json.dumps(small))
            shutil.copytree(root / "theirs", root / "kept/theirs", ignore=large)
            shutil.copytree(root / "others", root / "kept/others")
            shutil.make_archive(ARCHIVE.with_suffix(""), "zip", root / "kept")


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        mindspore_side(Path(sys.argv[2]))
    elif sys.argv[1] == "--read":
        Path(sys.argv[2], "read.json").write_text(json.dumps(results(sys.argv[2])))
    else:
        main(os.path.abspath(sys.argv[1]), *sys.argv[2:])
