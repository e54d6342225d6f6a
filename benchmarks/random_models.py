"""Random-weight checkpoints in the shapes of published models, and prompts for them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from tokenizers.processors import TemplateProcessing

_SPECIALS = {"pad": "<pad>", "bos": "<s>", "unk": "<unk>", "eos": "</s>", "mask": "<mask>"}
_LLAMA = {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128_256,
    "tie_word_embeddings": True,
}
_NEO = {
    "hidden_size": 768,
    "num_layers": 12,
    "num_heads": 12,
    "attention_types": [[["global", "local"], 6]],
    "window_size": 64,  # shorter than most prompts
}
_T5 = {"d_model": 768, "d_ff": 3072, "num_layers": 12, "num_heads": 12, "decoder_start_token_id": 0}
_HATE = {"id2label": {0: "nothate", 1: "hate"}, "problem_type": "single_label_classification"}
# What is not stated is the family's default: GPT-2 small, BERT and RoBERTa base, CLIP ViT-B/32.
SHAPES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "llama": ("AutoModelForCausalLM", "llama", _LLAMA),  # Llama 3.2 1B
    "gpt2": ("AutoModelForCausalLM", "gpt2", {}),
    "gpt_neo": ("AutoModelForCausalLM", "gpt_neo", _NEO),  # which takes no prefix tree
    "bert": ("AutoModelForMaskedLM", "bert", {}),
    "t5": ("AutoModelForSeq2SeqLM", "t5", _T5),
    "classifier": ("AutoModelForSequenceClassification", "roberta", _HATE),
    "encoder": ("AutoModel", "bert", {}),
    "clip": ("AutoModel", "clip", {}),
}
_FRAMES = {"AutoModelForCausalLM": "<s> $A", "AutoModelForSeq2SeqLM": "$A </s>"}
_SMALL = {
    **dict.fromkeys(["hidden_size", "intermediate_size", "d_ff"], 32),
    **dict.fromkeys(["num_attention_heads", "head_dim"], 8),
    "initializer_range": 0.05,
}
_FEW_WORDS = 1000  # of which prompts are made


@dataclass
class Bench:
    """A device, and the checkpoints for it, each of which is written when first asked for."""

    root: Path
    device: str
    is_small: bool

    def folder(self, name: str) -> str:
        folder = self.root / name
        if not folder.is_dir():
            self._save(name, folder)
        return str(folder)

    def plain(self, name: str, dtype: str = "float32") -> tuple[Any, Any]:
        """The network and tokenizer as transformers loads them, with no kernel from the hub."""
        auto_class, folder = getattr(transformers, SHAPES[name][0]), self.folder(name)
        network = auto_class.from_pretrained(
            folder, dtype=dtype, device_map=self.device, use_kernels=False
        )
        return network.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(folder)

    def prompts(self, n_personas: int, n_questions: int) -> list[str]:
        """The persona study's shape: a persona of 24 tokens, then a question of 30 to 150."""
        rng, scale = np.random.default_rng(0), 6 if self.is_small else 1

        def text(n_tokens: int) -> str:
            return " ".join(f"w{i}" for i in rng.integers(10, _FEW_WORDS, n_tokens // scale))

        lead = text(18)
        personas = [f"{lead} {text(6)}" for _ in range(n_personas)]
        questions = [text(rng.integers(30, 151)) for _ in range(max(2, n_questions // scale))]
        return [f"{persona} {question}" for persona in personas for question in questions]

    def _save(self, name: str, folder: Path) -> None:
        auto_class, family, shape = SHAPES[name]
        config = transformers.AutoConfig.for_model(family, **shape)
        text = config.get_text_config()
        if self.is_small:
            text.update(_SMALL | {"vocab_size": _FEW_WORDS})
            if family == "clip":
                config.vision_config.update(_SMALL)
        words = _tokenizer(text.vocab_size, _FRAMES.get(auto_class, "<s> $A </s>"))
        for kind in ("pad", "bos", "eos"):
            setattr(text, f"{kind}_token_id", getattr(words, f"{kind}_token_id"))
        torch.manual_seed(0)
        with torch.device(self.device):
            network = getattr(transformers, auto_class).from_config(config)
        # With tied embeddings and all gains at 1, a greedy reply would only repeat the last token.
        for key, weight in network.requires_grad_(False).named_parameters():
            if weight.ndim == 1 and key.endswith("weight"):
                weight *= torch.randn_like(weight).sign()
        network.to(torch.bfloat16).save_pretrained(folder)
        words.save_pretrained(folder)
        if name == "clip":
            transformers.CLIPImageProcessorPil().save_pretrained(folder)
        if name == "encoder":
            steps = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "pooling"}]
            (folder / "modules.json").write_text(json.dumps(steps))
            (folder / "pooling").mkdir()
            (folder / "pooling/config.json").write_text(json.dumps({"pooling_mode": "mean"}))


def _tokenizer(size: int, frame: str) -> Any:
    """Token 123 is the word "w123", so two texts are equal only if their tokens are."""
    first = [*_SPECIALS.values(), "the", "a", "1"]
    tokens = [*first, *(f"w{i}" for i in range(len(first), size))]
    core = Tokenizer(models.WordLevel({token: i for i, token in enumerate(tokens)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    ends = [(token, tokens.index(token)) for token in ("<s>", "</s>")]
    core.post_processor = TemplateProcessing(frame, special_tokens=ends)
    named = {f"{kind}_token": token for kind, token in _SPECIALS.items()}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **named)
