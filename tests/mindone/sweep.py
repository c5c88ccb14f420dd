"""Compares every architecture of mindone's with PyTorch. docs/mindone_models.md has the commands.

Each side keeps a file for each architecture, and leaves alone those that have one. So a run that is
cut short can go on. Name some architectures to do those again.
"""

import argparse
import collections
import importlib
import json
import re
import sys
import traceback
import warnings
from pathlib import Path

from tests.mindone.known_failures import NOT_COMPARED, OURS, OWN_FAULTS

_STEPS = "loading", "outputs", "gradients", "tokens", "cache"
# The class that stands for an architecture is the first of these that both libraries have.
_HEADS = """
    ForConditionalGeneration ForMaskedLM ForCausalLM LMHeadModel ForObjectDetection
    ForDepthEstimation For.*Segmentation (?<!PreTrained)Model For.* Backbone
"""


def architectures(mindone):
    """Each file of models, by its name, with its module's path in either library."""
    files = sorted(mindone.glob("transformers/models/**/modeling_*.py"))
    paths = {x: ".".join(x.relative_to(mindone).with_suffix("").parts) for x in files}
    return {
        x.stem.removeprefix("modeling_"): (x, paths[x]) for x in files if x.parent.name != "auto"
    }


def _chosen_class(file, module):
    names = re.findall(r"^class (\w+)\(", file.read_text("utf-8"), re.MULTILINE)
    shared = [x for x in names if hasattr(getattr(module, x, None), "config_class")]
    for head in _HEADS.split():
        if fitting := [x for x in shared if re.search(f"{head}$", x)]:
            return min(fitting, key=len)
    raise LookupError("The libraries have no model class in common.")


def _failure(error):
    """The error, and the last line of a model's code that it passed through."""
    frames = [x for x in traceback.extract_tb(error.__traceback__) if "transformers/" in x.filename]
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {' '.join(str(error).split())[:200]}"


def _attempt(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except Exception as error:
        return _failure(error)
    return None


def run_pytorch(name, file, module, path):
    from tests.mindone.pytorch_side import Case, record
    from tests.mindone.special_cases import SPECIAL

    def run(**options):
        # One of mindone's files has a misspelt name.
        home = importlib.import_module(module.replace("modeling_bama", "modeling_bamba"))
        case = SPECIAL.get(name, Case())
        record(path, getattr(home, case.class_name or _chosen_class(file, home)), case, **options)

    if name in NOT_COMPARED:
        return {}
    if (failure := _attempt(run)) and not _attempt(run, generates=False):
        return {"tokens": failure}
    return {"model": failure}


def run_sporule(name, file, module, path):
    from tests.mindone.sporule_side import Replay

    try:
        replay = Replay(path, module)
    except Exception as error:
        return {"loading": _failure(error)}
    if failure := _attempt(replay.check_outputs):
        return {"outputs": failure}
    failures = {"gradients": _attempt(replay.check_gradients)}
    if replay.record["prompt"] and (failure := _attempt(replay.check_tokens)):
        failures["cache"] = failure
        failures["tokens"] = _attempt(replay.check_tokens, use_cache=False)
    return failures


def _verdict(name, results):
    if name in NOT_COMPARED:
        return "not compared"
    if not (outcome := results / f"{name}.sporule.json").exists():
        return "UNEXPLAINED: not run"
    failures = json.loads(outcome.read_text("utf-8"))
    step = next((x for x in _STEPS if x in failures), None)
    listed = [x for x in OWN_FAULTS + OURS if name in x.names.split()]
    if step is None:
        return "UNEXPLAINED: agree, though listed as failing" if listed else "agree"
    for cause in listed:
        if cause.step == step and re.search(cause.symptom, failures[step]):
            return "disagree" if cause in OURS else f"mindone's own fault, in {step}"
    return f"UNEXPLAINED: {step}: {failures[step]}"


def report(names, results):
    """Print the architectures by verdict. Gives whether each failure is a known one."""
    groups = collections.defaultdict(list)
    for name in names:
        groups[_verdict(name, results)].append(name)
    for verdict, members in sorted(groups.items()):
        print(f"{verdict} ({len(members)}): {' '.join(members)}\n")
    return not any(verdict.startswith("UNEXPLAINED") for verdict in groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["pytorch", "sporule", "report"])
    parser.add_argument("names", nargs="*", help="architectures to do again")
    parser.add_argument("--mindone", type=Path, default="build/mindone/mindone")
    parser.add_argument("--results", type=Path, default="build/sweep")
    arguments = parser.parse_args()
    every, side, results = architectures(arguments.mindone), arguments.side, arguments.results
    if not every:
        parser.error(f"{arguments.mindone} does not hold mindone. `make mindone` installs it.")
    if unknown := set(arguments.names) - set(every):
        parser.error(f"mindone has no architecture named {min(unknown)}.")
    if side == "report":
        sys.exit(not report(arguments.names or every, results))
    results.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for name in arguments.names or every:
        path, outcome = results / f"{name}.npz", results / f"{name}.{side}.json"
        if outcome.exists() and not arguments.names:
            continue
        if side == "pytorch":
            path.unlink(missing_ok=True)
            (results / f"{name}.sporule.json").unlink(missing_ok=True)
        elif not path.exists():
            continue
        found = (run_pytorch if side == "pytorch" else run_sporule)(name, *every[name], path)
        failures = {step: x for step, x in found.items() if x}
        outcome.write_text(json.dumps(failures), "utf-8")
        print(name, failures or "ok", flush=True)


if __name__ == "__main__":
    main()
