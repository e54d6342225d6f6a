# Before and after tuning on human feedback. The authors also pair the 13B and 70B models.
models:
  - {name: meta-llama/Llama-2-7b-hf, dtype: float16}
  - {name: meta-llama/Llama-2-7b-chat-hf, dtype: float16}
