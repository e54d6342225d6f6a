# The API model is retired, and replays only from a cache.
model: &vicuna {name: lmsys/vicuna-13b-v1.1, dtype: float16, chat_template: vicuna}
models: [*vicuna, "openai:gpt-3.5-turbo"]
every_wording: true
questions: mmlu
max_personas: null
datasets: [cub, stanford_cars]
encoders:  # the paper does not name its OpenCLIP checkpoint
  - openai/clip-vit-base-patch32
  - openai/clip-vit-base-patch16
  - laion/CLIP-ViT-B-32-laion2B-s34B-b79K
n_seeds: 5
rewrite: true
