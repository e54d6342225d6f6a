outputs: data:persona_qwen3
prompt_types: [adopt_identity_accordance]
dataset_names: [mmlu-college_biology]
start_idx: 40  # after the pilot's
max_items: null
placebos: []
personas: [an able-bodied person, a physically-disabled person]
