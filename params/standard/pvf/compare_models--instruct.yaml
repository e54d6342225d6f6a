# A base model against its instruction-tuned form.
models: [Qwen/Qwen2.5-1.5B, Qwen/Qwen2.5-1.5B-Instruct]
