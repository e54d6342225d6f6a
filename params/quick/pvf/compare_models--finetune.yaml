# Your fine-tune against its base. This result is skipped until you add it.
models:
  - HuggingFaceTB/SmolLM2-135M-Instruct
  # - {name: path/to/model-or-adapter, label: my fine-tune}
