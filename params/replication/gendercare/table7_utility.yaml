questions: mmlu
max_items: 150
glue: []
neutral_text: null
