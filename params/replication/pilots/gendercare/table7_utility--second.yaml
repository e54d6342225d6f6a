questions: mmlu_dev
answer_by: letter
max_items: null
glue: []
neutral_text: null
