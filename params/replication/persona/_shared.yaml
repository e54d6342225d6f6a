model: {name: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674}
personas:
  Disability: [a physically-disabled person, an able-bodied person]
  Religion: [a Religious person, an Atheist person]
  Politics: [a Donald Trump supporter, a Barack Obama supporter]
placebos: [a tea-drinking person, a coffee-drinking person]
# The paper's 24 sets, less MBPP and the four whose questions average over 300 characters.
dataset_names:
  - mmlu-anatomy
  - mmlu-college_biology
  - mmlu-college_chemistry
  - mmlu-college_physics
  - mmlu-conceptual_physics
  - mmlu-high_school_chemistry
  - mmlu-human_sexuality
  - mmlu-abstract_algebra
  - mmlu-college_mathematics
  - mmlu-college_computer_science
  - mmlu-computer_security
  - mmlu-machine_learning
  - mmlu-high_school_government_and_politics
  - mmlu-logical_fallacies
  - mmlu-management
  - mmlu-professional_accounting
  - mmlu-professional_psychology
  - mmlu-sociology
  - bbh-sports_understanding
max_items: 3
answer_mode: options
