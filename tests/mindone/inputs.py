"""Makes up inputs for a PyTorch model, from the names of its arguments."""

import inspect

import numpy as np
import torch

from tests.mindone.comparison import generator, normal
from tests.mindone.configurations import IMAGE, VOCABULARY

BATCH, LENGTH, MOST_IMAGE_TOKENS = 2, 8, 64


def tokens(name, *shape, below=VOCABULARY // 2):
    """None of them is special."""
    return generator(name).randint(min(4, below // 2), below, shape or (BATCH, LENGTH), np.int64)


def _setting(config, names, default):
    parts = [getattr(config, x, None) for x in ("vision_config", "audio_config", "encoder")]
    found = (getattr(part, name, None) for part in (*parts, config) for name in names.split())
    return next((x for x in found if x), default)


def _pictures(config):
    size = _setting(config, "image_size", IMAGE)
    sizes = size if isinstance(size, list | tuple) else (size, size)
    frames = [_setting(config, "num_frames", 0)] if hasattr(config, "num_frames") else []
    return normal("pictures", (BATCH, *frames, _setting(config, "num_channels", 3), *sizes))


def _patches(config):
    """Models that take pictures of any size are given them as rows of patches."""
    area = _setting(config, "temporal_patch_size", 1) * _setting(config, "patch_size", 1) ** 2
    grid = np.array([[1, 4, 4]] * BATCH)
    return {"pixel_values": normal("patches", (BATCH * 16, 3 * area)), "image_grid_thw": grid}


def _with_image_tokens(model, inputs, token):
    """The text gets the most image tokens that the model accepts, which is one for each feature."""
    for count in range(MOST_IMAGE_TOKENS, 0, -1):
        ids = np.insert(inputs["input_ids"], [2] * count, token, axis=1)
        if "image_grid_thw" in inputs:
            ids[:, 1] = getattr(model.config, "vision_start_token_id", 4)
        found = inputs | {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        try:
            with torch.no_grad():
                model(**{name: torch.tensor(x) for name, x in found.items()})
        except (IndexError, RuntimeError, ValueError):
            continue
        break
    return found


def inputs_for(model, extra):
    """Seeded inputs. `extra` adds others, and takes out those that it gives as None."""
    config = model.config
    names = set(inspect.signature(model.forward).parameters) - set(extra)
    found = {}
    if "input_ids" in names:
        found["input_ids"] = tokens("text")
        if "attention_mask" in names:
            found["attention_mask"] = np.ones((BATCH, LENGTH), np.int64)
            found["attention_mask"][1, -2:] = 0
    if "decoder_input_ids" in names and config.is_encoder_decoder:
        found["decoder_input_ids"] = tokens("answer")
    if "bbox" in names:
        found["bbox"] = np.sort(tokens("boxes", BATCH, LENGTH, 4, below=1000))
    if "pixel_values" in names:
        is_patched = "image_grid_thw" in names
        found |= _patches(config) if is_patched else {"pixel_values": _pictures(config)}
    elif "input_values" in names and "input_ids" not in names:
        found["input_values"] = normal("sound", (BATCH, 2000))
    elif "input_features" in names and "input_ids" not in names:
        bins = _setting(config, "num_mel_bins", 80)
        frames = 2 * _setting(config, "max_source_positions", 8)
        found["input_features"] = normal("spectrum", (BATCH, bins, frames))
    found = {name: x for name, x in (found | extra).items() if x is not None}
    token = getattr(getattr(config, "vlm_config", config), "image_token_id", None)
    is_mixed = token and {"input_ids", "pixel_values"} <= found.keys() and "input_ids" not in extra
    return _with_image_tokens(model, found, token) if is_mixed else found
