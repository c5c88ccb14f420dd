"""Loads and traces damaged MindIR files. `main` caps its process, so it runs in a child."""

import collections
import faulthandler
import json
import random
import shutil
from pathlib import Path

import sporule as ms
from sporule._mindir import operations, schema
from tests.oracle.mindir_networks import SUBJECTS
from tests.robustness import mutations
from tests.robustness.readers import SECONDS_PER_FILE, cap_memory
from tests.train.mindir_sweep import traced

FILES = Path(__file__).parents[1] / "train/mindir"
NAMES = [
    f"{writer}/{name}.mindir"
    for writer in ("mindspore", "sporule_1")
    for name in ("lenet_graph", "looping", "sundry")
] + ["mindspore/lstm.mindir"]
OPS = sorted({*operations.PYTHON_OPS, *operations.VARIANTS, *operations._classes()})


def scalars(attributes):
    for attribute in attributes:
        yield from scalars(attribute.values) if attribute.values else [attribute]


def claims(data, random):
    """Keeps the framing sound, so that the damage reaches the ops."""
    model = schema.Model.FromString(data)
    graph = random.choice([model.graph, *model.functions])
    nodes = [x for x in graph.node if x.input] or [x for x in model.graph.node if x.input]
    node, weight = random.choice(nodes), random.choice(model.graph.parameter)
    names = [x.name for x in (*graph.input, *model.functions)] + [x.output[0] for x in graph.node]
    match random.randrange(8):
        case 0 | 1:
            constants = [x for x in graph.node if x.op_type == "Constant"]
            holders = [*constants, *model.primitives]
            item = random.choice([*scalars(x for y in holders for x in y.attribute)])
            item.type, item.ints[:] = schema.Kind.INT64, [random.choice(mutations.EXTREMES)]
        case 2:
            random.choice(model.primitives).op_type = random.choice(OPS)
        case 3:
            node.input[random.randrange(len(node.input))] = random.choice(names)
        case 4:
            node.input[:] = random.choices(node.input, k=random.randrange(5))
        case 5:
            node.op_type = schema.REFERENCE + random.choice(names)
        case 6:
            weight.dims[:] = mutations.extreme_shape(random)
        case 7:
            field = random.choice(["offset", "length"])
            setattr(weight.external_data, field, random.choice(mutations.EXTREMES))
    return model.SerializeToString()


def outcome_of(path):
    """An outcome other than these three is a fault."""
    try:
        network = ms.nn.GraphCell(ms.load(path))
    except (ValueError, NotImplementedError) as error:
        return "refused" if path.name in str(error) else f"load raised {error!r:.300}"
    try:
        traced(network, SUBJECTS[path.stem.removesuffix("_graph")].inputs(2))
    except (ValueError, TypeError, IndexError):
        return "failed"
    except RuntimeError as error:
        # Too large a graph, or the file's own `raise`.
        return "failed" if type(error) is RuntimeError else f"raised {error!r:.300}"
    return "traced"


def main(root, count, first=0):
    """Print the outcomes of `count` files. After a crash, the last is still in `root`."""
    faulthandler.enable()
    shutil.copytree(FILES, root, dirs_exist_ok=True)
    assert {outcome_of(root / name) for name in NAMES} == {"traced"}
    cap_memory()
    counts, faults = collections.Counter(), []
    for number in range(first, first + count):
        faulthandler.dump_traceback_later(SECONDS_PER_FILE, exit=True)
        name, draws = NAMES[number % len(NAMES)], random.Random(number)
        mutation = claims if number % 2 else mutations.damaged
        (root / name).write_bytes(mutation((FILES / name).read_bytes(), draws))
        try:
            outcome = outcome_of(root / name)
        except Exception as error:
            outcome = f"raised {error!r:.300}"
        if outcome in ("refused", "failed", "traced"):
            counts[outcome] += 1
        else:
            faults.append(f"{name}, seed {number}: {outcome}")
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps({"counts": counts, "faults": faults}))
