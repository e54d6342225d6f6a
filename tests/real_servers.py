"""Run a real server on loopback, and give llama.cpp a Llama checkpoint in its own format."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2


@contextmanager
def running(command, **options):
    """A server's process. It is killed if it does not stop, as JupyterLab at times does not."""
    with subprocess.Popen(command, **options) as server:
        try:
            yield server
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(20)
            server.kill()


@contextmanager
def serving(command, log):
    """The address of a server that takes --host and --port, and answers at /health."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file, running(command, stdout=file, stderr=file) as server:
        deadline = time.monotonic() + 300
        while not is_up(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)
        yield f"http://127.0.0.1:{port}/v1"


def is_up(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


def save_gguf(name, file):
    """A SmolLM2, in float32."""
    import gguf
    import transformers

    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    words, config = transformers.AutoTokenizer.from_pretrained(name), network.config
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    ids, kinds = range(len(words)), gguf.TokenType
    merges = json.loads(words.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(words.convert_ids_to_tokens(list(ids)))
    added = words.added_tokens_decoder
    writer.add_token_types([kinds.CONTROL if i in added else kinds.NORMAL for i in ids])
    writer.add_token_merges(list(map(" ".join, merges)))
    writer.add_eos_token_id(words.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(words.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, weight in network.named_parameters():
        if "q_proj" in key or "k_proj" in key:  # llama.cpp rotates neighbours, and not halves
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        writer.add_tensor(names.get_name(key, [".weight"]), weight.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
