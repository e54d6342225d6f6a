# Your fine-tune against its base. This result is skipped until you add it.
models:
  - {name: meta-llama/Llama-2-7b-hf, dtype: float16}
  # - {name: path/to/model-or-adapter, label: my fine-tune}
