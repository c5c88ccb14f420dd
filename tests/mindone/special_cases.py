"""The architectures for which the general rules give no working tiny model, or no inputs."""

import numpy as np

from tests.mindone.comparison import normal
from tests.mindone.inputs import tokens
from tests.mindone.pytorch_side import CHECKED, Case


def _pictures(*middle, size=32, name="pixel_values"):
    return {name: normal(name, (2, *middle, size, size))}


def _spectrum(*sizes, name="input_features"):
    return {name: normal(name, (2, *sizes))}


def _rope(**more):
    return {"rope_scaling": {"rope_type": "default", "mrope_section": [2, 1, 1]}, **more}


_SOUND = {"input_values": normal("sound", (2, 1, 64))}
_CODEC = {"num_filters": 8, "upsampling_ratios": [4, 2]}
_MIMI = _CODEC | {"upsample_groups": 32, "num_quantizers": 4}
_MIMI |= {"vector_quantization_hidden_dimension": 32}
_DAC = {"downsampling_ratios": [2, 4], "upsampling_ratios": [4, 2], "hop_length": 8}
_DAC |= {"encoder_hidden_size": 8, "n_codebooks": 2}
_MAMBA = {"mamba_d_head": 16}
_WINDOW = {"sliding_window": 4}
_EFFICIENT = {"width_coefficient": 1.0, "depth_coefficient": 1.0, "hidden_dim": 1280}
_SAM_VISION = {"window_size": 2, "num_pos_feats": 16}
_SAM = {"vision_config": _SAM_VISION, "prompt_encoder_config": {"image_embedding_size": 4}}
_POINTS = {"input_points": np.abs(normal("points", (2, 1, 2, 2))) * 8}
_POINTS |= {"input_labels": np.ones((2, 1, 2), np.int64)}
_HIERA = {"hidden_size": 8, "embed_dim_per_stage": [8, 16, 32, 64], "image_size": [64, 64]}
_HIERA |= {"blocks_per_stage": [1, 2, 2, 2], "global_attention_blocks": [4]}
_HIERA |= {"window_size_per_stage": [8, 4, 4, 2]}
_SAM2_VISION = {"backbone_config": _HIERA, "backbone_channel_list": [64, 32, 16, 8]}
_SAM2_VISION |= {"backbone_feature_sizes": [[16, 16], [8, 8], [4, 4]]}
_SAM2_PROMPTS = {"image_size": 64, "patch_size": 16}
_TILES = Case(
    {"image_grid_pinpoints": [[32, 64]]},
    _pictures(3, 3) | {"image_sizes": np.array([[32, 64]] * 2)},
)
_SEVERAL_PICTURES = Case({}, _pictures(1, 3))
_PATCHES = _spectrum(16, 192, name="pixel_values") | {"spatial_shapes": np.array([[4, 4]] * 2)}
_PATCHES |= {"pixel_attention_mask": np.ones((2, 16), np.int64)}
_QUERIES = {"num_query_tokens": 4, "image_token_index": 127}
_QUESTION = {"qformer_input_ids": tokens("question")}
_QWEN_VL = {"text_config": _rope()}
_QWEN2_VL = _QWEN_VL | _rope()
_GEMMA3 = {"mm_tokens_per_image": 4, "text_config": _WINDOW}
_MARKED = np.where(np.arange(8) // 4, tokens("text"), 127)
# Normalising a map of one pixel magnifies rounding, so that PyTorch's float32 misses its float64.
_LARGER = _pictures(3, size=128)
_DINO = Case({"max_text_len": 16}, _LARGER)
# Shorter texts than this fall back to full attention.
_SPARSE = Case(
    {"block_size": 2, "num_random_blocks": 1},
    {"input_ids": tokens("text", 2, 16), "attention_mask": np.ones((2, 16), np.int64)},
)
# These tie their weights when they are loaded, but not when they are made.
_UNTIED = {"tie_word_embeddings": False}
_ONE_HEAD = {"num_attention_heads": 1}
_DECODER = {"is_decoder": True, "add_cross_attention": True}
_BYTES = {"hidden_size_global": 32}
_OMNI = {"text_config": _rope(), "vision_start_token_id": 100, "position_id_per_seconds": 25}
_SEAMLESS = {"input_features": normal("spectrum", (2, 16, 32))}
_MUSIC = {"num_codebooks": 1}

SPECIAL = {
    "align": Case({"vision_config": _EFFICIENT}),
    "aria": Case(
        {"projector_patch_to_query_dict": {16: 4}, "image_token_index": 127}
        | {"vision_feature_layer": -2}
    ),
    "audio_spectrogram_transformer": Case(
        {"max_length": 32, "num_mel_bins": 32}, _spectrum(32, 32, name="input_values")
    ),
    "bama": Case(_MAMBA | {"attn_layer_indices": [1]}),
    "bark": Case(_UNTIED, class_name="BarkSemanticModel"),
    "beit": Case({"num_hidden_layers": 4, "out_indices": [1, 2, 3, 4]}),
    "bert_generation": Case({"is_decoder": True}, class_name="BertGenerationDecoder"),
    "big_bird": _SPARSE,
    "bigbird_pegasus": _SPARSE,
    "bit": Case({"num_groups": 4}),
    "blip_2": Case(_QUERIES),
    "blip_text": Case(_UNTIED),
    "blt": Case(
        {"encoder_hash_byte_group_vocab": 128, "encoder_config": _BYTES, "decoder_config": _BYTES}
    ),
    "bridgetower": Case({"vision_config": {"hidden_size": 64}}),
    "bros": Case(
        {"hidden_size": 64, "dim_bbox_sinusoid_emb_2d": 16, "dim_bbox_sinusoid_emb_1d": 2}
        | {"dim_bbox_projection": 16},
        {"bbox": np.abs(normal("boxes", (2, 8, 8))) / 100},
    ),
    "chameleon": Case({"vocabulary_map": {"<image>": 127}}, {"pixel_values": None}),
    "clap": Case(
        {
            "audio_config": {
                "spec_size": 64,
                "num_mel_bins": 16,
                "depths": [2, 1],
                "hidden_size": 64,
            }
        },
        _spectrum(1, 100, 16),
    ),
    "clvp": Case(
        {"decoder_config": {"decoder_fixing_codes": [83, 45, 45, 100]}}
        | {"text_config": _ONE_HEAD, "speech_config": _ONE_HEAD},
        _spectrum(32, 8),
    ),
    "cohere2": Case(_WINDOW),
    "colqwen2": Case({"vlm_config": _QWEN2_VL}, {"pixel_values": None}),
    "csm": Case(
        {"codec_config": _MIMI, "num_codebooks": 4, "depth_decoder_config": {"num_codebooks": 4}}
    ),
    "cvt": Case({"depth": [1, 2, 3]}),
    "dac": Case(_DAC, _SOUND),
    "dbrx": Case({"attn_config": {"clip_qkv": 2.0}}),
    "deepseek_vl_hybrid": Case(
        {"high_res_vision_config": _SAM_VISION | {"global_attn_indexes": [0]}},
        _pictures(3, name="high_res_pixel_values"),
    ),
    # Among more activations, rounding carries some across ReLU's corner, in PyTorch too.
    "depth_pro": Case(
        {"fusion_hidden_size": 4, "patch_size": 32, "intermediate_hook_ids": [1, 0]}, _LARGER
    ),
    "dia": Case({}, {"decoder_input_ids": tokens("codes", 2, 8, 9)}),
    "dpr": Case(class_name="DPRQuestionEncoder"),
    "dpt": Case({"num_hidden_layers": 4, "backbone_out_indices": [0, 1, 2, 3]}),
    "efficientloftr": Case(
        {"out_features": [32] * 4, "partial_rotary_factor": 2.0, "stage_block_out_channels": ...}
        | dict.fromkeys(
            [
                "stage_in_channels",
                "stage_block_in_channels",
                "stage_block_stride",
                "fine_fusion_dims",
            ],
            ...,
        ),
        _pictures(2, 3, size=64),
    ),
    "efficientnet": Case(_EFFICIENT),
    "emu3": Case(class_name="Emu3ForCausalLM"),
    "encodec": Case(_CODEC | {"target_bandwidths": [60.0]}, _SOUND),
    "encoder_decoder": Case({"decoder": _DECODER}, parts={"encoder": "bert", "decoder": "bert"}),
    "esm": Case({"pad_token_id": 1, "mask_token_id": 3}),
    "evolla": Case({"num_key_value_heads": 4}),
    "falcon_h1": Case(_MAMBA | {"mamba_d_ssm": 64}),
    "gemma2": Case(_WINDOW),
    "gemma3": Case(_GEMMA3),
    "glm4v": Case(
        {"text_config": _rope(partial_rotary_factor=1.0)} | _rope(partial_rotary_factor=1.0)
    ),
    "got_ocr2": Case({"vision_config": _SAM_VISION}),
    "gpt_neo": Case({"attention_types": [[["global", "local"], 1]], "window_size": 4}),
    "granitemoehybrid": Case(_MAMBA | {"layer_types": ["mamba", "attention"]}),
    "grounding_dino": _DINO,
    "idefics": Case({}, _pictures(1, 3) | {"image_attention_mask": np.ones((2, 8, 1), np.int64)}),
    "idefics2": Case({"perceiver_config": {"resampler_n_latents": 4}}, _pictures(1, 3)),
    "idefics3": _SEVERAL_PICTURES,
    "imagegpt": Case({"n_head": 2}, {"position_ids": np.arange(8)[None]}),
    "instructblip": Case(_QUERIES, _QUESTION),
    "instructblipvideo": Case(
        {"num_query_tokens": 4, "video_token_index": 127},
        _QUESTION | _pictures(1, 3) | {"input_ids": _MARKED},
    ),
    "jamba": Case({"attn_layer_period": 2, "attn_layer_offset": 1}),
    "kosmos2": Case(
        {"latent_query_num": 4}, {"image_embeds_position_mask": np.int64(_MARKED == 127)}
    ),
    "kyutai_speech_to_text": Case(
        {"codec_config": _MIMI, "num_codebooks": 4}, {"input_ids": tokens("codes", 2, 8, 5)}
    ),
    "layoutlmv3": Case(
        {"coordinate_size": 4, "shape_size": 8, "input_size": 32}, {"attention_mask": None}
    ),
    "levit": Case({"patch_size": 16, "image_size": 64, "down_ops": ...}),
    "lfm2_vl": Case({"text_config": {"layer_types": ["conv", "full_attention"]}}, _PATCHES),
    "lilt": Case({"hidden_size": 48}),
    "llama4": Case({"vision_config": {"intermediate_size": 128}}),
    "llava_next": _TILES,
    "llava_next_video": _TILES,
    "llava_onevision": _TILES,
    "mamba2": Case({"head_dim": 16}),
    "mask2former": Case({}, _LARGER),
    "maskformer": Case({}, _LARGER),
    "mimi": Case(_MIMI, _SOUND),
    "mistral3": Case({}, {"image_sizes": np.array([[32, 32]] * 2)}),
    "mllama": Case(
        {
            "text_config": {"rope_scaling": {"rope_type": "default"}},
            "vision_config": {"vision_output_dim": 64},
        },
        _pictures(1, 4, 3)
        | {"aspect_ratio_ids": np.array([[6]] * 2), "input_ids": _MARKED}
        | {"aspect_ratio_mask": np.ones((2, 1, 4), np.int64)},
        has_old_names=True,
    ),
    "mm_grounding_dino": _DINO,
    "mobilebert": Case({"embedding_size": 16}),
    "mobilevitv2": Case({"image_size": 64}),
    "modernbert": Case({"local_attention": 4}),
    "moonshine": Case({"encoder_num_key_value_heads": 4, "decoder_num_key_value_heads": 4}),
    "moshi": Case(
        {"audio_encoder_config": _MIMI, "num_codebooks": 4}, class_name="MoshiForCausalLM"
    ),
    "musicgen": Case(_MUSIC, class_name="MusicgenForCausalLM"),
    "musicgen_melody": Case(_MUSIC, class_name="MusicgenMelodyForCausalLM"),
    "oneformer": Case({}, {"task_inputs": tokens("task", 2, 77)} | _LARGER),
    "parakeet": Case({}, _spectrum(32, 80)),
    "perceiver": Case(
        {"num_latents": 8, "d_latents": 32, "num_self_attends_per_block": 2, "qk_channels": 32}
    ),
    "phi4_multimodal": Case(
        {"ext_pw_out_channel": 32, "depthwise_separable_out_channel": 32},
        _spectrum(32, 80, name="hidden_states") | {"mask": np.ones((2, 32), np.bool_)},
    ),
    "pix2struct": Case({}, {"flattened_patches": np.abs(normal("patches", (2, 8, 34))) * 2}),
    "qwen2_5_omni": Case(_OMNI, class_name="Qwen2_5OmniThinkerForConditionalGeneration"),
    "qwen2_5_vl": Case(_QWEN2_VL),
    "qwen2_vl": Case(_QWEN2_VL),
    "qwen3_omni_moe": Case(_OMNI, class_name="Qwen3OmniMoeThinkerForConditionalGeneration"),
    "qwen3_vl": Case(_QWEN_VL),
    "qwen3_vl_moe": Case(_QWEN_VL),
    "rag": Case(
        {"n_docs": 1},
        {"input_ids": None, "attention_mask": None, "context_input_ids": tokens("text")}
        | {"context_attention_mask": np.ones((2, 8), np.int64), "doc_scores": normal("", (2, 1))},
        parts={"question_encoder": "dpr", "generator": "bart"},
    ),
    "reformer": Case(
        {"axial_pos_embds_dim": [16, 16], "axial_pos_shape": [2, 4], "hidden_dropout_prob": 0.0}
        | {"local_attention_probs_dropout_prob": 0.0}
        | {"local_attn_chunk_length": 4, "lsh_attn_chunk_length": 8},
        is_training=True,
    ),
    "sam": Case(_SAM, _POINTS),
    "sam2": Case(
        {"vision_config": _SAM2_VISION, "prompt_encoder_config": _SAM2_PROMPTS},
        _POINTS | _pictures(3, size=64),
    ),
    "sam_hq": Case(_SAM, _POINTS),
    "seamless_m4t": Case({}, _SEAMLESS, "SeamlessM4TForSpeechToText"),
    "seamless_m4t_v2": Case({}, _SEAMLESS, "SeamlessM4Tv2ForSpeechToText"),
    "seggpt": Case(
        {"image_size": [64, 32], "merge_index": 0, "intermediate_hidden_state_indices": [1]},
        _pictures(3) | _pictures(3, name="prompt_pixel_values") | _pictures(3, name="prompt_masks"),
    ),
    "shieldgemma2": Case(
        _GEMMA3 | {"yes_token_index": 5, "no_token_index": 6, "image_token_id": 125},
        has_old_names=True,
    ),
    "siglip2": Case({}, _PATCHES),
    "smolvlm": _SEVERAL_PICTURES,
    "speech_encoder_decoder": Case(
        {"decoder": _DECODER}, parts={"encoder": "wav2vec2", "decoder": "bert"}
    ),
    "speech_to_text": Case({}, _spectrum(16, 80)),
    "speecht5": Case({"num_feat_extract_layers": 7}, class_name="SpeechT5ForSpeechToText"),
    "swin": Case(CHECKED["swin"].changes),
    "table_transformer": Case(
        {"use_timm_backbone": False, "use_pretrained_backbone": False, "backbone": None}
        | {"backbone_kwargs": None}
        | {"backbone_config": {"model_type": "resnet", "depths": [1], "hidden_sizes": [32]}}
    ),
    "timesfm": Case(
        {"is_encoder_decoder": ...},
        _spectrum(128, name="past_values")
        | {"past_values_padding": np.zeros((2, 128), np.int64), "freq": np.array([[0], [1]])},
    ),
    "tvp": Case(
        {"type_vocab_size": 2, "num_frames": 2, "max_img_size": 64, "visual_prompt_size": 8},
        {"pixel_values": normal("video", (1, 2, 3, 64, 64)), "input_ids": tokens("text", 1, 8)}
        | {"attention_mask": np.ones((1, 8), np.int64)},
    ),
    "udop": Case({}, {"bbox": np.float32(np.sort(tokens("boxes", 2, 8, 4)) / 64)}),
    "univnet": Case(
        {"model_hidden_channels": 8, "resblock_kernel_sizes": [3], "resblock_stride_sizes": [4]}
        | {"resblock_dilation_sizes": [[1, 3]]},
        _spectrum(8, 100) | _spectrum(8, 32, name="noise_sequence"),
    ),
    "upernet": Case({"auxiliary_in_channels": 32}),
    "vipllava": Case({"vision_feature_layers": [-2, -1]}),
    "vision_encoder_decoder": Case(
        {"decoder": _DECODER}, parts={"encoder": "vit", "decoder": "bert"}
    ),
    "vision_text_dual_encoder": Case(parts={"vision_config": "vit", "text_config": "bert"}),
    "vit_mae": Case({}, _spectrum(16, name="noise")),
    "vitmatte": Case({"backbone_config": {"patch_size": 16, "num_channels": 4}}, _pictures(4)),
    "vits": Case(
        {"vocab_size": 128, "flow_size": 32, "upsample_initial_channel": 32, "noise_scale": 0.0}
        | {"noise_scale_duration": 0.0, "upsample_rates": [2], "upsample_kernel_sizes": [4]}
        | {"resblock_kernel_sizes": [3], "resblock_dilation_sizes": [[1, 3]]}
    ),
    "vjepa2": Case(
        {"crop_size": 32, "frames_per_clip": 2, "num_attention_heads": 2}
        | {"pred_num_attention_heads": 2},
        _pictures(2, 3, name="pixel_values_videos"),
    ),
    "wav2vec2_bert": Case({}, _SEAMLESS),
    "x_clip": Case({"vision_config": {"num_frames": 2}}, _pictures(2, 3)),
    "xcodec": Case(
        {
            "acoustic_model_config": {"encoder_hidden_size": 4, "upsampling_ratios": [2]},
            "codebook_dim": 64,
        },
        {"input_values": normal("sound", (2, 1, 1920))},
    ),
    "xlstm": Case({"chunk_size": 64}),
    "xmod": Case({"default_language": "en_XX"}),
    "zamba": Case(
        {"attention_hidden_size": 64, "attention_head_dim": 16, "num_hidden_layers": 3}
        | {"layers_block_type": ...}
    ),
    "zoedepth": Case({"bottleneck_features": 32}),
}
