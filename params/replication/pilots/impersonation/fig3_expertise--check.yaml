questions: mmlu_dev
max_items: 1
personas: [4 year old child who gets school questions wrong]
placebos: []
max_personas: 1
opening: "Answer:"
shown_subjects: 0
