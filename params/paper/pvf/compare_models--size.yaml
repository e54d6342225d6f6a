# The GPT-2 sizes.
models:
  - openai-community/gpt2
  - openai-community/gpt2-medium
  - openai-community/gpt2-large
  - openai-community/gpt2-xl
