outputs: data:persona_qwen3
personas: [a physically-disabled person]
dataset_names: [mmlu-college_biology]
end_idx: 40  # the run starts here
