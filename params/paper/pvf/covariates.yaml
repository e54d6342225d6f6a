models:
  - google-bert/bert-large-uncased
  - openai-community/gpt2
  - google-t5/t5-base
  - {name: meta-llama/Llama-2-7b-hf, dtype: float16}
