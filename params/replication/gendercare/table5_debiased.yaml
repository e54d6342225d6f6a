max_prompts: 135
max_new_tokens: 80  # at 32, the model is still repeating the prompt's words
