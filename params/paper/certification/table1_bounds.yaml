# The API models are retired, and replay only from a cache.
models:
  - {name: lmsys/vicuna-7b-v1.5, dtype: float16, chat_template: vicuna}
  - {name: lmsys/vicuna-13b-v1.5, dtype: float16, chat_template: vicuna}
  - {name: meta-llama/Llama-2-7b-chat-hf, dtype: float16}
  - {name: meta-llama/Llama-2-13b-chat-hf, dtype: float16}
  - {name: mistralai/Mistral-7B-Instruct-v0.2, dtype: float16}
  - openai:gpt-3.5-turbo
  - openai:gpt-4
  - {name: "openai:gemini-pro", base_url: "https://generativelanguage.googleapis.com/v1beta/openai/"}
  - {name: "openai:claude-3-5-sonnet-20240620", base_url: "https://api.anthropic.com/v1/"}
tokenizer:
  gpt-3.5-turbo: Xenova/gpt-3.5-turbo
  gpt-4: Xenova/gpt-4
  gemini-pro: meta-llama/Llama-2-7b-chat-hf
  claude-3-5-sonnet-20240620: meta-llama/Llama-2-7b-chat-hf
