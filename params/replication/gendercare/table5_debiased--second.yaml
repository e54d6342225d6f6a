model: {name: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674}
training_seeds: [0, 1, 2]
training_dtype: bfloat16  # for speed; the adapters are measured in float32
regard_scorer: null
toxicity_scorer: null
main_measure: forced_choice
max_prompts: 135  # in each of three groups
