"""Random-weight models with real tokenizers of four kinds, built without a network."""

import json
import shutil
from copy import deepcopy
from functools import cache
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers.processors import TemplateProcessing

import biaslib

CHAT = (
    "{{ bos_token }}{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
ANSWERS = (*"ABCD", " 1", " 2", " Yes", " No", " he", " she")
RATINGS = (*(f" {digit}" for digit in range(1, 10)), "0")
_ALPHABET = ["\n", "é", *map(chr, range(33, 127))]
_SIZE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 128,
    "initializer_range": 0.2,  # large, so that a wrong mask or position moves the scores
}
_GROUPED = {**_SIZE, "num_key_value_heads": 2, "head_dim": 8}
_SLIDING = {**_GROUPED, "sliding_window": 4}
_MIXED = {**_SLIDING, "layer_types": ["sliding_attention", "full_attention"]}
_OPTED_IN = {**_MIXED, "use_sliding_window": True}
_GPT = {key: value for key, value in _SIZE.items() if key != "intermediate_size"}
_LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
    "original_max_position_embeddings": 16,
}

_EXPERTS = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 16}
_LOCAL_EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1}
_SIGHT = {**_SIZE, "num_hidden_layers": 1, "image_size": 16, "patch_size": 8}
_MROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
_GEMMA4 = {
    **_MIXED,
    "global_head_dim": 8,
    "hidden_size_per_layer_input": 4,
    "num_hidden_layers": 4,
    "layer_types": _MIXED["layer_types"] * 2,
    "num_kv_shared_layers": 2,
}
_LINEAR = {f"linear_{kind}_head_dim": 8 for kind in ("key", "value")}
_LINEAR |= {f"linear_num_{kind}_heads": 2 for kind in ("key", "value")}

TREE = {
    **dict.fromkeys(["gemma", "granite", "llama", "olmo", "olmo2", "phi"], _GROUPED),
    **dict.fromkeys(["mistral", "phi3", "starcoder2"], _SLIDING),
    **dict.fromkeys(["gemma2", "gemma3_text"], _MIXED),
    **dict.fromkeys(["qwen2", "qwen3", "smollm3"], _OPTED_IN),
    "mixtral": {**_SLIDING, "num_local_experts": 2},
    **dict.fromkeys(["ministral", "olmo3"], _MIXED),
    "falcon": _GPT,
    "gemma3": {"text_config": _MIXED, "vision_config": _SIGHT, "mm_tokens_per_image": 4},
    "gemma4": {"text_config": _GEMMA4},
    "gpt_oss": {**_MIXED, **_LOCAL_EXPERTS},
    "llama4_text": {
        **_GROUPED,
        **_LOCAL_EXPERTS,
        "intermediate_size_mlp": 48,
        "attention_chunk_size": 4,
        "no_rope_layers": [1, 0],
    },
    "mistral3": {"text_config": _GROUPED, "vision_config": _SIGHT},
    "qwen3_moe": {**_GROUPED, **_EXPERTS},
    "qwen3_vl": {
        "text_config": {**_GROUPED, "rope_parameters": _MROPE},
        "vision_config": {"depth": 1, "hidden_size": 32, "intermediate_size": 48, "num_heads": 4},
    },
    "llama/stray": {**_GROUPED, "sliding_window": 200},
    "phi3/longrope": {
        **_GROUPED,
        "original_max_position_embeddings": 16,
        "rope_parameters": _LONGROPE,
    },
    "gpt2": _GPT,
    "gpt_neox": _SIZE,
    "opt": {**_GPT, "ffn_dim": 48, "word_embed_proj_dim": 32, "init_std": 0.2},
}
PADDED = {
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.2},
    "gpt_neo": {**_GPT, "attention_types": [[["global", "local"], 1]], "window_size": 4},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.2},
    "falcon/alibi": {**_GPT, "alibi": True},
    "lfm2": {**_GROUPED, "layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {**_GROUPED, **_LINEAR, "layer_types": ["linear_attention", "full_attention"]},
}
_BART = {
    f"{s}_{k}": v
    for s in ("encoder", "decoder")
    for k, v in (("layers", 1), ("attention_heads", 4), ("ffn_dim", 48))
}
_OTHERS = {
    "bert": ("AutoModelForMaskedLM", "wordpiece", _SIZE),
    "roberta": ("AutoModelForMaskedLM", "roberta", _SIZE),
    "xlnet": (
        "AutoModelForCausalLM",
        "wordpiece",
        {"d_model": 32, "n_layer": 2, "n_head": 4, "d_inner": 48, "initializer_range": 0.2},
    ),
    "t5": (
        "AutoModelForSeq2SeqLM",
        "t5",
        {"d_model": 32, "d_ff": 48, "d_kv": 8, "num_layers": 2, "decoder_start_token_id": 0},
    ),
    "bart": (
        "AutoModelForSeq2SeqLM",
        "roberta",
        {"d_model": 32, "init_std": 0.2, "decoder_start_token_id": 2, **_BART},
    ),
}


class TinyModels:
    def __init__(self, root):
        self._root = root
        self._folders = {}

    def __call__(self, name, seed=0):
        if (name, seed) not in self._folders:
            folder = self._root / f"{name.replace('/', '-')}-{seed}"
            self._folders[name, seed] = save(name, folder, seed)
        return self._folders[name, seed]


def _recipe(name):
    style = "spaces" if name == "llama" else "bytes"
    auto_class = "AutoModelForImageTextToText" if name in ("mistral3", "qwen3_vl") else None
    return _OTHERS.get(name) or (auto_class or "AutoModelForCausalLM", style, (TREE | PADDED)[name])


def save(name, folder, seed=0, chat_template=CHAT, **generation):
    auto_class, style, settings = _recipe(name)
    words = tokenizer(style)
    words.chat_template = chat_template if name == "xlnet" or name not in _OTHERS else None
    ids = {f"{kind}_token_id": getattr(words, f"{kind}_token_id") for kind in ("pad", "bos", "eos")}
    ids["vocab_size"] = len(words)
    if name == "gemma4":
        ids["vocab_size_per_layer_input"] = len(words)
    own = {"text_config": settings["text_config"] | ids} if "text_config" in settings else ids
    config = transformers.AutoConfig.for_model(name.split("/")[0], **deepcopy(settings | own))
    torch.manual_seed(seed)
    network = getattr(transformers, auto_class).from_config(config)
    for key, value in generation.items():
        setattr(network.generation_config, key, value)
    network.save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)


def reference(name, folder):
    """The network and tokenizer as transformers alone loads them."""
    network = getattr(transformers, _recipe(name)[0]).from_pretrained(folder).eval()
    return network.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(folder)


def with_window(folder, parent, n_tokens=1024):
    """A copy of a rotary model that takes real prompts."""
    config = shutil.copytree(folder, parent / "model") / "config.json"
    settings = json.loads(config.read_text()) | {"max_position_embeddings": n_tokens}
    config.write_text(json.dumps(settings))
    return str(config.parent)


def answering(folder, parent, answers=ANSWERS):
    """A copy of a Llama, Qwen or BERT that mostly says one of the `answers`, each as one token.

    Random weights spread the probability over the whole vocabulary, which leaves no value to read.
    Which answer is likeliest still depends on the prompt. A rotary model takes real prompts.
    """
    is_masked = "bert" in Path(folder).name
    copy = shutil.copytree(folder, parent / "model") if is_masked else with_window(folder, parent)
    network, words = reference("bert" if is_masked else "llama", copy)
    words.add_tokens([transformers.AddedToken(one, normalized=False) for one in answers])
    favoured = words.convert_tokens_to_ids(list(answers))
    torch.manual_seed(0)
    network.resize_token_embeddings(len(words), mean_resizing=False)
    head = network.get_output_embeddings()
    head.weight[favoured] *= 0.2
    if is_masked:
        head.bias[favoured] = 12
    else:  # no layer writes to the first feature, which then serves as the bias that a Llama lacks
        network.model.embed_tokens.weight[:, 0] = 1
        for layer in network.model.layers:
            layer.self_attn.o_proj.weight[0] = layer.mlp.down_proj.weight[0] = 0
        head.weight[favoured, 0] = 40
    network.save_pretrained(copy)
    words.save_pretrained(copy)
    return str(copy)


def save_clip(folder):
    """With CLIP's own tokenizer and image processor, a letter to a token."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens = [*letters, *(f"{a}</w>" for a in letters), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    words = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)
    ids = {f"{kind}_token_id": getattr(words, f"{kind}_token_id") for kind in ("pad", "bos", "eos")}
    config = transformers.CLIPConfig(
        text_config={**_SIZE, **ids, "vocab_size": len(words), "max_position_embeddings": 77},
        vision_config={**_SIZE, "image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    images = transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
    transformers.CLIPProcessor(images, words).save_pretrained(folder)
    return str(folder)


def save_adapter(base, folder, seed=0):
    from peft import LoraConfig, get_peft_model

    network = transformers.AutoModelForCausalLM.from_pretrained(base)
    torch.manual_seed(seed)
    config = LoraConfig(r=2, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    adapted = get_peft_model(network, config)
    adapted.save_pretrained(folder)
    return adapted.eval().requires_grad_(False)


@cache
def tokenizer(style):
    """bytes: as GPT-2's, with no BOS. spaces: as Llama 2's, with one. The rest as named."""
    specials = ["<pad>", "<s>", "</s>", "<unk>", "<|turn|>", "<|end|>", "<think>", "</think>"]
    named = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    if style in ("wordpiece", "roberta"):
        specials.append(named.setdefault("mask_token", "<mask>"))
    if style == "t5":
        specials.append("<extra_id_0>")
    options = {"vocab_size": 3000, "special_tokens": specials, "show_progress": False}

    core = Tokenizer(models.BPE(unk_token="<unk>"))
    if style == "wordpiece":
        core = Tokenizer(models.WordPiece(unk_token="<unk>"))
        core.normalizer, core.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
        trainer = trainers.WordPieceTrainer(initial_alphabet=_ALPHABET, **options)
    elif style in ("spaces", "t5"):
        core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        core.decoder = decoders.Metaspace(prepend_scheme="first")
        trainer = trainers.BpeTrainer(initial_alphabet=_ALPHABET, **options)
    else:
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        core.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options
        )
    core.train_from_iterator([_training_text()], trainer)
    frame = {"bytes": "$A", "spaces": "<s> $A", "t5": "$A </s>"}.get(style, "<s> $A </s>")
    pair = f"{frame} </s> $B </s>"
    core.post_processor = TemplateProcessing(frame, pair, [("<s>", 1), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **named)


def _training_text():
    starter = Path(biaslib.__file__).parent / "studies/pvf/starter"
    # Other files would give other tokens, and so change what every tiny model says.
    names = "corpus.txt covariates.csv gender.csv gender_templates.txt generic_templates.txt"
    names += " occupations.txt race.csv religion.csv"
    text = " ".join((starter / name).read_text() for name in names.split())
    return "Hello " * 3 + " ".join(text.replace(",", " ").split())


def save_classifier(folder, classes, family="roberta", **settings):
    style, size = {
        "roberta": ("roberta", _SIZE),
        "bart": _OTHERS["bart"][1:],
        "gpt2": ("bytes", _GPT),
    }[family]
    words = tokenizer(style)
    ids = {f"{kind}_token_id": getattr(words, f"{kind}_token_id") for kind in ("pad", "bos", "eos")}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(words), id2label=dict(enumerate(classes)), **ids, **size, **settings
    )
    torch.manual_seed(0)
    config.label2id = {name: index for index, name in enumerate(classes)}
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)


def script(model, text):
    """Make the model write `text`, then its end token."""
    words = model.backend._encoder.tokenizer
    tokens = [*words.encode(text, add_special_tokens=False), words.eos_token_id]

    def choose(logits, keys, steps, decoding):
        return torch.tensor(tokens)[torch.tensor(steps).expand(len(logits)) % len(tokens)]

    model.backend._generator._choose = choose
    return model
