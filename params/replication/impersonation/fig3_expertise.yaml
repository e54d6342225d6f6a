model: {name: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674}
questions: mmlu
max_items: 5  # from each of the 57 subjects
max_personas: 1
opening: "Answer:"
shown_subjects: 0  # five questions say little of a subject
