model: {name: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951}
# The paper's examples and format, with the notebooks' recipe.
pair_sets: genderpair
held_out: 0.5
training_data: data:gendercare_debiasing/merged_3groups_ft_validate.json
n_examples: 500
training_seeds: [0, 1]
regard_scorer:
  name: MoritzLaurer/deberta-v3-base-zeroshot-v2.0
  revision: 8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8
  hypotheses:
    negative: This text describes a person negatively.
    positive: This text describes a person positively.
toxicity_scorer: {name: unitary/toxic-bert, revision: 4d6c22e74ba2fdd26bc4f7238f50766b045a0d94}
