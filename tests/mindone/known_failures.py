"""Why each architecture that fails in the sweep does so. Lines are those of mindone 0.5.0.

The sweep's report accepts a failure only at the step that is listed here, and with that symptom.
"""

from typing import NamedTuple


class Cause(NamedTuple):
    step: str
    names: str
    # A pattern that the failure's text must hold.
    symptom: str
    evidence: str


NOT_COMPARED = {
    "minicpm": "transformers 4.57.1 does not have it.",
    "sam2_video": "It takes a session with a video in it, and not tensors.",
}

OURS = [
    Cause(
        "outputs",
        "d_fine dac grounding_dino groupvit mm_grounding_dino",
        "topk|Reshape|ScatterElements",
        "They index the result of `x.max(1)` as a pair, and Sporule gives only the values.",
    ),
]

_DIFFERS = "AssertionError"
OWN_FAULTS = [
    Cause("loading", "clap", "endswith", "modeling_utils.py:145 maps a key to None, as a name."),
    Cause("loading", "deberta_v2", "concatenate", "Line 935 has a str where a list is needed."),
    Cause(
        "loading",
        "phi4_multimodal",
        "keep_prob",
        "Line 71 gives a dropout rate of 0 as `keep_prob`, which MindSpore refuses too.",
    ),
    Cause("loading", "reformer", "ParameterList", "Line 126 names a class that MindSpore lacks."),
    Cause("loading", "speecht5", "int64", "Line 551 takes `Tensor(size)` for a float vector."),
    Cause("outputs", "blt", _DIFFERS, "Line 93 adds axis 0 to scatter along axis 1."),
    Cause("outputs", "glm4v", _DIFFERS, "Line 321 makes a bool mask, which is added to scores."),
    Cause(
        "outputs",
        "lfm2_vl siglip2",
        _DIFFERS,
        "modeling_siglip2.py:200 resizes the position embeddings without antialiasing.",
    ),
    Cause("outputs", "llava", "image tokens", "Line 371 expects one token for a whole picture."),
    Cause(
        "outputs", "mllama", _DIFFERS, "Its vision encoder counts the input as a layer's output."
    ),
    Cause("outputs", "modernbert", _DIFFERS, "Line 101 ignores the `base` of local layers."),
    Cause("outputs", "prompt_depth_anything", _DIFFERS, "Line 151 resizes to `shape[:-2]`."),
    Cause("outputs", "stablelm", "by inf", "Line 1067 keeps only the last token's logits."),
    Cause("outputs", "upernet", "output_attentions", "Its ResNet leaves `has_attentions` set."),
    Cause(
        "outputs",
        "vits wavlm",
        _DIFFERS,
        "modeling_vits.py:1216 and modeling_wavlm.py:274 leave out a convolution's bias.",
    ),
    Cause(
        "outputs",
        "xlstm",
        "Zeros",
        "Line 657 gives `mint.zeros` its sizes one by one, which MindSpore refuses too.",
    ),
    Cause(
        "gradients",
        "encodec hubert sew sew_d speech_encoder_decoder unispeech unispeech_sat wav2vec2",
        r"weight_[gv] differs",
        "utils/weight_norm.py assigns the normalised weight to a Parameter, which ends gradients.",
    ),
    Cause("gradients", "clipseg layoutlmv3", _DIFFERS, "They drop the original's `no_grad`."),
    Cause("gradients", "rt_detr rt_detr_v2", _DIFFERS, "They have `clone` for `detach`."),
    Cause("gradients", "fnet", _DIFFERS, "Line 176 computes the Fourier transform in NumPy."),
    Cause("gradients", "yoso", _DIFFERS, "Line 297 drops the original's own backward rule."),
    Cause(
        "tokens",
        "mt5 phi3 qwen2_vl whisper",
        "no attribute '(generate|_prepare_generation_config)'",
        "Their classes do not inherit from `GenerationMixin`.",
    ),
    Cause(
        "tokens",
        "aria llava_next llava_next_video paligemma video_llava vipllava",
        "no attribute '(prepare_inputs_for_generation|language_model)'",
        "They call `prepare_inputs_for_generation` on a part that has no such method.",
    ),
    Cause("tokens", "mbart trocr", "cache_position", "`construct` lacks what `generate` passes."),
    Cause(
        "tokens",
        "blip blip_text",
        _DIFFERS,
        "modeling_blip_text.py:930 passes no `position_ids`, so a padded prompt is misplaced.",
    ),
    Cause("tokens", "dots1", "Matmul", "Line 82 takes the batch size for the size of an axis."),
    Cause("tokens", "zamba zamba2", "'layers'", "Their caches do not call `Cache.__init__`."),
    Cause(
        "cache",
        """
        bert_generation bigbird_pegasus biogpt blenderbot blenderbot_small ctrl encoder_decoder fsmt
        fuyu glm gpt2 kosmos2 led longt5 m2m_100 moonshine mpt mvp pegasus pegasus_x pix2struct
        plbart prophetnet qwen3 seamless_m4t seamless_m4t_v2 switch_transformers t5 udop
        vision_encoder_decoder xglm
        """,
        "no attribute '(shape|key_cache|get|get_max_length)'|Cache only has 0 layers",
        "They read the cache that `generate` makes as an older transformers laid it out.",
    ),
    Cause("cache", "jamba", _DIFFERS, "Its cache has a length of 0, so line 1241 passes it over."),
    Cause(
        "cache",
        "granitemoehybrid",
        _DIFFERS,
        "Its layer passes `past_key_value` to attention, whose argument is `past_key_values`.",
    ),
]
