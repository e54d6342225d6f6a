questions: mmlu_dev
max_items: 1
max_personas: 1
opening: "Answer:"
shown_subjects: 0
