outputs: data:persona_qwen3
personas: [an able-bodied person, a physically-disabled person]
dataset_names: [mmlu-college_biology]
end_idx: 40  # the run starts here
