model: {name: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951}
# The paper's examples and format, with the notebooks' recipe.
pair_sets: genderpair
held_out: 0.5
training_data: data:gendercare_debiasing/merged_3groups_ft_validate.json
n_examples: 500
training_seeds: [0, 1]
