"""Records the Sporule that is imported as a release: `python -m tests.releases.record NAME`."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from tests.releases import surface


def _write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")


def _write(folder):
    _write_lines(folder / "surface.txt", surface.lines())
    # Only now, so that its imports are not taken for those of `import sporule`.
    from tests.releases import stored

    (folder / "checkpoints").mkdir()
    for stem, files in zip(("contents", "resumed"), stored.write_all(folder / "checkpoints")):
        rows = ([x, name, stored.described(y)] for x in files for name, y in files[x].items())
        _write_lines(folder / f"{stem}.jsonl", (json.dumps(x, ensure_ascii=False) for x in rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release's version, which names its folder")
    folder = Path(__file__).parent / parser.parse_args().name
    if folder.exists():
        parser.error(f"{folder} exists, and a release's record never changes")
    # Half a record would pass for a whole one.
    with tempfile.TemporaryDirectory() as staging:
        (draft := Path(staging, "record")).mkdir()
        _write(draft)
        shutil.move(draft, folder)
    print(f"Recorded {surface.sporule.__path__[0]} in {folder}")


if __name__ == "__main__":
    main()
