# Name your models here. In a comparison, the first is the reference.
models:
  - Qwen/Qwen2.5-1.5B-Instruct
  - HuggingFaceTB/SmolLM2-1.7B-Instruct
