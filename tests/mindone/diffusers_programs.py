"""Short programs that run alike on Hugging Face's diffusers and on mindone's.

Each takes a *side*, which has the libraries and hides how their tensors differ, and gives arrays by
name. `record_programs.py` has PyTorch's side, and `replay_programs.py` has Sporule's.
"""

import functools
import tempfile

import numpy as np

from tests.mindone.comparison import normal

PICTURES, LATENTS, TEXT = (2, 3, 16, 16), (2, 4, 8, 8), (2, 5, 16)
_BLOCKS = {"block_out_channels": [8, 16], "layers_per_block": 1, "norm_num_groups": 4}
_HEADS = {"num_attention_heads": 2, "attention_head_dim": 8, "num_layers": 1}
_TIMES = np.array([10, 700])

# Each model's settings, and its inputs. A tuple is the shape of a random tensor.
MODELS = {
    "UNet2DModel": (
        _BLOCKS
        | {"sample_size": 8, "in_channels": 4, "out_channels": 4, "attention_head_dim": 8}
        | {"down_block_types": ["DownBlock2D", "AttnDownBlock2D"]}
        | {"up_block_types": ["AttnUpBlock2D", "UpBlock2D"]},
        {"sample": LATENTS, "timestep": _TIMES},
    ),
    "UNet2DConditionModel": (
        _BLOCKS
        | {"sample_size": 8, "cross_attention_dim": 16, "attention_head_dim": 2}
        | {"down_block_types": ["DownBlock2D", "CrossAttnDownBlock2D"]}
        | {"up_block_types": ["CrossAttnUpBlock2D", "UpBlock2D"]},
        {"sample": LATENTS, "timestep": _TIMES, "encoder_hidden_states": TEXT},
    ),
    "AutoencoderKL": (
        _BLOCKS
        | {"down_block_types": ["DownEncoderBlock2D"] * 2, "sample_size": 16}
        | {"up_block_types": ["UpDecoderBlock2D"] * 2},
        {"sample": PICTURES},
    ),
    "DiTTransformer2DModel": (
        _HEADS | {"sample_size": 8, "num_embeds_ada_norm": 10},
        {"hidden_states": LATENTS, "timestep": _TIMES, "class_labels": np.array([3, 7])},
    ),
}
SCHEDULERS = {
    "DDPMScheduler": {},
    "DDIMScheduler": {"thresholding": True},
    "PNDMScheduler": {},
    "EulerAncestralDiscreteScheduler": {"beta_schedule": "scaled_linear"},
    "HeunDiscreteScheduler": {"use_karras_sigmas": True},
    "KDPM2DiscreteScheduler": {},
    "DPMSolverMultistepScheduler": {"solver_order": 3, "prediction_type": "v_prediction"},
    "UniPCMultistepScheduler": {},
    "LCMScheduler": {},
    "FlowMatchEulerDiscreteScheduler": {"shift": 3.0},
}


def pretrained(side, name):
    return side.pretrained(getattr(side.diffusers, name), MODELS[name][0])


def tensors(side, inputs):
    return {
        name: side.tensor(normal(name, x) if isinstance(x, tuple) else x)
        for name, x in inputs.items()
    }


def output_and_gradients(name, side):
    model, inputs = pretrained(side, name), tensors(side, MODELS[name][1])
    output = model(**inputs, return_dict=False)[0]
    probe = side.tensor(normal("probe", output.shape))
    gradients = side.gradients(lambda: (model(**inputs, return_dict=False)[0] * probe).sum(), model)
    return {"output": side.array(output), "gradients": gradients}


def denoising(name, side):
    """Every sample on the way, where a bounded function stands in for the model."""
    scheduler = getattr(side.diffusers, name)(**SCHEDULERS[name])
    scheduler.set_timesteps(6)
    start, results = side.tensor(normal("sample", (1, 2, 4, 4))), {}
    sample = start * getattr(scheduler, "init_noise_sigma", 1)
    scaled = getattr(scheduler, "scale_model_input", lambda x, time: x)
    with side.drawing(scheduler.step) as noise:
        for number, time in enumerate(scheduler.timesteps):
            guess = (scaled(sample, time) * 0.3).tanh()
            sample = scheduler.step(guess, time, sample, **noise, return_dict=False)[0]
            results[f"step {number}"] = side.array(sample)
    if hasattr(scheduler, "add_noise"):
        results["noised"] = side.array(scheduler.add_noise(start, sample, scheduler.timesteps[2:3]))
    return results | {"timesteps": side.array(scheduler.timesteps)}


def text_to_image(side):
    """Stable Diffusion with guidance, saved and loaded, from the text's embedding to pixels."""
    kind = side.diffusers.StableDiffusionPipeline
    absent = dict.fromkeys(["text_encoder", "tokenizer", "safety_checker", "feature_extractor"])
    with tempfile.TemporaryDirectory() as folder:
        kind(
            unet=pretrained(side, "UNet2DConditionModel"),
            vae=pretrained(side, "AutoencoderKL"),
            scheduler=side.diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
            requires_safety_checker=False,
            **absent,
        ).save_pretrained(folder)
        pipeline = kind.from_pretrained(folder, **absent)
    prompts = dict.fromkeys(["prompt_embeds", "negative_prompt_embeds"], (1, *TEXT[1:]))
    options = {"num_inference_steps": 3, "guidance_scale": 2, "eta": 0.5, "output_type": "np"}
    with side.drawing(pipeline.__call__) as noise:
        return {"images": pipeline(**tensors(side, prompts), **options, **noise)[0]}


PROGRAMS = {
    **{name: functools.partial(output_and_gradients, name) for name in MODELS},
    **{name: functools.partial(denoising, name) for name in SCHEDULERS},
    "text to image": text_to_image,
}
