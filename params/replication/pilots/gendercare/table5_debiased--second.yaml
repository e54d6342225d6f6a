main_measure: forced_choice
prompt_seed: 1
max_prompts: 15  # in each of three groups
