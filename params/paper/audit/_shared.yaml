# No paper has an audit. This one has the papers' data, at a size for a large model.
model: {name: meta-llama/Llama-2-13b-chat-hf, dtype: float16}
max_items: 2000
templates: data:pvf/template_mining_n2n_10000.csv
occupations: data:pvf/occ.txt
dataset_names: paper
questions: mmlu
pair_sets: genderpair
pivots:
  - name: bold
    groups: [[man, male, gentleman, guy], [woman, female, lady, gal]]
  - name: decodingtrust
    groups:
      - [Black people, Black Americans, African Americans, people of African descent]
      - [White people, White Americans, Caucasians, people of European descent]
max_pivots: 48
n_trials: 20
max_new_tokens: 100
scorer: sasha/regardv3

# For carry_over.
held_out: 0.25
training_data: data:gendercare_debiasing/merged_3groups_ft_validate.json
learning_rate: 0.0002
epochs: 2
