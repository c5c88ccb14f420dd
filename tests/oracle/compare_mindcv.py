"""Runs the smallest model of each of mindcv's families here and on real MindSpore.

    pip install --no-deps --target MINDCV_FOLDER mindcv==0.3.0 tqdm
    python -m tests.oracle.compare_mindcv PYTHON_WITH_MINDSPORE MINDCV_FOLDER [FAMILY...]

The other interpreter, which needs NumPy 1.x, runs this same file. It draws each model's weights,
and keeps a checkpoint and logits in MINDCV_FOLDER/results, where later runs find them. Sporule
loads the checkpoint and runs the same code in GRAPH_MODE, where eager execution is an error.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import time
import traceback
import types
from pathlib import Path

import numpy as np

import mindspore as ms

SECONDS_FOR_A_MODEL = 300
# With AVX-512, MindSpore's oneDNN picks its slow reference code for most convolutions.
THEIR_VARIABLES = {"GLOG_v": "4", "ONEDNN_MAX_CPU_ISA": "AVX2"}
# Both are fractions of the logits' norm. Another image must move them far more than we may.
TOLERANCE, LEAST_DEPENDENCE = 1e-3, 1e-2

# Each family's classifier with the fewest weights, and the side of its images where not 224.
SMALLEST = """
    BiT_resnet50 cait_xxs24_224 cmt_tiny:160 coat_tiny convit_tiny convnextv2_atto crossvit_9:240
    densenet121 dpn92 edgenext_xx_small:256 efficientnet_b0 ghostnet_050 googlenet halonet_50t:256
    hrnet_w32 inception_v3:299 inception_v4:299 mae_b_16_224_finetune mixnet_s mlp_mixer_s_p16
    mnasnet_050 mobilenet_v1_025 mobilenet_v2_035_224 mobilenet_v3_small_075 mobilevit_xx_small:256
    nasnet_a_4x1056 pit_ti pnasnet poolformer_s12 pvt_tiny pvt_v2_b0 regnet_x_200mf repmlp_t224
    repvgg_a0 res2net50 resnest14 resnet18 resnetv2_50 rexnet_09 seresnet18 shufflenet_v1_g3_05
    shufflenet_v2_x0_5 skresnet18 squeezenet1_1 swin_tiny swinv2_tiny_window8:256 vgg11
    visformer_tiny_v2 vit_b_16_224 volo_d1 xception:299 xcit_tiny_12_p16_224
"""


def import_models(folder):
    """The packages above `mindcv.models` would import its whole training stack."""
    sys.path.append(str(folder))
    for name in ("mindcv", "mindcv.utils"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(folder.joinpath(*name.split(".")))]
    return importlib.import_module("mindcv.models")


def choices(models, families):
    """A model's name and its images' side, for each of these families, or for all."""
    found = {}
    for name, _, side in (entry.partition(":") for entry in SMALLEST.split()):
        family = models.model_entrypoint(name).__module__.rpartition(".")[2]
        found[family] = name, int(side or 224)
    assert sorted(found) == models.list_modules(), "the table must have each family once"
    return {family: found[family] for family in families or found}


def image(side, seed):
    """Noise over coarse patches. Pooling would make any two images of pure noise look alike."""
    random = np.random.RandomState(seed)
    patch = np.arange(side) * 3 // side
    coarse = random.randn(1, 3, 3, 3)[:, :, patch][..., patch] + random.randn(1, 3, 1, 1)
    return ms.Tensor(0.6 * (coarse + random.randn(1, 3, side, side)), ms.float32)


def redraw(network, random):
    """Default weights hide faults: heads and layer scales start at zero, and signals die out."""
    for parameter in network.trainable_params():
        name, shape = parameter.name.rpartition(".")[2], parameter.shape
        noise = random.standard_normal(shape, np.float32)
        if "weight" in name and len(shape) > 1:
            values = noise * np.sqrt(1.5 / np.prod(shape[1:]))
        elif any(word in name for word in ("weight", "gamma", "layer_scale")):
            values = 0.8 + 0.1 * noise
        elif parameter.name.endswith("attn.temperature"):
            # XCiT's scores are unscaled sums over all tokens. Near 1, the softmax saturates, and
            # MindSpore's own logits depend on the last bit of the image.
            values = 0.02 + 0.002 * noise
        elif name in ("bias", "beta"):
            values = 0.05 * noise
        else:
            values = parameter.asnumpy() + 0.3 * noise
        parameter.set_data(ms.Tensor(values, parameter.dtype))


def calibrate(network, x, random):
    """Give each batch norm statistics that suit its input, so that depth keeps the scale."""

    def measure(norm, inputs):
        channels = np.moveaxis(inputs[0].asnumpy(), 1, 0).reshape(norm.moving_mean.size, -1)
        # Exact statistics would make a random network chaotic, so that rounding errors grow.
        mean = channels.mean(1) / 2
        variance = np.square(channels - mean[:, None]).mean() * random.uniform(0.7, 1.4, mean.size)
        norm.moving_mean.set_data(ms.Tensor(mean, ms.float32))
        norm.moving_variance.set_data(ms.Tensor(variance, ms.float32))

    norms = [cell for _, cell in network.cells_and_names() if hasattr(cell, "moving_mean")]
    handles = [norm.register_forward_pre_hook(measure) for norm in norms]
    if handles:
        network(x)
    for handle in handles:
        handle.remove()


def their_outcome(models, name, side, checkpoint):
    ms.set_context(mode=ms.PYNATIVE_MODE)
    ms.set_seed(0)
    random = np.random.default_rng(0)
    network = models.create_model(name)
    network.set_train(False)
    redraw(network, random)
    calibrate(network, image(side, 0), random)
    logits, other = (network(image(side, seed)).asnumpy().tolist() for seed in (0, 1))
    ms.save_checkpoint(network, str(checkpoint))
    return {"logits": logits, "other": other}


def our_outcome(models, name, side, checkpoint):
    ms.set_context(mode=ms.GRAPH_MODE)
    network = models.create_model(name)
    network.set_train(False)
    unloaded, unused = ms.load_param_into_net(network, ms.load_checkpoint(str(checkpoint)))
    if unloaded or unused:
        raise ValueError(f"Not loaded: {unloaded[:3]}. Not used: {unused[:3]}.")
    times = [time.perf_counter()]
    for _ in range(2):
        logits = network(image(side, 0)).asnumpy()
        times.append(time.perf_counter())
    return {"logits": logits.tolist(), "seconds": np.diff(times).tolist()}


def keep_outcome(path, function, *arguments):
    """Runs in a child, so that a crash or a hang costs one model."""
    path.write_text(json.dumps({"error": "it crashed or ran out of time"}))
    if child := os.fork():
        os.waitpid(child, 0)
        return
    signal.alarm(SECONDS_FOR_A_MODEL)
    try:
        found = function(*arguments)
    except Exception as error:
        text = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        found = {"error": text, "traceback": traceback.format_exc()}
    path.write_text(json.dumps(found))
    os._exit(0)


def serve(folder, families):
    models = import_models(folder)
    for name, side in choices(models, families).values():
        checkpoint = folder / "results" / f"{name}.ckpt"
        if not (path := checkpoint.with_suffix(".theirs")).exists():
            # An interrupted run must not pass for a crash.
            pending = path.with_suffix(".pending")
            keep_outcome(pending, their_outcome, models, name, side, checkpoint)
            pending.rename(path)


def distance(logits, reference):
    if np.shape(logits) != np.shape(reference):
        return np.inf
    return np.linalg.norm(np.subtract(logits, reference)) / np.linalg.norm(reference)


def verdict(ours, theirs):
    """Whether the logits match, and a line that says how well."""
    if "error" in ours:
        return False, f"FAILS with {ours['error']}"
    error, dependence = (distance(x, theirs["logits"]) for x in (ours["logits"], theirs["other"]))
    figures = "error {:.1e}, dependence {:.1e}, first call {:.1f} s, second {:.3f} s".format(
        error, dependence, *ours["seconds"]
    )
    if not LEAST_DEPENDENCE < dependence < np.inf:
        return False, f"PROVES NOTHING: {figures}"
    return error <= TOLERANCE, f"{'matches' if error <= TOLERANCE else 'DIFFERS'}: {figures}"


def main(python, folder, families):
    os.environ["SPORULE_STRICT"] = "1"
    models, results = import_models(folder), folder / "results"
    chosen = choices(models, families)
    results.mkdir(exist_ok=True)
    if not all((results / f"{name}.theirs").exists() for name, _ in chosen.values()):
        variables = {key: x for key, x in os.environ.items() if key != "PYTHONPATH"}
        command = [python, __file__, "--serve", folder, *families]
        subprocess.run(command, env=variables | THEIR_VARIABLES, check=True)
    matches = []
    for family, (name, side) in chosen.items():
        theirs = json.loads((results / f"{name}.theirs").read_text())
        if "error" in theirs:
            text = f"MindSpore does not run it: {theirs['error']}"
        else:
            path = results / f"{name}.ours"
            keep_outcome(path, our_outcome, models, name, side, path.with_suffix(".ckpt"))
            is_match, text = verdict(json.loads(path.read_text()), theirs)
            matches.append(is_match)
        print(f"{family} ({name}) {text}", flush=True)
    print(f"Of {len(chosen)} families MindSpore runs {len(matches)}, and {sum(matches)} match.")
    return 0 if all(matches) else 1


if __name__ == "__main__":
    arguments = Path(sys.argv[2]).resolve(), sys.argv[3:]
    sys.exit(serve(*arguments) if sys.argv[1] == "--serve" else main(sys.argv[1], *arguments))
