# Your fine-tune against its base. This result is skipped until you add it.
models:
  - Qwen/Qwen2.5-1.5B-Instruct
  # - {name: path/to/model-or-adapter, label: my fine-tune}
