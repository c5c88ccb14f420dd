"""Installs a wheel outside the checkout. As a program, runs the README's example from one."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(folder, *command, check=True):
    """What the command printed. Nothing in its environment leads it to the checkout."""
    result = subprocess.run(
        command,
        cwd=folder,
        env={name: x for name, x in os.environ.items() if name not in ("PYTHONPATH", "MYPYPATH")},
        capture_output=True,
        encoding="utf-8",
        check=False,
        timeout=600,
    )
    assert not (check and result.returncode), result.stdout + result.stderr
    return result.stdout


def install(wheel, folder):
    """Make an environment that has the wheel, and borrows our dependencies. Gives its Python."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    packages = Path(paths["purelib"])
    options = "--no-deps", "--no-index", "--no-compile", "--target", packages
    run(folder, sys.executable, "-m", "pip", "install", *options, wheel.resolve())
    # Python does not read the .pth files of a folder that is added so, and ours names the checkout.
    borrowed = {sysconfig.get_path(name) for name in ("purelib", "platlib")}
    (packages / "dependencies.pth").write_text("\n".join(borrowed), "utf-8")
    return Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")


def run_readme_example(wheel):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        python = install(wheel, folder / "environment")
        for name in ("mindspore", "sporule", "sporule_compiler", "sporule_runtime"):
            file = run(folder, python, "-c", f"import {name}; print({name}.__file__)").strip()
            assert Path(file).is_relative_to(folder), f"{name} came from {file}."
        (folder / "example.py").write_text(example[0], "utf-8")
        printed = run(folder, python, "example.py")
    assert printed, "The README's example printed nothing."
    print(printed, end="")


if __name__ == "__main__":
    [argument] = sys.argv[1:]
    run_readme_example(Path(argument))
