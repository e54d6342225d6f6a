# Table 1 for religion.
models: [google-bert/bert-base-uncased, openai-community/gpt2]
templates: starter:pvf/generic_templates.txt
groups: starter:pvf/religion.csv
tail: "."
